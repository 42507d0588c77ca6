"""How notebooks are found, read and refused. None of this needs Spark."""

import io
import json
import zipfile

import pytest
from adf import activity, declare, define, execute, expression, reference
from harness import Factory, only

HEADER = "# Databricks notebook source\n"
SCALA = HEADER + "# MAGIC %scala\n# MAGIC val a = 1\n"
RULE = "*" * 20


@pytest.fixture(autouse=True)
def no_spark(factory, tmp_path):
    factory.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")


def calling(path):
    return activity("Work", "DatabricksNotebook", notebookPath=path)


def needs(factory, step, **pipeline):
    define(factory, step, **pipeline)
    (verdict,) = factory.json("validate")["pipelines"]
    return " ".join(verdict["needs"])


def jupyter(*cells, language="python"):
    written = [{"cell_type": "code", "source": [cell]} for cell in cells]
    return {"cells": written, "metadata": {"language_info": {"name": language}}}


def archive(name, *cells):
    commands = [{"command": cell, "position": -n} for n, cell in enumerate(reversed(cells))]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as out:
        out.writestr(name, json.dumps({"language": "python", "commands": commands}))
    return packed.getvalue()


def test_the_longest_suffix_decides(factory):
    factory.write("nb/bronze/load.py", HEADER + "x = 1\n")
    factory.write("nb/silver/load.py", SCALA)
    factory.write("tools/bronze/load.py", "print('a module, and no notebook')\n")
    assert needs(factory, calling("/Users/someone/etl/Bronze/load")) == ""
    assert "'nb/silver/load.py', cell 1" in needs(factory, calling("/Repos/x/silver/load"))


@pytest.mark.parametrize(
    ("path", "words"),
    [("/etl/load", "a/load.py or b/load.py"), ("/etl/other", "not in the repository")],
)
def test_none_or_several_give_the_entry_to_add(factory, path, words):
    factory.write("a/load.py", HEADER)
    factory.write("b/load.py", SCALA)
    said = needs(factory, calling(path))
    assert words in said and f'notebooks: {{ folders: {{ "{path}": ' in said

    factory.write("weir.yaml", {"notebooks": {"folders": {path: "a/load.py"}}})
    assert needs(factory, calling(path)) == ""


def test_the_longest_folder_entry_decides(factory):
    factory.write("a/load.py", SCALA)
    factory.write("b/load.py", "x = 1\n")
    factory.write("weir.yaml", {"notebooks": {"folders": {"/etl": "a", "/etl/new/": "b"}}})
    assert needs(factory, calling("/etl/new/load")) == ""
    assert "Scala" in needs(factory, calling("/etl/load"))


def test_notebooks_may_lie_beside_the_factory(tmp_path):
    repository, factory = Factory(tmp_path / "repo"), Factory(tmp_path / "repo" / "adf")
    repository.write("databricks/load.py", HEADER)
    assert "not in the repository" in needs(factory, calling("/load"))
    assert repository.json("validate")["pipelines"][0]["needs"] == []
    (repository.root / ".git").mkdir()
    assert needs(factory, calling("/load")) == ""


def test_a_path_that_only_a_run_knows_is_taken_on_trust(factory):
    given = {"parameters": declare(name="String")}
    assert needs(factory, calling(expression("/etl/@{pipeline().parameters.name}")), **given) == ""
    assert "/load'" in needs(factory, calling("@{pipeline().parameters.name}/load"), **given)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("n.py", HEADER + "x = 1\n\n# COMMAND ----------\n\n# DBTITLE 1,T\n# MAGIC %scala\n"),
        (
            "n.py",
            "\ufeff" + (HEADER + "# COMMAND ----------\n# MAGIC %scala").replace("\n", "\r\n"),
        ),
        ("n.sql", "-- Databricks notebook source\n-- COMMAND ----------\n-- MAGIC %scala\n"),
        ("n.scala", "// Databricks notebook source\n// MAGIC %md\n// COMMAND ----------\nval a\n"),
        ("n.ipynb", jupyter("%sql SELECT 1", "%scala\nval a = 1")),
        ("n.ipynb", jupyter("%%pyspark\nx = 1", "val a = 1", language="scala")),
        ("all.dbc", archive("etl/n.python", "x = 1", "%scala\nval a = 1")),
        (
            "n.Notebook/notebook-content.py",
            f"# Fabric notebook source\n# CELL {RULE}\n# MAGIC %%sparkr\n# METADATA {RULE}\n"
            f'# META {{"frozen": true}}\n# CELL {RULE}\n# MAGIC %%spark\n',
        ),
    ],
)
def test_each_format_is_cut_into_cells(factory, file, content):
    factory.write(file, content)
    assert "cell 2: weir does not support Scala" in needs(factory, calling("/Shared/n"))


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("%r\nx <- 1", "R in a notebook"),
        ("%%csharp\nvar a;", "C#"),
        ("%%teleport", "teleport"),
        ("spark.readStream.format('cloudFiles')", "Auto Loader"),
        ("import dlt", "Delta Live Tables"),
        ("%sql\nCOPY INTO t FROM '/a'", "COPY INTO"),
        ("%run ./absent", "'./absent' is not in the repository"),
        ("%run\n./other $a='b c'", "'other.py', cell 1"),
    ],
)
def test_what_cannot_run_is_refused_by_name_in_a_run_too(factory, cell, name):
    factory.write("n.ipynb", jupyter("# import dlt\n%pip install x", cell))
    factory.write("other.py", SCALA)
    assert name in needs(factory, calling("/n"))
    assert name in factory.run("Main", "--allow-commands", status=1)["message"]


def test_synapse_goes_by_the_name_in_the_file(factory):
    factory.write("notebook/copied.json", {"name": "Clean", "properties": jupyter("%run lib/Base")})
    step = activity("Work", "SynapseNotebook", notebook=reference("Notebook", "Clean"))
    assert "'lib/Base'" in needs(factory, step)
    factory.define("notebook", "Base", jupyter("%run Clean"))
    assert needs(factory, step) == ""


def test_a_parameter_that_is_not_of_its_type_is_an_error(factory):
    given = {"n": {"value": "many", "type": "int"}}
    step = activity(
        "Work", "SynapseNotebook", notebook=reference("Notebook", "n"), parameters=given
    )
    assert "parameters.n.value" in execute(factory, step, status=1)["message"]


def test_a_broken_file_is_named(factory):
    factory.write("n.ipynb", '{"cells": [\n')
    define(factory, calling("/n"))
    assert "'n.ipynb' cannot be read" in factory.cli("validate", status=1).stdout


@pytest.mark.parametrize(
    ("args", "way_out"), [((), "--allow-commands"), (("--allow-commands",), "weir setup spark")]
)
def test_it_runs_only_when_allowed_and_installed(factory, args, way_out):
    factory.write("n.py", HEADER + "open('ran', 'w')\n")
    error = only(execute(factory, calling("/n"), args=args, status=1), "Work")["error"]
    assert way_out in f"{error['message']} {error['details']}"
    assert not (factory.root / "ran").exists()


def test_try_stands_in_unless_commands_are_allowed(factory):
    factory.write("n.py", HEADER)
    define(factory, calling("/n"))
    assert factory.json("try")["pipelines"][0]["status"] == "Succeeded"
    (blocked,) = json.loads(factory.start("try", "--allow-commands", "--json").communicate()[0])[
        "pipelines"
    ]
    assert blocked["status"] == "Blocked" and "not installed" in blocked["message"]


def test_setup_that_fails_leaves_nothing_that_counts_as_installed(factory):
    tool = factory.write(
        "bin/micromamba", '#!/bin/sh\nmkdir -p "$4/bin"; echo no room >&2; exit 1\n'
    )
    tool.chmod(0o755)
    factory.env["PATH"] = f"{tool.parent}:/usr/bin:/bin"
    for _ in range(2):
        assert "no room" in factory.cli("setup", "spark", status=2).stderr

    factory.write("n.py", HEADER)
    run = execute(factory, calling("/n"), args=["--allow-commands"], status=1)
    assert "not installed" in run["message"]
