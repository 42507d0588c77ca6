"""Fabric's notebooks share lakehouses with Copies and with SQL."""

import json

import pytest
from adf import activity
from fabric_items import (
    ZERO,
    Workspace,
    copy,
    from_shop,
    id_of,
    into,
    lake_table,
    object_id_of,
)
from harness import Factory, only

GIVE = "import json; notebookutils.notebook.exit(json.dumps(result))"
ONELAKE = "abfss://Some Workspace@onelake.dfs.fabric.microsoft.com"
NOTEBOOKS = {
    "Tables": (
        """
        # parameters
        factor = 1
        """,
        """
        landed = spark.table("landed")
        landed.selectExpr(f"id * {factor} AS id").write.mode("overwrite").saveAsTable("Scaled")
        landed.write.save("Tables/by_path")
        landed.write.saveAsTable("dropped")
        spark.sql("DROP TABLE dropped")
        spark.sql("CREATE SCHEMA IF NOT EXISTS Layers.sales")
        landed.write.saveAsTable("Layers.sales.copied")
        landed.write.saveAsTable("Layers.usual")
        """,
        "%%sql\nINSERT INTO Lake.by_path VALUES (9); CREATE VIEW seen AS SELECT * FROM by_path",
        """
        result = [sorted(table.name for table in spark.catalog.listTables())]
        result += [spark.table(name).count() for name in ("seen", "Layers.dbo.linked")]
        result += [spark.catalog.tableExists("never")]
        """,
        GIVE,
    ),
    "Paths": (
        f"""
        import pandas
        with open("/lakehouse/default/Files/a.csv", "w") as out:
            out.write("id\\n1\\n")
        places = ["Files/a.csv", "{ONELAKE}/Lake.Lakehouse/Files/a.csv"]
        places += [notebookutils.lakehouse.get("Lake").properties["abfsPath"] + "/Files/a.csv"]
        result = [spark.read.csv(place, header=True).count() for place in places]
        result += [len(pandas.read_csv(places[2])), [f.name for f in notebookutils.fs.ls("Files")]]
        result += [spark.conf.get("trident.lakehouse.id")]
        result += [notebookutils.variableLibrary.getLibrary("Settings").size]
        result += [notebookutils.runtime.context["currentNotebookName"]]
        """,
        GIVE,
    ),
    "Chosen": (
        '%%configure\n{"defaultLakehouse": '
        '{"name": {"parameterName": "at", "defaultValue": "Lake"}}}',
        "spark.range(1).write.saveAsTable('chosen')",
    ),
}


def run_notebook(name, after, **parameters):
    passed = {key: {"value": value} for key, value in parameters.items()}
    own = {"notebookId": id_of(name), "workspaceId": ZERO, "parameters": passed}
    return activity(name, "TridentNotebook", {after: "Completed"}, **own)


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("fabric"))
    target = {"type": "OneLake", "oneLake": {"itemId": id_of("Lake"), "path": "Tables/Landed"}}
    link = {"name": "linked", "path": "/Tables/dbo", "target": target}
    space.lakehouse("Layers", shortcuts=[link], defaultSchema="dbo")
    library = {"variables": [{"name": "size", "value": 3}]}
    space.item("VariableLibrary", "Settings", {"variables.json": library})
    for name, cells in NOTEBOOKS.items():
        space.notebook(name, *cells, lakehouse="Lake")
    space.notebook("Homeless", "spark.range(1).write.save('Tables/lost')")

    steps = [
        copy(from_shop("SELECT 1 AS id UNION SELECT 2"), into(lake_table("Landed"))),
        run_notebook("Tables", "Move", factor=10),
        run_notebook("Paths", "Tables"),
        run_notebook("Homeless", "Paths"),
        run_notebook("Chosen", "Homeless", at="Layers"),
    ]
    space.pipeline("Main", steps)
    with space.start("run", "Main", "--allow-commands", "--json") as process:
        space.last = json.loads(process.communicate()[0])
    return space


def result(run, name):
    step = only(run, name)
    assert step["status"] == "Succeeded", step["error"]["message"]
    return json.loads(step["output"]["result"]["exitValue"] or "null")


def test_a_table_is_its_folder_whoever_wrote_it(space):
    assert result(space.last, "Tables") == [["Landed", "by_path", "scaled", "seen"], 3, 2, False]
    assert space.tuples("Lake", "SELECT * FROM scaled") == [(10,), (20,)]
    assert (
        space.table("sales/copied", "Layers") == space.table("dbo/usual", "Layers") == [(1,), (2,)]
    )
    assert not space.place("Tables/dropped").exists()


def test_each_form_of_path_leads_to_the_lakehouse(space):
    expected = [1, 1, 1, 1, ["a.csv"], object_id_of("Lake"), 3, "Paths"]
    assert result(space.last, "Paths") == expected


def test_a_parameter_may_choose_the_default_lakehouse(space):
    assert result(space.last, "Chosen") is None
    assert space.table("dbo/chosen", "Layers") == [(0,)]


def test_with_no_default_lakehouse_a_relative_path_fails(space):
    assert (
        "no default lakehouse"
        in only(space.last, "Homeless")["output"]["result"]["error"]["evalue"]
    )


def test_a_python_notebook_has_no_spark(tmp_path):
    space = Workspace(tmp_path)
    space.put("Files/a.csv", "id\n1\n")
    code = f"""
        import pandas, pyarrow.parquet
        pandas.read_csv("{ONELAKE}/Lake.Lakehouse/Files/a.csv").to_parquet("/lakehouse/default/Files/b")
        table = pyarrow.parquet.read_table("/lakehouse/default/Files/b")
        result = [table.num_rows, "spark" in dir()]
        result += [[entry.name for entry in notebookutils.fs.ls("Files")]]
        """
    space.notebook("Plain", code, GIVE, lakehouse="Lake", kernel="jupyter")
    space.pipeline("Main", [activity("Plain", "TridentNotebook", notebookId=id_of("Plain"))])
    assert result(space.run("Main", "--allow-commands"), "Plain") == [1, False, ["a.csv", "b"]]


def test_the_sample_takes_only_the_changes(tmp_path):
    sample = Factory.from_sample("fabric", tmp_path / "fabric")
    sample.run("Nightly", "--allow-commands")
    shop = "c0ffee00-1111-4222-8333-000000000001"
    sample.cli("sql", shop, "-f", sample.root / "shop/changes.sql")
    run = sample.run("Nightly", "--allow-commands")

    assert (run["warnings"], only(run, "Tell")["input"]["subject"]) == ([], "Nightly: 4 orders")
    assert sample.rows("Lake", "SELECT COUNT(*) AS n FROM order_changes") == [{"n": 5}]
    revenue = sample.rows("Sales", "SELECT Customer, Revenue FROM Revenue ORDER BY 1")
    assert [tuple(row.values()) for row in revenue] == [
        ("Harbour Bakery", 120.5),
        ("Mill Café", 75.25),
        ("Orchard Deli", 10),
    ]
