linkedServices:
  ls_sql: { tsql: data/shop.db, init: [sql/schema.sql, sql/seed.sql] }
  ls_lake: { folder: data/lake }
