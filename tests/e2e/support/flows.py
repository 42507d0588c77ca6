"""Defines and runs a data flow between a bound lake and an embedded database."""

import json
import re

import pyarrow.parquet as pq
from adf import activity, define_stores, execute, reference
from copying import Lake, parquet_bytes, tree
from harness import only


def call(name, *parts):
    return f"{name}({', '.join(part for part in parts if part)})"


def file_source(kind, projection="", *options, name="src"):
    """An inline source in the container `raw`: its folder `in`, unless wildcards say otherwise."""
    output = projection and f"output({projection})"
    place = f"format: '{kind}', fileSystem: 'raw', folderPath: 'in'"
    return f"{call('source', output, place, *options)} ~> {name}"


def csv_source(projection="", *options, name="src"):
    return file_source("delimited", projection, "columnNamesAsHeader: true", *options, name=name)


def file_sink(stream, kind, *options, name="out"):
    """An inline sink that writes to the folder of its own name."""
    place = f"format: '{kind}', fileSystem: 'raw', folderPath: '{name}'"
    return f"{stream} {call('sink', place, *options)} ~> {name}"


def csv_sink(stream, *options, name="out"):
    return file_sink(stream, "delimited", "columnNamesAsHeader: true", *options, name=name)


def table_sink(stream, *options, table="T", name="out"):
    place = f"format: 'table', store: 'sqlserver', schemaName: 'dbo', tableName: '{table}'"
    return f"{stream} {call('sink', place, *options)} ~> {name}"


def name_of(step):
    return step.rpartition("~>")[2].strip()


def unordered(rows):
    return sorted(rows, key=repr)


class Flows(Lake):
    libraries = ()

    def configure(self, **settings):
        services = {"lake": {"folder": "data/lake"}, "db": {"tsql": "data/shop.db"}}
        self.factory.write("weir.yaml", {"linkedServices": services, **settings})

    def given(self, name, projection, *rows):
        """Stores tuples as Parquet, and returns the step that reads them."""
        names = [braced or bare for braced, bare in re.findall(r"(?:{(.*?)}|(\w+)) as", projection)]
        columns = {column: [row[i] for row in rows] for i, column in enumerate(names)}
        self.put(f"{name}.parquet", parquet_bytes(columns))
        return file_source("parquet", projection, f"fileName: '{name}.parquet'", name=name)

    def define(self, *steps, name="Flow", kind="MappingDataFlow", bindings=None):
        """A source or a sink is bound to `db` or `lake` by its format, or else by `bindings`."""
        groups = {"sources": [], "sinks": [], "transformations": []}
        for step in (step for step in steps if "~>" in step):
            entry = {"name": name_of(step).partition("@")[0]}
            if "fileSystem:" in step or "store: 'sqlserver'" in step:
                service = "lake" if "fileSystem:" in step else "db"
                entry["linkedService"] = reference("LinkedService", service)
            group = (
                "sources"
                if step.startswith("source(")
                else "sinks"
                if " sink(" in step
                else "transformations"
            )
            groups[group].append(entry | (bindings or {}).get(entry["name"], {}))
        properties = {"type": kind, "typeProperties": {**groups, "scriptLines": steps}}
        if self.libraries:
            properties["typeProperties"]["udfLibraries"] = self.libraries
        return self.factory.define("dataflow", name, properties)

    def activity_run(self, *steps, bindings=None, passed=None, settings=None, **pipeline):
        """`passed` goes in the activity's reference to the flow, and `settings` beside that."""
        self.define(*steps, bindings=bindings)
        flow = reference("DataFlow", "Flow") | (passed or {})
        step = activity("Transform", "ExecuteDataFlow", dataflow=flow, **(settings or {}))
        run = execute(self.factory, step, **pipeline)
        self.warnings = run["warnings"]
        return only(run, "Transform")

    def run(self, *steps, **options):
        """The activity's `runStatus`. Warnings are left in `warnings`."""
        return self.activity_run(*steps, **options)["output"]["runStatus"]

    def rows(self, *steps, **options):
        """The rows of the last step as tuples. Its columns' names are left in `columns`."""
        self.run(*steps, file_sink(name_of(steps[-1]), "parquet", "truncate: true"), **options)
        return self.written()

    def written(self, folder="out"):
        (file,) = (self.root / folder).glob("*.parquet")
        table = pq.read_table(file)
        self.columns = table.column_names
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def error(self, *steps, **options):
        """The message and details of a failed flow, which must leave the lake as it was."""
        before = tree(self.root)
        error = self.activity_run(*steps, status=1, **options)["error"]
        assert tree(self.root) == before
        message = error["message"]
        if error["errorCode"] == "DFExecutorUserError":
            message = json.loads(message)["Message"]
        return f"{error['errorCode']}: {message}\n{error['details']}"

    def sql(self, text):
        return [tuple(row.values()) for row in self.factory.rows("db", text)]


def open_flows(factory):
    define_stores(factory)
    flows = Flows(factory)
    flows.configure()
    return flows
