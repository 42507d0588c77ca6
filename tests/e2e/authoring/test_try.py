"""`weir try` as a command: parameters, isolation, its reports, and `--save`."""

import socket
from xml.etree import ElementTree

import pytest
from adf import (
    activity,
    call,
    chain,
    copy,
    declare,
    define,
    expression,
    fail,
    for_each,
    lookup,
    record,
    reference,
    script,
    seen,
    sql_source,
    wait,
    web,
)
from copying import tree
from rehearsing import ORDERS_DDL, Stage, columns, export, made_up


@pytest.fixture
def stage(factory):
    return Stage(factory)


@pytest.fixture
def mixed(stage):
    """One pipeline that succeeds, one that is broken, and one that weir cannot run."""
    define(stage.factory, export(), name="Good")
    define(stage.factory, export("SELEC 1"), name="Broken")
    stage.file("Odd", "Iceberg", "a")
    odd = copy("Load", "Table", sql_source(), "Odd", {"type": "IcebergSink"})
    define(stage.factory, odd, name="Beyond")
    return stage


def parameter(name):
    return record(expression(f"@pipeline().parameters.{name}"), name=f"Saw {name}")


def test_every_pipeline_gets_a_status(mixed):
    results = mixed.results(status=1)

    assert {name: (result["status"], result["reason"]) for name, result in results.items()} == {
        "Good": ("Succeeded", None),
        "Broken": ("Failed", "mistake"),
        "Beyond": ("Blocked", "unsupported"),
    }
    assert results["Broken"]["at"].startswith("pipeline/Broken.json:")
    assert "Iceberg" in results["Beyond"]["message"]


def test_a_blocked_pipeline_does_not_fail_the_command(mixed):
    assert list(mixed.results("good", "Beyond")) == ["Good", "Beyond"]


def test_the_report_has_a_line_for_each_pipeline(mixed):
    lines = [line.split() for line in mixed.factory.cli("try", status=1).stdout.splitlines()]

    (good,) = (line for line in lines if line[:2] == ["Succeeded", "Good"])
    assert int(good[2]) > 0
    assert good[3:] == ["rows", "made", "up:", "1", "table"]
    assert ["1", "succeeded,", "1", "failed,", "1", "blocked."] in (line[:6] for line in lines)


def test_junit_counts_a_blocked_pipeline_as_skipped(mixed, tmp_path):
    mixed.factory.cli("try", "--junit", str(tmp_path / "try.xml"), status=1)

    cases = ElementTree.parse(tmp_path / "try.xml").iter("testcase")
    assert {case.get("name"): [child.tag for child in case] for case in cases} == {
        "Good": [],
        "Broken": ["failure"],
        "Beyond": ["skipped"],
    }


@pytest.mark.parametrize(
    ("args", "hint"), [(["Godo"], "'Good'"), (["Good", "-p", "day=1"], "day")], ids=str
)
def test_an_unknown_name_is_a_usage_error(mixed, args, hint):
    assert hint in mixed.factory.cli("try", *args, status=2).stderr


def test_a_broken_definition_fails_only_its_own_pipeline(stage):
    define(stage.factory, export(), name="Good")
    define(stage.factory, export(source="Nowhere"), name="Dangling")
    stage.factory.write("pipeline/Cut.json", '{"name": "Cut", "properties": {')

    statuses = {name: result["status"] for name, result in stage.results(status=1).items()}

    assert statuses == {"Good": "Succeeded", "Dangling": "Failed", "Cut": "Failed"}


def test_a_fail_activity_that_always_runs_fails(stage):
    assert "not yet" in stage.fails(*chain(export(), fail("Stop", "not yet")))


def test_parameters_are_made_up_by_type_and_name(stage):
    run = stage.succeeds(
        *chain(
            record(expression("@formatDateTime(pipeline().parameters.startDate, 'yyyy')")),
            parameter("count"),
            for_each("Each", "@pipeline().parameters.tables", wait("Pause")),
        ),
        parameters=declare(startDate="String", count="Int", tables="Array"),
        args=("--now", "2031-06-15T00:00:00Z"),
    )

    assert seen(run)[0] == "2031"
    assert isinstance(seen(run)[1], int)
    assert "startDate" in made_up(run)


def test_a_given_value_comes_before_a_default_a_trigger_and_a_caller(stage):
    passed = {"b": "trigger", "a": "trigger"}
    link = {"pipelineReference": reference("Pipeline", "Main"), "parameters": passed}
    recurrence = {"frequency": "Day", "interval": 1, "startTime": "2020-01-01T00:00:00Z"}
    trigger = {"type": "ScheduleTrigger", "typeProperties": {"recurrence": recurrence}}
    stage.factory.define("trigger", "Daily", trigger | {"pipelines": [link]})
    define(stage.factory, call("Call", "Main", parameters={"c": "caller"}), name="Parent")

    run = stage.succeeds(
        *chain(*map(parameter, "abcd")),
        parameters=declare(a="String", b="String", c="String", d=("String", "default")),
        args=("-p", "a=given"),
    )

    assert seen(run) == ["given", "trigger", "caller", "default"]


def test_children_are_among_the_runs(stage):
    define(stage.factory, export(), name="Child")

    result = stage.succeeds(call("Call", "Child"))

    assert [run["pipelineName"] for run in result["runs"]] == ["Main", "Child"]
    assert result["rowsMoved"] > 0


def test_waits_pass_at_once(stage):
    assert stage.succeeds(wait("Sleep", 86400))["runs"][0]["durationInMs"] >= 86400_000


def test_nothing_outside_the_sandbox_is_touched(stage):
    bindings = {"db": {"tsql": "data/shop.db"}, "lake": {"folder": "data/lake"}}
    stage.factory.write("weir.yaml", {"linkedServices": bindings})
    stage.factory.write("data/lake/raw/out/o.csv", "mine\n")
    stage.factory.rows("db", "CREATE TABLE dbo.Orders (Id int); INSERT dbo.Orders VALUES (1)")
    before = tree(stage.factory.root / "data")

    with socket.create_server(("127.0.0.1", 0)) as server:
        stage.succeeds(
            *chain(
                export(),
                script("Empty", "DELETE FROM dbo.Orders"),
                web("Ask", f"http://127.0.0.1:{server.getsockname()[1]}/"),
            )
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert tree(stage.factory.root / "data") == before
    assert (stage.factory.root / "data/lake/raw/out/o.csv").read_text() == "mine\n"
    assert stage.factory.rows("db", "SELECT Id FROM dbo.Orders") == [{"Id": 1}]
    assert stage.factory.json("runs", "list")["runs"] == []


def test_a_command_of_the_repository_does_not_run_unasked(stage):
    stand_in = {"command": ["touch", "ran"]}
    stage.factory.write("weir.yaml", {"activities": {"DatabricksNotebook": stand_in}})

    stage.rehearse(activity("Train", "DatabricksNotebook", notebookPath="/train"))

    assert not (stage.factory.root / "ran").exists()


def define_everything(stage):
    stage.factory.write("sql/orders.sql", ORDERS_DDL)
    stage.file("In", "Parquet", "a.parquet", schema=columns(Id="Int32"))
    stage.table("Loose", "Loose")
    define(
        stage.factory,
        *chain(
            export(),
            lookup("Peek", dataset="In", source={"type": "ParquetSource"}),
            lookup("Loose", dataset="Loose"),
            web("Ask", "https://api.example.com/orders"),
            activity("Train", "DatabricksNotebook", notebookPath="/train"),
            record(expression("@concat(activity('Ask').output.id, pipeline().parameters.region)")),
        ),
        parameters=declare(region="String"),
    )


def test_what_is_saved_passes_as_a_test(stage):
    define_everything(stage)
    define(stage.factory, export("SELEC 1"), name="Broken")

    results = stage.results("--save", status=1)

    assert results["Main"]["saved"] == "tests/made_up/Main.yaml"
    assert results["Broken"]["saved"] is None
    assert "Made up" in (stage.factory.root / "tests/made_up/Main.yaml").read_text()
    tested = stage.factory.json("test")
    assert (tested["passed"], tested["failed"]) == (1, 0)


def test_a_saved_test_notices_a_change(stage):
    define(stage.factory, export("SELECT Id FROM dbo.Orders"))
    stage.results("--save")

    define(stage.factory, export("SELECT TOP 1 Id FROM dbo.Orders"))

    assert "rowsCopied" in stage.factory.cli("test", status=1).stdout


def test_saving_overwrites_nothing(stage):
    define_everything(stage)
    mine = stage.factory.write("tests/made_up/Main.yaml", "# mine\n")

    result = stage.results("--save")["Main"]

    assert "is there already" in result["notSaved"]
    assert mine.read_text() == "# mine\n"
    assert [file.name for file in mine.parent.iterdir()] == ["Main.yaml"]


def test_a_secret_from_the_command_line_is_not_saved(stage):
    define(stage.factory, export(), parameters=declare(token="SecureString"))

    stage.results("--save", "-p", "token=hunter2hunter2")

    assert "hunter2" not in (stage.factory.root / "tests/made_up/Main.yaml").read_text()


def test_a_sql_pool_is_saved_too(stage):
    pool = {"type": "SqlPoolTable", "sqlPool": reference("SqlPool", "Pool")}
    stage.factory.define("dataset", "Pooled", pool | {"typeProperties": {"table": "T"}})
    define(stage.factory, lookup("Read", dataset="Pooled", source={"type": "SqlPoolSource"}))

    assert stage.results("--save")["Main"]["notSaved"] is None
    assert stage.factory.json("test")["passed"] == 1
