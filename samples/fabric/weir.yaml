# The lakehouse and the warehouse would work unbound too. Only the shop's tables are not in Fabric.
linkedServices:
  c0ffee00-1111-4222-8333-000000000001: { tsql: data/shop.db, init: [shop/schema.sql] }
  Lake: { folder: data/lake }
