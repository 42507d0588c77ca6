"""A table feature is honoured, or refused by name with the table unchanged."""

import json

import deltalake
import pyarrow as pa
import pytest
from adf import OneOf
from delta_tables import Table, canonical, numbered, rows


@pytest.fixture
def table(factory):
    return Table(factory)


ROWS = rows((1, "a"))


def list_feature(table, name, for_readers):
    protocol = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": [name]}
    if for_readers:
        protocol |= {"minReaderVersion": 3, "readerFeatures": [name]}
    table.add_commit({"protocol": protocol})


def annotate_column(table, metadata, writer_version):
    (definition,) = table.actions(0, "metaData")
    schema = json.loads(definition["schemaString"])
    schema["fields"][0]["metadata"] = metadata
    table.add_commit(
        {"protocol": {"minReaderVersion": 1, "minWriterVersion": writer_version}},
        {"metaData": definition | {"schemaString": json.dumps(schema)}},
    )


def is_read_only(table, feature):
    assert canonical(table.by_weir()) == canonical(ROWS)
    assert feature in table.refusal(table.write, ROWS)
    assert feature in table.refusal(table.write, ROWS, "overwrite: true")


@pytest.mark.parametrize("feature", ["catalogManaged", "somethingNew"])
def test_a_feature_that_readers_need(table, feature):
    table.seed(ROWS)
    list_feature(table, feature, for_readers=True)
    assert feature in table.read_error()
    assert feature in table.refusal(table.write, ROWS)


@pytest.mark.parametrize("feature", ["icebergCompatV2", "somethingNew"])
def test_a_feature_that_only_writers_need(table, feature):
    table.seed(ROWS)
    list_feature(table, feature, for_readers=False)
    is_read_only(table, feature)


def test_check_constraints(table):
    table.seed(ROWS)
    table.open().alter.add_constraint({"positive": "id > 0"})
    is_read_only(table, "checkConstraints")


@pytest.mark.parametrize(
    "feature, metadata, version",
    [
        ("invariants", {"delta.invariants": '{"expression": {"expression": "id > 0"}}'}, 2),
        ("generatedColumns", {"delta.generationExpression": "length(v)"}, 4),
        ("identityColumns", {"delta.identity.start": 1, "delta.identity.step": 1}, 6),
    ],
)
def test_a_rule_on_a_column(table, feature, metadata, version):
    table.seed(ROWS)
    annotate_column(table, metadata, version)
    is_read_only(table, feature)


def test_a_high_version_whose_features_are_not_in_use(table):
    table.seed(ROWS)
    annotate_column(table, {"comment": "The key"}, 4)
    table.merge(pa.table({"id": [1], "n": [2]}), "mergeSchema: true")
    assert table.open().protocol().min_writer_version == 4
    assert table.open().schema().fields[0].metadata == {"comment": "The key"}


def test_append_only(table):
    table.seed(ROWS, configuration={"delta.appendOnly": "true"})
    assert "append-only" in table.refusal(table.merge, ROWS)
    assert "append-only" in table.refusal(table.merge, ROWS, ops="delete")
    assert "append-only" in table.refusal(table.write, ROWS, "deltaTruncate: true")
    assert "append-only" in table.refusal(table.write, ROWS, "overwrite: true")
    table.write(rows((2, "b")))
    table.merge(rows((3, "c")))
    table.holds(rows((1, "a"), (2, "b"), (3, "c")))


def test_not_null(table):
    schema = pa.schema([("id", pa.int64()), pa.field("v", pa.string(), nullable=False)])
    table.seed(ROWS.cast(schema))
    assert "NULL in 'v'" in table.refusal(table.write, rows((2, None)))
    assert "NULL in 'v'" in table.refusal(table.write, pa.table({"id": [2]}))
    assert "NULL in 'v'" in table.refusal(table.merge, rows((1, None)))
    table.merge(rows((1, None), (2, "b")), ops="delete upsert")
    table.holds(rows((2, "b")))


def test_not_null_in_a_partition_column_forbids_empty_text(table):
    schema = pa.schema([("id", pa.int64()), pa.field("v", pa.string(), nullable=False)])
    table.seed(ROWS.cast(schema), partition_by=["v"])
    assert "NULL in 'v'" in table.refusal(table.write, rows((2, "")))


@pytest.mark.parametrize(
    "kind, value",
    [
        (pa.struct([pa.field("a", pa.int64(), nullable=False), ("b", pa.int64())]), {"b": 1}),
        (pa.list_(pa.field("element", pa.int64(), nullable=False)), [1, None]),
    ],
    ids=["struct", "array"],
)
def test_not_null_inside_a_column(table, kind, value):
    deltalake.DeltaTable.create(table.path, pa.schema({"id": pa.int64(), "s": kind}))
    assert "NULL" in table.refusal(table.write, numbered(s=[value]))


@pytest.mark.parametrize("name", ["file_index", "file_row_number"])
def test_a_column_that_could_not_be_read_back_is_not_written(table, name):
    table.write(ROWS)
    table.define(
        "Rename",
        "source(output(id as long), format: 'parquet', fileSystem: 'Write') ~> src",
        f"src derive({name} = id) ~> named",
        "named sink(format: 'delta', fileSystem: 'delta', folderPath: 't',"
        " mergeSchema: true) ~> out",
    )
    table.factory.run("Rename", status=OneOf(0, 1))
    assert len(table.by_weir()) == len(table.by_deltalake())
