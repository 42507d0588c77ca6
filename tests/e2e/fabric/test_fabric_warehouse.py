"""Warehouses and SQL databases, built from their own projects."""

import pytest
from fabric_items import copy, from_shop, into, lake_table, on_warehouse, script
from harness import only
from validating import of_severity

PROJECT = {
    "House.sqlproj": '<Project><Sdk Name="Microsoft.Build.Sql" /></Project>',
    "a/Views/Names.sql": "CREATE VIEW a.Names AS SELECT name FROM a.People",
    "a/Tables/People.sql": """CREATE TABLE a.People ([id] int NOT NULL, [name] varchar(4) NULL);
GO
ALTER TABLE a.People ADD CONSTRAINT k primary key NONCLUSTERED ([id]);""",
    "a/Tables/Long.sql": "CREATE TABLE a.Long (body varchar(-1))",
    "a/StoredProcedures/Old.sql": "CREATE PROCEDURE a.Old AS SET ROWCOUNT 10",
    "a/a.sql": "CREATE SCHEMA a",
}


@pytest.fixture(autouse=True)
def house(space):
    space.item("Warehouse", "House", PROJECT)


def warehouse_table(table):
    settings = {"schema": "a", "table": table}
    return {"type": "DataWarehouseTable", "typeProperties": settings, **on_warehouse()}


def test_it_minds_case_counts_bytes_and_enforces_no_key(space):
    space.rows("House", "INSERT a.People VALUES (1, 'ada'), (1, 'ADA'), (2, '😀')")
    assert space.tuples("House", "SELECT * FROM a.Names WHERE name <> 'ada'") == [("ADA",), ("😀",)]
    too_long = space.cli("sql", "House", "-c", "INSERT a.People VALUES (3, 'ééé')", status=1)
    assert "truncated" in too_long.stderr


def test_text_is_not_cut_where_it_meets_text_of_as_many_letters(space):
    sql = "SELECT IIF(1 = 0, 'abc', 'éé'), LEFT('ééé', 2)"
    sql += " UNION ALL SELECT CAST('éé' AS varchar(3)), 'abc'"
    named = f"SELECT * FROM ({sql}) t (a, b)"
    assert space.tuples("House", named) == [("é", "abc"), ("éé", "éé")]


def test_a_sql_database_is_azure_sql(space):
    space.item(
        "SQLDatabase", "Meta", {"dbo/T.sql": "CREATE TABLE T (name nvarchar(9) PRIMARY KEY)"}
    )
    refused = space.cli("sql", "Meta", "-c", "INSERT T VALUES ('a'), ('A')", status=1)
    assert "duplicate key" in refused.stderr


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("CREATE TABLE t (a int, b [nvarchar](9))", "nvarchar for the column 'b'"),
        ("CREATE TABLE t (a decimal(5, 2), b datetime2)", "seven digits"),
        ("ALTER TABLE a.People ADD seen datetime", "datetime"),
        ("CREATE TABLE t (a int PRIMARY KEY)", "enforced"),
        ("CREATE TABLE t (a int DEFAULT 1)", "default"),
        ("CREATE INDEX i ON a.People (id)", "indexes"),
        ("SET ROWCOUNT 1", "ROWCOUNT"),
    ],
)
def test_what_fabric_refuses_is_refused_by_validate_and_by_a_run(space, sql, words):
    assert words in space.perform(script(sql, on_warehouse()), status=1)["message"]
    assert words in of_severity(space.json("validate", status=1), "error")[0]["message"]


def test_those_types_are_free_outside_tables(space):
    sql = """DECLARE @a nvarchar(9) = 'CREATE INDEX'; CREATE TABLE t (a varchar(9), b time(6));
    INSERT t (a) SELECT CAST(@a AS nvarchar(6)); SELECT a FROM t"""
    assert space.tuples("House", sql) == [("CREATE",)]


def test_a_table_that_a_copy_makes_has_a_warehouses_types(space):
    source = from_shop("SELECT N'é😀' AS a, CAST('2030-01-02' AS datetime) AS b, $1.5 AS c")
    space.perform(copy(source, into(warehouse_table("Made"), tableOption="autoCreate")))
    columns = (
        "SELECT COLUMN_NAME, DATA_TYPE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'Made'"
    )
    assert space.tuples("House", columns) == [
        ("a", "varchar"),
        ("b", "datetime2"),
        ("c", "decimal"),
    ]
    assert space.tuples("House", "SELECT a FROM a.Made") == [("é😀",)]


def test_it_reads_other_items_and_changes_no_lakehouse(space):
    space.item("Warehouse", "Other", {"T.sql": "CREATE TABLE T AS SELECT 5 AS id"})
    load = "INSERT a.People SELECT o.id, l.name FROM Lake.dbo.t l, Other.dbo.T o;"
    load += " SELECT * FROM a.People"
    run = space.perform(
        copy(from_shop("SELECT 'ada' AS name"), into(lake_table("t"))),
        script(load, on_warehouse(), after="Move"),
    )
    assert only(run, "Sql")["output"]["resultSets"][0]["rows"] == [{"id": 5, "name": "ada"}]

    space.cli("sql", "House", "-c", "DELETE Lake.dbo.t", status=1)
    assert space.tuples("Lake", "SELECT * FROM t") == [("ada",)]


def test_a_view_may_read_a_table_that_the_lakehouse_has_yet_to_get(space):
    space.write(
        "House.Warehouse/a/Views/Late.sql", "CREATE VIEW a.Late AS SELECT name FROM Lake.dbo.t"
    )
    space.write("House.Warehouse/a/Views/Later.sql", "CREATE VIEW a.Later AS SELECT * FROM a.Late")
    assert space.tuples("House", "SELECT * FROM a.People") == []

    space.perform(copy(from_shop("SELECT 'ada' AS name"), into(lake_table("t"))))
    assert space.tuples("House", "SELECT * FROM a.Later") == [("ada",)]


def test_warehouses_may_have_views_of_each_other(space):
    space.write(
        "House.Warehouse/a/Views/Far.sql", "CREATE VIEW a.Far AS SELECT id FROM Other.dbo.T"
    )
    files = {
        "T.sql": "CREATE TABLE T (id int)",
        "V.sql": "CREATE VIEW V AS SELECT id FROM House.a.People",
    }
    space.item("Warehouse", "Other", files)
    assert (
        space.tuples("House", "SELECT * FROM a.Far")
        == space.tuples("Other", "SELECT * FROM V")
        == []
    )
