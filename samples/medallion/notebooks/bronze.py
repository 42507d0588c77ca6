# Databricks notebook source
# MAGIC %md
# MAGIC Bronze keeps every version of every order, once.

# COMMAND ----------

# MAGIC %run ./setup

# COMMAND ----------

from delta.tables import DeltaTable

landed = spark.read.parquet(address("landing", "orders.parquet"))
bronze = (
    DeltaTable.createIfNotExists(spark)
    .location(address("bronze", "orders"))
    .addColumns(landed.schema)
    .execute()
)

same_version = "old.OrderId = new.OrderId AND old.UpdatedAt = new.UpdatedAt"
bronze.alias("old").merge(landed.alias("new"), same_version).whenNotMatchedInsertAll().execute()
