# Databricks notebook source
# MAGIC %md
# MAGIC Gold has each customer's revenue. Its totals go back to the pipeline.

# COMMAND ----------

# MAGIC %run ./setup

# COMMAND ----------

revenue = spark.sql("""
    SELECT Customer, sum(Amount) AS Revenue
    FROM shop.silver.orders
    WHERE Status = 'paid'
    GROUP BY Customer
""")
revenue.write.mode("overwrite").save(address("gold", "revenue"))
display(revenue.orderBy("Customer"))

# COMMAND ----------

import json

totals = revenue.selectExpr("count(*) AS customers", "coalesce(sum(Revenue), 0) AS revenue").first()
dbutils.notebook.exit(json.dumps({"customers": totals.customers, "revenue": str(totals.revenue)}))
