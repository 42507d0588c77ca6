"""Runs a notebook's cells in turn, in one set of variables."""

import linecache
import shlex
import sys
from types import ModuleType
from typing import Any

from pyspark.sql import DataFrame, SQLContext, functions

from weir_notebooks import fabric, failures, python_cells, sql_cells, utilities
from weir_notebooks.calls import NotebookExit
from weir_notebooks.display import display
from weir_notebooks.lake import Lake
from weir_notebooks.model import Briefing, Cell, Notebook
from weir_notebooks.plain_lake import PlainLake
from weir_notebooks.session import configure
from weir_notebooks.switchboard import Switchboard, WeirError

DEEPEST = 32


class Interpreter:
    def __init__(self, briefing: Briefing, weir: Switchboard, spark: Any) -> None:
        self.briefing = briefing
        self.weir = weir
        self.spark = spark
        self.is_databricks = briefing["platform"] == "databricks"
        self.widgets = utilities.Widgets(briefing["parameters"] if self.is_databricks else {})
        self.places: dict[str, failures.Place] = {}
        self.current: failures.Place | None = None
        self.sql_line = 1

        lake = self.lake = (Lake if spark else PlainLake)(briefing, spark)
        lake.show_locally()
        for folder in ("Files", "Tables") if lake.default else ():
            lake.locate(folder).mkdir(parents=True, exist_ok=True)
        DataFrame.display = display

        # As a module, so that its classes and functions can be sent to the executors.
        module = sys.modules["__main__"] = ModuleType("__main__")
        self.variables = vars(module)
        self.variables.update(display=display, displayHTML=display)
        if spark:
            context = spark.sparkContext
            self.variables.update(spark=spark, sc=context, sqlContext=SQLContext(context, spark))
        if spark and lake.is_fabric:
            configure(spark, fabric.spark_settings(lake))

        if self.is_databricks:
            self.utilities = utilities.databricks(briefing, weir, lake, self.widgets)
            self.variables.update(
                dbutils=self.utilities,
                getArgument=self.widgets.getArgument,
                sql=spark.sql,
                table=spark.table,
                udf=functions.udf,
            )
        else:
            self.utilities = utilities.synapse(briefing, weir, lake)
            self.variables.update(
                mssparkutils=self.utilities,
                notebookutils=sys.modules["notebookutils"],
                TokenLibrary=self.utilities.credentials,
            )
        if spark and not self.is_databricks:
            path = ["microsoft", "azure", "synapse", "tokenlibrary", "TokenLibrary"]
            spark._jvm.com = utilities.JavaPackage(spark._jvm.com, path, self.utilities.credentials)

    def perform(self) -> dict[str, Any]:
        """The `exit_value`, or the `error`."""
        notebook = self.briefing["notebook"]
        if self.briefing["is_script"]:
            sys.argv = [notebook["file"], *self.briefing["arguments"]]
            self.variables["__file__"] = notebook["file"]

        try:
            self.run(notebook, self.briefing["parameters"], 0)
            self.await_streams()
            return {}
        except NotebookExit as ending:
            return {"exit_value": ending.value}
        except BaseException as fault:
            if self.briefing["is_script"] and isinstance(fault, SystemExit) and not fault.code:
                return {}
            assert self.current
            self.set_aside(self.current, failures.jvm_trace(fault))
            return {"error": failures.describe(fault, self.places, self.current, self.sql_line)}
        finally:
            for mount in [] if self.is_databricks else self.utilities.fs.mounts():
                self.utilities.fs.unmount(mount.mountPoint)

    def set_aside(self, place: failures.Place, trace: str) -> None:
        """It is kept as a cell's output is, but shown only to those who ask."""
        if trace:
            about = {"notebook": place.notebook, "cell": place.cell["number"], "title": "JVM trace"}
            self.weir.ask("cell", about=about | {"isTrace": True})
            print(trace)

    def await_streams(self) -> None:
        """As a job does. To stop one here would lose the rows that it has yet to write."""
        for stream in self.spark.streams.active if self.spark else []:
            stream.awaitTermination()

    def run(self, notebook: Notebook, parameters: dict[str, Any], depth: int) -> None:
        # Synapse sets the parameters after the cell that gives their defaults.
        takes_variables = not self.is_databricks
        if takes_variables and not any(cell["holds_parameters"] for cell in notebook["cells"]):
            self.variables.update(parameters)

        for cell in notebook["cells"]:
            self.current, self.sql_line = failures.Place(notebook["name"], cell), 1
            about = {"notebook": notebook["name"], "cell": cell["number"], "title": cell["title"]}
            self.weir.ask("cell", about=about)

            if cell["kind"] == "run":
                self.include(notebook, cell, depth)
            else:
                self.run_cell(self.current)
            if takes_variables and cell["holds_parameters"]:
                self.variables.update(parameters)

    def include(self, caller: Notebook, cell: Cell, depth: int) -> None:
        if depth >= DEEPEST:
            raise RecursionError("Notebooks %run one another without end.")
        called = self.weir.ask("open", path=cell["target"], caller=caller["file"])
        if not self.is_databricks:
            return self.run(called, cell["arguments"], depth + 1)

        with self.widgets._overruled(cell["arguments"]):
            self.run(called, {}, depth + 1)

    def run_cell(self, place: failures.Place) -> None:
        cell = place.cell
        if cell["kind"] == "python":
            name = f"<{place.notebook}, cell {cell['number']}>"
            self.places[name] = place
            linecache.cache[name] = (0, None, cell["text"].splitlines(keepends=True), name)
            python_cells.run_cell(self.lake.with_local_paths(cell["text"]), name, self.variables)
        elif cell["kind"] == "sql":
            self.run_sql(cell["text"])
        elif cell["kind"] == "configure":
            configure(self.spark, cell["arguments"] if self.spark else {})
        elif cell["kind"] == "files":
            self.run_file_command(shlex.split(cell["text"], comments=True))
        else:
            self.run_shell(self.lake.with_local_paths(cell["text"]))

    def run_sql(self, text: str) -> None:
        rows = None
        for line, sql in sql_cells.statements(text):
            self.sql_line = line
            rows = sql_cells.run_statement(sql, self.spark, self.widgets)
        if rows is not None and rows.columns:
            self.variables["_sqldf"] = rows
            display(rows)

    def run_file_command(self, words: list[str]) -> None:
        """As in %fs rm -r /tmp/x."""
        paths = [word for word in words[1:] if word not in ("-r", "-f")]
        flags = [True] * (len(paths) < len(words) - 1)
        display(getattr(self.utilities.fs, words[0])(*paths, *flags))

    def run_shell(self, text: str) -> None:
        """In Databricks, a script that fails stops the notebook only after %sh -e."""
        script = text.lstrip(" ")
        is_strict = script.startswith("-e") or not self.is_databricks
        status = python_cells.run_shell(script.removeprefix("-e"))
        if status and is_strict:
            raise WeirError(f"The shell ended with status {status}.")
