"""The part that runs beside the JVM, in spark/script/host.py, and opens a notebook's session."""

import os
import sys
from typing import Any

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    # A table's partitions are whatever folders it has, whoever wrote them.
    "spark.sql.hive.manageFilesourcePartitions": "false",
    # The usual one needs a second kind of file system, which the lake is not.
    "spark.sql.streaming.checkpointFileManagerClass": (
        "org.apache.spark.sql.execution.streaming.checkpointing.FileSystemBasedCheckpointFileManager"
    ),
    # Spark would otherwise keep a jar's classes apart for each session, at a cost to each.
    "spark.sql.artifact.isolation.enabled": "false",
}

# weir.yaml may overrule these. Most notebooks were written for Spark 3.5, on a cluster in UTC.
DEFAULTS = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.legacy.codingErrorAction": "true",
    "spark.sql.legacy.ctePrecedencePolicy": "EXCEPTION",
    "spark.sql.legacy.javaCharsets": "true",
    "spark.sql.legacy.mssqlserver.datetimeoffsetMapping.enabled": "true",
    "spark.sql.legacy.timeParserPolicy": "EXCEPTION",
    "spark.sql.execution.pyspark.binaryAsBytes": "false",
    "spark.sql.session.timeZone": "UTC",
}


class Work:
    def __init__(self, shared: SparkSession, group: str) -> None:
        self.context: Any = shared.sparkContext
        self.group = group
        self.notebook: Any = None

    def open(self, switchboard: str, platform: str, lakehouse: str) -> dict[str, Any]:
        """What the notebook's process needs to reach its session."""
        usual_format = "parquet" if platform == "synapse" else "delta"
        defaults = DEFAULTS | {"spark.sql.sources.default": usual_format}
        conf = self.context.getConf()
        settings = {key: conf.get(key, value) for key, value in defaults.items()} | SETTINGS
        self.notebook = self.context._jvm.weir.Notebook(
            self.context._jsc.sc(),
            self.group,
            switchboard,
            settings,
            lakehouse if platform == "fabric" else None,
        )

        # Delta's Python is inside its jar.
        jars = conf.get("spark.driver.extraClassPath").split(":")
        return {
            "port": self.notebook.port(),
            "secret": self.notebook.secret(),
            "group": self.group,
            "delta": next(jar for jar in jars if "delta-spark" in os.path.basename(jar)),
            "worker_python": os.getenv("PYSPARK_PYTHON", sys.executable),
        }

    def close(self) -> None:
        if self.notebook:
            self.notebook.close()
