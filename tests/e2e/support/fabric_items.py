"""Builders for a Fabric workspace, as git keeps one."""

import json
import textwrap
import uuid

from adf import activity
from deltalake import DeltaTable
from harness import Factory

ZERO = "00000000-0000-0000-0000-000000000000"
SHOP = "c0ffee00-0000-4000-8000-000000000001"
ON_SHOP = {"externalReferences": {"connection": SHOP}}


def id_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def object_id_of(name):
    a, b, c, d, e = id_of(name).split("-")
    return f"{e[4:]}-{e[:4]}-{d}-{c}-{b}{a}"


def on_item(name, kind="Lakehouse", item_id=None, **more):
    settings = {"artifactId": item_id or id_of(name), "workspaceId": ZERO, **more}
    return {
        "linkedService": {"name": name, "properties": {"type": kind, "typeProperties": settings}}
    }


def on_warehouse(name="House"):
    return on_item(name, "DataWarehouse")


def lake_table(table, lakehouse="Lake", item_id=None, **more):
    place = on_item(lakehouse, item_id=item_id, rootFolder="Tables")
    return {"type": "LakehouseTable", "typeProperties": {"table": table, **more}, **place}


def lake_csv(folder, file=None, lakehouse="Lake"):
    location = {"type": "LakehouseLocation", "folderPath": folder, "fileName": file}
    settings = {"location": location, "firstRowAsHeader": True}
    place = on_item(lakehouse, rootFolder="Files")
    return {"type": "DelimitedText", "typeProperties": settings, **place}


def from_shop(query):
    dataset = {"type": "AzureSqlTable", "typeProperties": {"database": "shop"}, **ON_SHOP}
    return {"type": "AzureSqlSource", "sqlReaderQuery": query, "datasetSettings": dataset}


def into(dataset, **settings):
    return {"datasetSettings": dataset, **settings}


def copy(source, sink, name="Move", **settings):
    return activity(name, "Copy", source=source, sink=sink, **settings)


def lookup(dataset, name="Read", after=None, **source):
    return activity(
        name, "Lookup", after, source=source, datasetSettings=dataset, firstRowOnly=False
    )


def script(text, place, name="Sql", after=None):
    return activity(name, "Script", after, scripts=[{"type": "Query", "text": text}]) | place


def notebook_source(*cells, lakehouse=None, kernel="synapse_pyspark"):
    about = {"kernel_info": {"name": kernel}}
    if lakehouse:
        own = {"default_lakehouse": object_id_of(lakehouse), "default_lakehouse_name": lakehouse}
        about["dependencies"] = {"lakehouse": own}
    stars = "*" * 20
    parts = [f"# Fabric notebook source\n\n# METADATA {stars}\n\n# META {json.dumps(about)}"]
    for cell in cells:
        text = textwrap.dedent(cell).strip()
        kind = "PARAMETERS CELL" if text.startswith("# parameters") else "CELL"
        parts.append(f"# {kind} {stars}\n\n{text}")
    return "\n\n".join(parts) + "\n"


class Workspace(Factory):
    """It starts with the lakehouse Lake, and has no weir.yaml."""

    def __init__(self, root):
        super().__init__(root)
        self.lakehouse("Lake")

    def item(self, kind, name, files=None, under="."):
        folder = f"{under}/{name}.{kind}"
        about = {"type": kind, "displayName": name}
        self.write(f"{folder}/.platform", {"metadata": about, "config": {"logicalId": id_of(name)}})
        for file, content in (files or {}).items():
            self.write(f"{folder}/{file}", content)

    def lakehouse(self, name, shortcuts=(), **metadata):
        files = {"lakehouse.metadata.json": metadata, "shortcuts.metadata.json": shortcuts}
        self.item("Lakehouse", name, files)

    def pipeline(self, name, activities, under=".", **properties):
        content = {"properties": {"activities": activities, **properties}}
        self.item("DataPipeline", name, {"pipeline-content.json": content}, under)

    def notebook(self, name, *cells, **about):
        self.item("Notebook", name, {"notebook-content.py": notebook_source(*cells, **about)})

    def perform(self, *activities, status=0, **properties):
        self.pipeline("Main", activities, **properties)
        return self.run("Main", status=status)

    def place(self, path, lakehouse="Lake"):
        return self.root / ".weir/default/storage" / lakehouse / path

    def put(self, path, text, lakehouse="Lake"):
        return self.write(self.place(path, lakehouse), text)

    def table(self, name, lakehouse="Lake"):
        rows = DeltaTable(self.place(f"Tables/{name}", lakehouse)).to_pyarrow_table().to_pylist()
        return sorted(tuple(row.values()) for row in rows)

    def tuples(self, service, sql):
        return sorted(tuple(row.values()) for row in self.rows(service, sql))
