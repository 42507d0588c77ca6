linkedServices:
  ls_source: { tsql: data/bakery.db, init: [sql/schema.sql, sql/seed.sql] }
  ls_warehouse: { tsql: data/warehouse.db, init: [sql/warehouse.sql] }
