"""Runs a data flow's SQL. weir calls the methods of `Work`, through spark/script/host.py."""

from typing import Any

import weir_functions
from pyspark import cloudpickle
from pyspark.sql import DataFrame, Observation, SparkSession, functions
from pyspark.sql.types import BooleanType, IntegralType, NullType, StringType

# weir's SQL gives the right rows only under these, whatever the cluster's own settings are.
SETTINGS = {
    "spark.sql.analyzer.allowSubqueryExpressionsInLambdasOrHigherOrderFunctions": "true",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.maxRecordsPerFile": "0",
    "spark.sql.legacy.javaCharsets": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.variable.substitute": "false",
    "spark.sql.variant.allowDuplicateKeys": "true",
    "mapreduce.fileoutputcommitter.algorithm.version": "1",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
    "mapreduce.outputcommitter.factory.class": (
        "org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory"
    ),
}

FEW_FILES = 8  # To look a name up among more, a join is quicker.


class Work:
    def __init__(self, shared: SparkSession, group: str) -> None:
        self.spark = shared.newSession()
        coalesced = "spark.sql.adaptive.coalescePartitions.minPartitionSize"
        self.spark.conf.set(coalesced, shared.sparkContext.getConf().get(coalesced, "16m"))
        for key, value in SETTINGS.items():
            self.spark.conf.set(key, value)
        cloudpickle.register_pickle_by_value(weir_functions)
        self.spark.udf.register("weir_normalize", weir_functions.normalize, "string")
        self.spark.udf.register("weir_blake2b", weir_functions.blake2b, "string")
        self.spark.udf.register("weir_jaro_winkler", weir_functions.jaro_winkler, "double")

    def close(self) -> None:
        """Its views go with its session, and weir removes their files."""

    def read(self, view: str, files: list[str], schema: str, line_end: str) -> None:
        """Names the files' rows, with each one's `file_index` and `file_row_number`."""
        reader = self.spark.read.option("__globPaths__", "false").schema(schema)
        if line_end:
            rows = reader.text(files, lineSep=line_end)
            # Rises through a file, though not by ones.
            place = (
                "shiftleft(_metadata.file_block_start div 4096, 33)"
                " + (monotonically_increasing_id() & 8589934591)"
            )
        else:
            rows = reader.parquet(*files)
            place = "_metadata.row_index"
        if len(rows.inputFiles()) != len(set(files)):
            raise OSError("Spark passed over a file, as it does if the name starts with _ or .")
        rows = rows.selectExpr(
            "*", f"{place} AS file_row_number", "_metadata.file_path AS weir_uri"
        )
        uris = functions.array(
            *(functions.lit(self.locate(file)[1].toUri().toString()) for file in files)
        )
        if len(files) <= FEW_FILES:
            rows = rows.withColumn("weir_place", functions.array_position(uris, rows.weir_uri) - 1)
        else:
            places = self.spark.range(1).select(
                functions.posexplode(uris).alias("weir_place", "weir_uri")
            )
            rows = rows.join(functions.broadcast(places), "weir_uri", "left")
        index = "if(weir_place >= 0, weir_place, raise_error(concat('Unknown file ', weir_uri)))"
        rows = rows.selectExpr("*", f"CAST({index} AS BIGINT) AS file_index")
        rows.drop("weir_uri", "weir_place").createOrReplaceTempView(view)

    def locate(self, url: str) -> tuple[Any, Any]:
        """Hadoop's file system and path."""
        context: Any = self.spark.sparkContext
        path_of = context._jvm.org.apache.hadoop.fs.Path
        system = path_of(url).getFileSystem(context._jsc.hadoopConfiguration())
        return system, path_of(system.makeQualified(path_of(url)).toString())

    def collect(self, sql: str) -> list[list[Any]] | None:
        """The rows, if JSON holds their types as they are."""
        rows = self.spark.sql(sql)
        plain = IntegralType | StringType | BooleanType | NullType
        if all(isinstance(field.dataType, plain) for field in rows.schema):
            return [list(row) for row in rows.collect()]
        return None

    def keep(self, view: str, sql: str, folder: str) -> list[str]:
        """Stores the rows, so that no lost worker can make them differ. Gives their columns."""
        rows = self.spark.sql(sql)
        names = rows.columns
        rows = rows.toDF(*(f"c{i}" for i in range(len(names))))
        for field in rows.schema:
            if isinstance(field.dataType, NullType):
                rows = rows.withColumn(field.name, rows[field.name].cast("string"))
        self.save(rows, folder)
        kept = self.spark.read.option("__globPaths__", "false").schema(rows.schema).parquet(folder)
        number = "CAST(split_part(_metadata.file_name, '-', 2) AS BIGINT)"
        kept = kept.selectExpr("*", f"shiftleft({number}, 40) + _metadata.row_index")
        kept.toDF(*names, "rowid").createOrReplaceTempView(view)
        return list(names)

    def write(self, sql: str, folder: str, **options: Any) -> None:
        self.save(self.spark.sql(sql), folder, **options)

    def save(
        self,
        rows: DataFrame,
        folder: str,
        codec: str = "snappy",
        line_end: str = "",
        has_parts: bool = False,
        times: str = "TIMESTAMP_MICROS",
    ) -> None:
        self.spark.conf.set("spark.sql.parquet.outputTimestampType", times)
        made = Observation()
        name = "concat('weir_part=', weir_part)" if has_parts else "spark_partition_id()"
        rows = rows.withColumn("weir_name", functions.expr(name))
        rows = rows.observe(made, functions.collect_set("weir_name").alias("names"))
        rows = rows.drop("weir_name")
        writer = rows.write.partitionBy("weir_part") if has_parts else rows.write
        if line_end:
            writer.text(folder, lineSep=line_end)
        else:
            writer.parquet(folder, compression=codec)

        # An executor that does not share the folder writes to a disk of its own, and says nothing.
        system, path = self.locate(folder)
        listed = system.listStatus(path) if system.exists(path) else []
        found = {entry.getPath().getName() for entry in listed}
        found |= {int(file.split("-")[1]) for file in found if file.startswith("part-")}
        if not found.issuperset(made.get.get("names", [])):
            raise FileNotFoundError(f"What an executor wrote is not found in {folder}")
