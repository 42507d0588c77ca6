# Databricks notebook source
# MAGIC %md
# MAGIC Silver has the latest version of each order, with its customer's name tidied.

# COMMAND ----------

# MAGIC %run ./setup

# COMMAND ----------

from pyspark.sql import Window
from pyspark.sql import functions as F

newest_first = Window.partitionBy("OrderId").orderBy(F.desc("UpdatedAt"))
latest = (
    spark.read.load(address("bronze", "orders"))
    .withColumn("place", F.row_number().over(newest_first))
    .where("place = 1")
    .drop("place")
    .withColumn("Customer", F.initcap(F.trim("Customer")))
)
latest.createOrReplaceTempView("latest")

spark.sql(f"""
    CREATE TABLE IF NOT EXISTS shop.silver.orders (
        OrderId INT, Customer STRING, Amount DECIMAL(12, 2), Status STRING, UpdatedAt TIMESTAMP
    )
    LOCATION '{address("silver", "orders")}'
""")

# COMMAND ----------

# MAGIC %sql
# MAGIC MERGE INTO shop.silver.orders AS old
# MAGIC USING latest AS new ON old.OrderId = new.OrderId
# MAGIC WHEN MATCHED AND new.UpdatedAt > old.UpdatedAt THEN UPDATE SET *
# MAGIC WHEN NOT MATCHED THEN INSERT *
