"""A lakehouse's files, tables, shortcuts and SQL endpoint."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from adf import activity, expression
from deltalake import DeltaTable, write_deltalake
from fabric_items import (
    ZERO,
    copy,
    from_shop,
    id_of,
    into,
    lake_csv,
    lake_table,
    lookup,
)
from harness import only


def load(space, rows, status=0, table="t", columns="id, name", **sink):
    query = f"SELECT * FROM (VALUES {rows}) v ({columns})"
    return space.perform(copy(from_shop(query), into(lake_table(table), **sink)), status=status)


def read(space, dataset, **source):
    rows = only(space.perform(lookup(dataset, **source)), "Read")["output"]["value"]
    return [tuple(row.values()) for row in rows]


def test_each_table_action(space):
    load(space, "(1, 'a'), (2, 'b')")
    load(space, "(3, 'c')", tableActionOption="Append")
    load(space, "(2, 'B'), (4, 'd')", tableActionOption="Upsert", upsertSettings={"keys": ["ID"]})
    assert space.table("t") == [(1, "a"), (2, "B"), (3, "c"), (4, "d")]

    load(space, "(1.5)", columns="other", tableActionOption="OverwriteSchema")
    assert space.table("t") == [(Decimal("1.5"),)]
    assert read(space, lake_table("t"), versionAsOf=0) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize(
    ("rows", "settings", "words"),
    [
        ("('x', 'b')", {}, "'id'"),
        ("(2, 'b', 3)", {"columns": "id, name, more"}, "more"),
        (
            "(1, 'b'), (1, 'c')",
            {"tableActionOption": "Upsert", "upsertSettings": {"keys": ["id"]}},
            "2 source rows",
        ),
        ("(2, CAST('10:00' AS time))", {"tableActionOption": "Overwrite"}, "TimeSpan"),
        (
            "(2, CAST('2030-01-01 00:00:00.1234567' AS datetime2))",
            {"tableActionOption": "Overwrite"},
            "seventh digit",
        ),
    ],
)
def test_rows_that_do_not_suit_leave_the_table_alone(space, rows, settings, words):
    load(space, "(1, 'a')")
    assert words in load(space, rows, status=1, **settings)["message"]
    assert space.table("t") == [(1, "a")]


def test_types_are_deltas_own(space):
    row = (
        "(CAST(1 AS bit), CAST(2 AS smallint), CAST(3 AS bigint), 4.50, CAST('2030-01-02' AS date),"
        " CAST('2030-01-02 03:04:05.123456' AS datetime2(6)), N'é😀', 0x01)"
    )
    load(space, row, columns="a, b, c, d, e, f, g, h")
    schema = json.loads(DeltaTable(space.place("Tables/t")).schema().to_json())
    kinds = "boolean short long decimal(3,2) date timestamp string binary"
    assert [field["type"] for field in schema["fields"]] == kinds.split()
    moment = datetime(2030, 1, 2, 3, 4, 5, 123456, UTC)
    assert space.table("t") == [
        (True, 2, 3, Decimal("4.5"), date(2030, 1, 2), moment, "é😀", b"\1")
    ]


def test_a_mapping_types_text_and_a_name_may_have_a_space(space):
    space.put("Files/in/a.csv", "Order Id,Day\n7,2030-01-02\n")
    mappings = [
        {"source": {"name": name}, "sink": {"name": name, "physicalType": kind}}
        for name, kind in (("Order Id", "long"), ("Day", "date"))
    ]
    sink = into(lake_table("t"), partitionOption="PartitionByKey", partitionNameList=["Day"])
    step = copy(into(lake_csv("in", "a.csv")), sink, translator={"mappings": mappings})
    space.perform(step)
    space.perform(step)

    assert read(space, lake_table("t")) == [(7, "2030-01-02T00:00:00Z")] * 2
    about = DeltaTable(space.place("Tables/t")).metadata()
    assert about.configuration["delta.columnMapping.mode"] == "name"
    assert about.partition_columns == ["Day"]


def test_a_table_is_copied_out_to_a_name_that_an_activity_gave(space):
    write_deltalake(space.place("Tables/low"), pa.table({"id": [1], "tags": [["a", None]]}))
    name = expression("@{activity('Read').output.count}.csv")
    out = copy(into(lake_table("LOW")), into(lake_csv("out", name)), after="Read")
    space.perform(lookup(lake_table("low")), out)
    assert space.place("Files/out/1.csv").read_text().split() == ["id,tags", r'1,"[\"a\",null]"']


def test_with_schemas_a_table_lies_one_level_down(space):
    space.lakehouse("Lake", defaultSchema="dbo")
    load(space, "(1, 'a')")
    space.perform(copy(into(lake_table("t")), into(lake_table("u", schema="sales"))))
    assert space.table("dbo/t") == space.table("sales/u") == [(1, "a")]
    assert space.tuples("Lake", "SELECT t.id, u.name FROM t, sales.u") == [(1, "a")]


def test_the_sql_endpoint_follows_the_tables(space):
    load(space, "(1, 'a'), (2, 'A')")
    assert read(space, lake_table(None), sqlReaderQuery="SELECT id FROM t WHERE name = 'a'") == [
        (1,)
    ]

    space.rows("Lake", "CREATE VIEW counted AS SELECT COUNT(*) AS n FROM t")
    load(space, "(3, 'c')")
    assert space.tuples("Lake", "SELECT n FROM counted") == [(3,)]

    space.place("Tables/t").rename(space.place("Tables/moved"))
    assert space.tuples("Lake", "SELECT name FROM sys.tables") == [("moved",)]


@pytest.mark.parametrize(
    "sql", ["DELETE t", "CREATE TABLE x (a int)", "EXEC('UPDATE t SET id = 2')"]
)
def test_the_sql_endpoint_is_read_only(space, sql):
    load(space, "(1, 'a')")
    assert "cannot make or change" in space.cli("sql", "Lake", "-c", sql, status=1).stderr
    assert space.tuples("Lake", "SELECT * FROM t") == [(1, "a")]


def test_a_table_that_cannot_be_read_is_not_served_stale(space):
    load(space, "(1, 'a')")
    assert space.tuples("Lake", "SELECT id FROM t") == [(1,)]
    space.put(f"Tables/t/_delta_log/{1:020}.json", "{")
    assert "lacks Tables/t" in space.cli("sql", "Lake", "-c", "SELECT id FROM t", status=1).stderr


def test_shortcuts_are_listed_read_and_queried(space):
    def shortcut(folder, name, path):
        target = {"itemId": id_of("Lake"), "workspaceId": ZERO, "path": path}
        return {"name": name, "path": folder, "target": {"type": "OneLake", "oneLake": target}}

    links = [shortcut("/Tables", "linked", "Tables/t"), shortcut("/Files/deep", "more", "Files/in")]
    space.lakehouse("Other", shortcuts=links)
    space.put("Files/in/a.csv", "id\n5\n")
    load(space, "(1, 'a')")

    assert read(space, lake_table("linked", "Other")) == [(1, "a")]
    assert read(space, lake_csv("", lakehouse="Other"), storeSettings={"recursive": True}) == [
        ("5",)
    ]
    assert space.tuples("Other", "SELECT id FROM linked") == [(1,)]


def test_get_metadata_knows_a_table(space):
    ask = activity("Ask", "GetMetadata", datasetSettings=lake_table("t"), fieldList=["exists"])
    assert only(space.perform(ask), "Ask")["output"]["exists"] is False
    load(space, "(1, 'a')")
    assert only(space.perform(ask), "Ask")["output"]["exists"] is True


def test_try_makes_up_tables_and_the_endpoints_rows(space):
    query = lookup(lake_table(None), "Query", sqlReaderQuery="SELECT Region FROM dbo.Places")
    space.pipeline("Main", [copy(into(lake_table("a")), into(lake_table("b"))), query])
    (tried,) = space.json("try")["pipelines"]
    assert tried["status"] == "Succeeded"
    assert only(tried["runs"][0], "Move")["output"]["rowsCopied"] > 0
