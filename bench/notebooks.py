"""Notebooks on weir's own Spark, beside a bare PySpark script that does the same work.

The targets are 1.2 times the script for the first notebook, and a quarter of it for a later one.
"""

import json
import os
import statistics
import subprocess
from pathlib import Path

import flows
from harness import REPEATS, Bench, expect, timed

LATER = 3
WORK = """
sales = spark.read.parquet(f"{lake}/sales")
totals = sales.groupBy("customer").sum("cents").toDF("customer", "cents")
totals.write.format("delta").save(f"{lake}/totals/{name}")
saved = spark.read.format("delta").load(f"{lake}/totals/{name}")
result = saved.selectExpr("sum(cents)").first()[0]
"""
NOTEBOOK = f"""# Databricks notebook source
import uuid
lake, name = "/mnt/lake", uuid.uuid4()
{WORK}
dbutils.notebook.exit(result)
"""
# With the settings that weir gives a Spark on one machine.
SCRIPT = f"""
import os, sys, uuid
from pyspark.sql import SparkSession
lake, name = sys.argv[1], uuid.uuid4()
spark = SparkSession.builder.config(map={{
    "spark.driver.extraClassPath": sys.argv[2],
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.shuffle.partitions": os.cpu_count(),
    "spark.databricks.delta.snapshotPartitions": os.cpu_count(),
}}).getOrCreate()
{WORK}
print(result)
"""


def define(bench: Bench, name: str, notebooks: int, then_flow: bool) -> None:
    steps: list[dict[str, object]] = [
        {"type": "DatabricksNotebook", "typeProperties": {"notebookPath": "/work"}}
    ] * notebooks
    flow: dict[str, object] = {
        "type": "ExecuteDataFlow",
        "typeProperties": {"dataflow": {"referenceName": "trivial"}},
    }
    steps += [flow] * 2 * then_flow
    after = {"dependencyConditions": ["Succeeded"]}
    chained = [
        step | {"name": f"s{n}", "dependsOn": [after | {"activity": f"s{n - 1}"}] * (n > 0)}
        for n, step in enumerate(steps)
    ]
    bench.define("pipeline", name, {"activities": chained})


def weir(bench: Bench, *arguments: str) -> str:
    command = [bench.weir, "-C", str(bench.root), "--json", *arguments]
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)


def measure(bench: Bench, rows: int) -> None:
    home = Path(json.loads(weir(bench, "setup", "spark"))["path"])
    flows.write_parquet(bench, "sales", flows.sales(f"FROM range({rows})", "note"))
    flows.write_parquet(bench, "one", "SELECT 1 AS id")
    flows.define_flow(bench, "trivial", flows.TRIVIAL_SCRIPT, "one")
    (bench.root / "work.py").write_text(NOTEBOOK)
    define(bench, "first", 1, then_flow=False)
    define(bench, "later", 1 + LATER, then_flow=True)

    configuration = bench.root / "weir.yaml"
    added = {"notebooks": {"mounts": {"/mnt/lake": "lake"}}, "dataFlows": {"engine": "spark"}}
    configuration.write_text(json.dumps(json.loads(configuration.read_text()) | added))

    def bare() -> int:
        command = [f"{home}/bin/python", "-c", SCRIPT, f"{bench.root}/lake", f"{home}/weir/jars/*"]
        variables = {"JAVA_HOME": f"{home}/lib/jvm", "PATH": f"{home}/bin:{os.environ['PATH']}"}
        variables |= {"HOME": str(bench.root)}
        return int(subprocess.check_output(command, env=variables, stderr=subprocess.DEVNULL))

    firsts, scripts = [], []
    for _ in range(REPEATS):
        taken, run = timed(lambda: json.loads(weir(bench, "run", "first", "--allow-commands")))
        script, total = timed(bare)
        expect("The notebook's total", run["activityRuns"][0]["output"]["runOutput"], total)
        firsts.append(taken / script)
        scripts.append(script)

    script = statistics.median(scripts)
    run = json.loads(weir(bench, "run", "later", "--allow-commands"))
    _, *later, first_flow, next_flow = (step["durationInMs"] / 1000 for step in run["activityRuns"])
    print(f"A bare PySpark script: {script:.1f} s")
    print(f"The first notebook, whole command: {statistics.median(firsts):.2f} times the script")
    print(f"Later notebooks: {', '.join(f'{taken / script:.2f}' for taken in later)} of the script")
    print(f"A flow of one row on that Spark: {first_flow:.1f} s, and then {next_flow:.1f} s")
