"""Three-part names that lead to another bound database, and ## tables."""

import pytest
from adf import define, script
from sql_activities import non_query


@pytest.fixture
def pair(factory):
    bindings = {}
    for service, name in (("db", "Shop"), ("other", "Ledger")):
        properties = {"type": "AzureSqlMI", "typeProperties": {"database": name}}
        factory.define("linkedService", service, properties)
        bindings[service] = {"tsql": f"{service}.db", "init": [f"{service}.sql"]}
    factory.write("db.sql", "CREATE TABLE t (n int); INSERT t VALUES (1), (2)")
    factory.write(
        "other.sql",
        """CREATE TABLE t (n int PRIMARY KEY); INSERT t VALUES (7)
        GO
        CREATE VIEW total AS SELECT SUM(n) AS n FROM t
        GO
        CREATE PROCEDURE add_one @n int AS INSERT t VALUES (@n)""",
    )
    factory.write("weir.yaml", {"linkedServices": bindings})
    return factory


def numbers(pair, service, query="SELECT n FROM t ORDER BY n"):
    return [row["n"] for row in pair.rows(service, query)]


def test_the_other_database_is_built_when_first_named(pair):
    assert numbers(pair, "db", "SELECT n FROM Ledger.dbo.t") == [7]


def test_a_module_reads_its_own_databases_tables(pair):
    assert numbers(pair, "db", "EXEC Ledger..add_one 3; SELECT n FROM Ledger.dbo.total") == [10]
    assert numbers(pair, "db") == [1, 2]


def test_use_switches(pair):
    assert numbers(pair, "db", "USE Ledger; SELECT n FROM t") == [7]


@pytest.mark.parametrize(
    ("end", "here", "there"), [("COMMIT", [], [1, 2, 7]), ("ROLLBACK", [1, 2], [7])]
)
def test_a_transaction_spans_both(pair, end, here, there):
    pair.rows("db", f"BEGIN TRAN; INSERT Ledger.dbo.t SELECT n FROM t; DELETE t; {end}")
    assert (numbers(pair, "db"), numbers(pair, "other")) == (here, there)


def test_the_other_databases_keys_hold(pair):
    failed = pair.json("sql", "db", "-c", "INSERT Ledger.dbo.t VALUES (8), (7)", status=1)
    assert str(failed["error"]["code"]) == "2627"
    assert numbers(pair, "other") == [7]


def test_a_database_that_is_not_bound_is_refused_by_name(pair):
    error = pair.json("sql", "db", "-c", "SELECT * FROM Archive.dbo.t", status=1)["error"]
    assert error["code"] == "Unsupported" and "Archive" in error["message"]


def test_a_global_table_ends_with_the_session_that_made_it(pair):
    fill = "SELECT n INTO ##shared FROM t; EXEC ('INSERT t SELECT n + 2 FROM ##shared')"
    define(pair, script("Fill", non_query(fill)))

    pair.run("Main")
    assert numbers(pair, "db") == [1, 2, 3, 4]
    assert numbers(pair, "db", "SELECT OBJECT_ID('tempdb..##shared') AS n") == [None]
