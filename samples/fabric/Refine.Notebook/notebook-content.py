# Fabric notebook source

# METADATA ********************

# META {
# META   "kernel_info": {
# META     "name": "synapse_pyspark"
# META   },
# META   "dependencies": {
# META     "lakehouse": {
# META       "default_lakehouse": "e2f60001-c4d8-9a10-4e6f-7b2d5a3e1c01",
# META       "default_lakehouse_name": "Lake"
# META     }
# META   }
# META }

# CELL ********************

# MAGIC %%sql
# MAGIC CREATE OR REPLACE TEMP VIEW latest AS
# MAGIC SELECT OrderId, Customer, Amount, Status, UpdatedAt
# MAGIC FROM (
# MAGIC   SELECT *, row_number() OVER (PARTITION BY OrderId ORDER BY UpdatedAt DESC) AS age
# MAGIC   FROM order_changes
# MAGIC )
# MAGIC WHERE age = 1;
# MAGIC
# MAGIC CREATE TABLE IF NOT EXISTS orders AS SELECT * FROM latest WHERE false;
# MAGIC
# MAGIC MERGE INTO orders USING latest ON orders.OrderId = latest.OrderId
# MAGIC WHEN MATCHED AND latest.UpdatedAt > orders.UpdatedAt THEN UPDATE SET *
# MAGIC WHEN NOT MATCHED THEN INSERT *

# CELL ********************

notebookutils.notebook.exit(spark.table("orders").count())
