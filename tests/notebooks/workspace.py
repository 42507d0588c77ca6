"""A factory with notebooks. Spark takes long to start, so many notebooks share one run."""

import json
import re
import textwrap

from adf import activity, define, reference, table_dataset
from harness import Factory, only

LAKE = "abfss://raw@acme.dfs.core.windows.net"


def source(*cells):
    """In Databricks' source format."""

    def written(cell):
        text = textwrap.dedent(cell).strip()
        return re.sub("(?m)^", "# MAGIC ", text) if text.startswith("%") else text

    body = "\n\n# COMMAND ----------\n\n".join(map(written, cells))
    return f"# Databricks notebook source\n{body}\n"


class Workspace(Factory):
    def __init__(self, root, **settings):
        super().__init__(root)
        self.steps = []
        self.lake = self.root / "lake"
        account = {"url": "https://acme.dfs.core.windows.net"}
        server = {"server": "acme.database.windows.net", "database": "shop"}
        self.define("linkedService", "lake", {"type": "AzureBlobFS", "typeProperties": account})
        self.define("linkedService", "db", {"type": "AzureSqlDatabase", "typeProperties": server})
        self.define("dataset", "Table", table_dataset())
        services = {"lake": {"folder": "lake"}, "db": {"tsql": "shop.db"}}
        self.write("weir.yaml", {"linkedServices": services, **settings})

    def then(self, step):
        """Adds it to the pipeline, to run after the last however that ends."""
        if self.steps:
            last = {"activity": self.steps[-1]["name"], "dependencyConditions": ["Completed"]}
            step = step | {"dependsOn": [last]}
        self.steps.append(step)

    def databricks(self, name, *cells, **settings):
        self.write(f"notebooks/{name}.py", source(*cells))
        return activity(name, "DatabricksNotebook", notebookPath=f"/Shared/{name}", **settings)

    def synapse(self, name, *cells, **settings):
        """A cell that starts with `# parameters` is tagged so."""
        texts = [textwrap.dedent(cell).strip() for cell in cells]
        written = [
            {
                "cell_type": "code",
                "source": text.splitlines(keepends=True),
                "metadata": {"tags": ["parameters"] * text.startswith("# parameters")},
            }
            for text in texts
        ]
        about = {"language_info": {"name": "python"}}
        self.define("notebook", name, {"cells": written, "metadata": about})
        return activity(name, "SynapseNotebook", notebook=reference("Notebook", name), **settings)

    def perform(self, *args):
        """Runs the steps, whichever of them fail, and forgets them."""
        self.then(activity("End", "Wait", waitTimeInSeconds=0))
        define(self, *self.steps)
        self.steps = []
        self.last = self.run("Main", "--allow-commands", *args)
        return self

    def step(self, name):
        return only(self.last, name)

    def result(self, name):
        """The exit value of a notebook that succeeded."""
        step = self.step(name)
        assert step["status"] == "Succeeded", json.dumps([step["error"], step.get("cells")])
        if step["activityType"] == "SynapseNotebook":
            return step["output"]["status"]["Output"]["result"]["exitValue"]
        return step["output"].get("runOutput")

    def failure(self, name):
        error = self.step(name)["error"]
        return f"{error['message']}\n{error['details']}"

    def printed(self, name):
        cells = self.step(name).get("cells", [])
        return "".join(cell["output"] for cell in cells if not cell.get("isTrace"))
