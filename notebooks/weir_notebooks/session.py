"""Connects PySpark to the session that has been opened for this notebook in the shared JVM."""

import contextlib
import logging
import os
from collections.abc import Callable
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import DataFrameReader, DataFrameWriter, SparkSession
from pyspark.sql.catalog import Catalog

from weir_notebooks.model import Briefing
from weir_notebooks.switchboard import WeirError

# Microsoft's connector takes the options of Spark's own, and only loads faster.
FORMATS = {"com.microsoft.sqlserver.jdbc.spark": "jdbc"}

# These say how to reach the service's own stores and catalogs.
OF_THE_SERVICE = ("fs.", "spark.hadoop.", "spark.sql.catalog.")


def configure(spark: Any, conf: dict[str, Any]) -> None:
    """Sets what a session can. The rest is about the size and the shape of a cluster."""
    for key, value in conf.items():
        if value is not None and not key.startswith(OF_THE_SERVICE):
            with contextlib.suppress(PySparkException):
                spark.conf.set(key, value if isinstance(value, bool) else str(value))


def with_known_formats(choose: Callable[..., Any]) -> Callable[..., Any]:
    def format(self: Any, source: str) -> Any:
        return choose(self, FORMATS.get(source, source))

    return format


def refusing_bad_records_path(set_option: Callable[..., Any]) -> Callable[..., Any]:
    """Spark would pass over it, and keep each bad row as NULLs."""

    def option(self: Any, *pair: Any, **options: Any) -> Any:
        if "badrecordspath" in (str(key).lower() for key in (*pair[:1], *options)):
            raise WeirError("weir does not support badRecordsPath, which only Databricks has.")
        return set_option(self, *pair, **options)

    return option


def schema_is_listed(self: Any, dbName: str) -> bool:
    """To Spark every schema exists here, but a notebook asks in order to make one."""
    wanted = dbName.lower().replace("`", "").replace(".", "__")
    return any(database.name == wanted for database in self.listDatabases())


def adapt_pyspark() -> None:
    for shared in (SparkSession, SparkContext):
        shared.stop = lambda self: None  # Other notebooks are using it.
    for side in (DataFrameReader, DataFrameWriter):
        side.format = with_known_formats(side.format)
    DataFrameReader.option = refusing_bad_records_path(DataFrameReader.option)
    DataFrameReader.options = refusing_bad_records_path(DataFrameReader.options)
    Catalog.databaseExists = schema_is_listed

    # Each would print a fault once more, as JSON with the JVM's whole trace in it.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).disabled = True


def connect(briefing: Briefing, worker_environment: dict[str, str]) -> Any:
    given = briefing["gateway"]
    address = {"PYSPARK_GATEWAY_PORT": given["port"], "PYSPARK_GATEWAY_SECRET": given["secret"]}
    os.environ.update({name: str(value) for name, value in address.items()})
    os.environ["PYSPARK_PYTHON"] = given["worker_python"]
    gateway = launch_gateway()
    for name in address:
        del os.environ[name]

    # The gateway's threads were started with this notebook's session as their active one.
    jvm = gateway.jvm
    session = jvm.org.apache.spark.sql.classic.SparkSession.getActiveSession().get()
    java_context = jvm.JavaSparkContext(session.sparkContext())
    context = SparkContext(
        gateway=gateway, jsc=java_context, conf=SparkConf(_jvm=jvm, _jconf=java_context.getConf())
    )
    context.environment.update(worker_environment, WEIR_NOTEBOOK=given["group"])

    spark = SparkSession(context, session)
    adapt_pyspark()
    # Notebooks that mount with the user's own login pass this on, and nothing here reads it.
    spark.conf.set("spark.databricks.passthrough.adls.gen2.tokenProviderClassName", "")
    configure(spark, briefing["conf"])
    return spark
