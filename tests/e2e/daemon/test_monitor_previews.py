"""The rows and the SQL that the monitor shows of a Copy, on each kind of store."""

import pytest
from adf import chain, copy, define, expression, fail, numbers, table_dataset
from copying import additional, from_csv, from_sql, open_lake, run_copy, tabular, to_csv, to_parquet
from harness import only
from serving import serve, view


def attempt_of(daemon, run):
    return view(daemon, f"runs/{run['runId']}/activity", path="/Move")["attempts"][-1]


def page_of(daemon, run, **query):
    ordinal = attempt_of(daemon, run)["ordinal"]
    return view(daemon, f"runs/{run['runId']}/rows", ordinal=ordinal, sink=0, **query)


def first_column(daemon, run, **query):
    """From every page in turn."""
    values, start = [], 0
    while start is not None:
        page = page_of(daemon, run, **query, **{"from": start})
        values += [int(row[0]) for row in page["rows"]]
        start = page["next"]
    return values


def put_numbers(lake, name, values):
    lake.put(name, "n\n" + "".join(f"{value}\n" for value in values))


@pytest.mark.parametrize("kind", ["tsql", "postgres"])
def test_a_table_shows_the_rows_that_hold_the_runs_id(factory, request, kind):
    lake = open_lake(factory)
    target = request.getfixturevalue("database").conninfo if kind == "postgres" else "data/shop.db"
    services = {"lake": {"folder": "data/lake"}, "db": {kind: target}}
    factory.write("weir.yaml", {"linkedServices": services})
    factory.cli("sql", "db", "-c", "CREATE TABLE loaded (n int, load_id varchar(36))")
    table = table_dataset("loaded")
    del table["typeProperties"]["schema"]
    source = from_csv(source={"additionalColumns": additional(run=expression("@pipeline().RunId"))})
    translator = tabular(("n", "n"), ("run", "load_id"))

    runs = []
    for values in (range(120), range(500, 503)):
        put_numbers(lake, "a.csv", values)
        sink = table, {"type": "AzureSqlSink"}
        runs.append(run_copy(factory, source, sink, translator=translator))

    with serve(factory) as daemon:
        assert sorted(first_column(daemon, runs[0])) == list(range(120))
        assert sorted(first_column(daemon, runs[1])) == [500, 501, 502]


def test_each_file_that_was_written_to_azure_storage_is_shown(factory, account):
    open_lake(factory)
    factory.write("weir.yaml", {"linkedServices": {"lake": {"azure": account.connection_string}}})
    account.put("raw/in/a.csv", b"n\n" + b"".join(b"%d\n" % n for n in range(130)))
    account.put("raw/out/older.csv", b"n\n999\n")
    sink = to_csv(None, writing={"maxRowsPerFile": 100, "fileNamePrefix": "part"})
    run = run_copy(factory, from_csv(), sink)

    with serve(factory) as daemon:
        assert len(page_of(daemon, run)["files"]) == 2
        assert first_column(daemon, run, file=0) == list(range(100))
        assert first_column(daemon, run, file=1) == list(range(100, 130))


def test_an_activity_that_a_rerun_took_over_is_previewed(factory):
    put_numbers(open_lake(factory), "a.csv", range(3))
    source, sink = from_csv(), to_parquet()
    factory.define("dataset", "Source", source[0])
    factory.define("dataset", "Sink", sink[0])
    define(factory, *chain(copy("Move", "Source", source[1], "Sink", sink[1]), fail("Break")))
    factory.run("Main", status=1)
    factory.json("rerun", "last", status=1)
    rerun = factory.json("rerun", "last", status=1)
    assert only(rerun, "Move")["reusedFromRunId"]

    with serve(factory) as daemon:
        assert first_column(daemon, rerun) == [0, 1, 2]


def test_a_table_and_a_procedure_are_shown_as_sql(factory):
    open_lake(factory)
    factory.cli("sql", "db", "-c", "CREATE TABLE dbo.Orders (n int)")
    factory.cli("sql", "db", "-c", "CREATE PROC dbo.Find @who varchar(9) AS SELECT @who AS who")
    procedure = from_sql(
        sqlReaderStoredProcedureName="dbo.Find",
        storedProcedureParameters={"who": {"type": "String", "value": "O'Hara"}},
    )
    runs = [
        run_copy(factory, end, to_csv()) for end in (from_sql(), procedure, from_sql(numbers(1)))
    ]

    with serve(factory) as daemon:
        assert [attempt_of(daemon, run)["sourceSql"] for run in runs] == [
            "SELECT * FROM dbo.Orders",
            "EXEC dbo.Find @who = 'O''Hara'",
            None,
        ]
