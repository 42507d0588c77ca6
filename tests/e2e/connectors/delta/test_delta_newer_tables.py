"""Tables as Databricks and Fabric make them, exchanged with deltalake."""

import json
import struct
import uuid
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from delta_tables import Table, canonical, rows

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
FOUR = rows((1, "a"), (2, "b"), (3, "c"), (4, "d"))


@pytest.fixture
def table(factory):
    return Table(factory)


def z85(data):
    words = struct.unpack(f">{(len(data) + 3) // 4}I", data + bytes(-len(data) % 4))
    return "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def vector(table, places, inline):
    """The rows' places, all below 65,536, as a deletion vector."""
    count = len(places)
    data = struct.pack(f"<IQIIIHHI{count}H", 1681511377, 1, 0, 12346, 1, 0, count - 1, 16, *places)
    described = {"sizeInBytes": len(data), "cardinality": count}
    if inline:
        return described | {"storageType": "i", "pathOrInlineDv": z85(data)}
    name = uuid.uuid4()
    framed = struct.pack(">BI", 1, len(data)) + data + struct.pack(">I", zlib.crc32(data))
    table.factory.write(table.path / "ab" / f"deletion_vector_{name}.bin", framed)
    return described | {"storageType": "u", "pathOrInlineDv": "ab" + z85(name.bytes), "offset": 1}


def delete(table, file, places, inline=False):
    again = file | {"deletionVector": vector(table, places, inline)}
    table.add_commit({"add": again}, {"remove": file | {"deletionTimestamp": 1}})
    return again


def seed_with_vectors(table, **settings):
    table.seed(FOUR, configuration={"delta.enableDeletionVectors": "true", **settings})
    return table.actions(0, "add")[0]


def turn_on(table, readers=(), writers=(), **settings):
    (definition,) = table.actions(0, "metaData")
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": readers}
    table.add_commit(
        {"protocol": protocol | {"writerFeatures": [*readers, *writers]}},
        {"metaData": definition | {"configuration": settings}},
    )


def forget_commits(table):
    for file in sorted(table.log.glob("*.json"))[:-1]:
        file.unlink()


@pytest.mark.parametrize("inline", [True, False])
def test_deleted_rows_stay_deleted(table, inline):
    file = delete(table, seed_with_vectors(table), [0], inline)
    delete(table, file, [0, 2], inline)
    table.holds(rows((2, "b"), (4, "d")))
    assert table.by_weir("versionAsOf: 1")["id"].to_pylist() == [2, 3, 4]

    table.merge(rows((1, "back"), (2, "new")))
    table.holds(rows((1, "back"), (2, "new"), (4, "d")))


def test_a_checkpoint_keeps_the_vectors(table):
    delete(table, seed_with_vectors(table, **{"delta.checkpointInterval": "2"}), [1, 2])
    table.write(rows((5, "e")), "vacuum: 1")
    forget_commits(table)
    table.holds(rows((1, "a"), (4, "d"), (5, "e")))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-6], lambda data: data[:-6] + b"\3" + data[-5:]]
)
def test_a_damaged_vector_brings_no_row_back(table, damage):
    delete(table, seed_with_vectors(table), [0])
    (file,) = table.path.rglob("*.bin")
    file.write_bytes(damage(file.read_bytes()))
    assert "deletion vector" in table.read_error()


def field(number, name, kind):
    notes = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
    return {"name": name, "type": kind, "nullable": True, "metadata": notes}


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns_are_written_under_their_stored_names(table, mode):
    item = {"type": "struct", "fields": [field(4, "unit price", "long")]}
    items = {"type": "array", "elementType": item, "containsNull": True}
    fields = [field(1, "id", "long"), field(2, "the region", "string"), field(3, "items", items)]
    definition = {
        "id": str(uuid.uuid4()),
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": ["the region"],
        "configuration": {"delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "4"},
    }
    first = [{"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}, {"metaData": definition}]
    table.factory.write(table.commit(0), "\n".join(map(json.dumps, first)))

    old = [{"id": n, "the region": "north", "items": [{"unit price": n}, None]} for n in (1, 2)]
    table.write(pa.Table.from_pylist(old))
    table.merge(pa.table({"id": [2], "a note": ["x"]}), "mergeSchema: true")

    wanted = pa.Table.from_pylist([old[0] | {"a note": None}, old[1] | {"a note": "x"}])
    assert canonical(table.by_weir()) == canonical(wanted)
    if mode == "name":  # deltalake reads no table that is mapped by id.
        assert canonical(table.by_deltalake()) == canonical(wanted)
    (file,) = table.actions(1, "add")
    assert file["partitionValues"] == {"col-2": "north"}
    stored = pq.read_schema(table.path / file["path"])
    assert [(f.name, f.metadata[b"PARQUET:field_id"]) for f in stored] == [
        ("col-1", b"1"),
        ("col-3", b"3"),
    ]
    assert table.open().metadata().configuration["delta.columnMapping.maxColumnId"] == "5"


def test_a_checkpoint_of_version_2_is_read_with_its_sidecar_and_written(table):
    table.seed(FOUR)
    turn_on(table, ["v2Checkpoint"], **{"delta.checkpointInterval": "2"})
    (file,) = table.actions(0, "add")
    kind = pa.struct(
        {
            "path": pa.string(),
            "size": pa.int64(),
            "modificationTime": pa.int64(),
            "dataChange": pa.bool_(),
            "partitionValues": pa.map_(pa.string(), pa.string()),
        }
    )
    (table.log / "_sidecars").mkdir()
    pq.write_table(pa.table({"add": pa.array([file], kind)}), table.log / "_sidecars" / "a.parquet")
    rest = [{"checkpointMetadata": {"version": 1}}, {"sidecar": {"path": "a.parquet"}}]
    text = table.commit(1).read_text() + "\n".join(map(json.dumps, rest))
    (table.log / f"{1:020}.checkpoint.{uuid.uuid4()}.json").write_text(text)
    table.commit(0).unlink()
    assert canonical(table.by_weir()) == canonical(FOUR)

    table.write(rows((5, "e")))
    forget_commits(table)
    written = pq.read_table(table.log / f"{2:020}.checkpoint.parquet")
    assert {"version": 2} in written["checkpointMetadata"].to_pylist()
    assert sorted(table.by_weir()["id"].to_pylist()) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("partitions", [[], ["v"]])
def test_the_change_feed_has_what_a_merge_did(table, partitions):
    table.seed(FOUR, partition_by=partitions, configuration={"delta.enableChangeDataFeed": "true"})
    table.merge(rows((1, "x"), (2, None), (5, "e")), ops="update delete upsert")
    table.write(rows((6, "f")))

    feed = pa.table(table.open().load_cdf(starting_version=1).read_all()).to_pylist()
    assert sorted((c["_commit_version"], c["id"], c["_change_type"], c["v"]) for c in feed) == [
        (1, 1, "update_postimage", "x"),
        (1, 1, "update_preimage", "a"),
        (1, 2, "delete", "b"),
        (1, 5, "insert", "e"),
        (2, 6, "insert", "f"),
    ]
    table.holds(rows((1, "x"), (3, "c"), (4, "d"), (5, "e"), (6, "f")))


def test_rows_are_numbered_and_commits_timed_where_the_table_asks(table):
    table.seed(rows())
    features = ["rowTracking", "domainMetadata", "inCommitTimestamp"]
    settings = {"delta.enableInCommitTimestamps": "true", "delta.checkpointInterval": "2"}
    turn_on(table, writers=features, **settings)
    table.write(FOUR, now="2030-01-02T00:00:00Z")
    forget_commits(table)
    table.write(rows((5, "e")), now="2030-01-01T00:00:00Z")

    (file,) = table.actions(3, "add")
    assert (file["baseRowId"], file["defaultRowCommitVersion"]) == (4, 3)
    earlier, later = (table.actions(v, "commitInfo")[0]["inCommitTimestamp"] for v in (2, 3))
    assert later == earlier + 1
    table.holds(pa.concat_tables([FOUR, rows((5, "e"))]))


def redefine(table, feature, change):
    """Turns a reader feature on, and gives the schema's fields to `change`."""
    (definition,) = table.actions(0, "metaData")
    schema = json.loads(definition["schemaString"])
    change(schema["fields"])
    features = {"readerFeatures": [feature], "writerFeatures": [feature]}
    table.add_commit(
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"metaData": definition | {"schemaString": json.dumps(schema)}},
    )


def test_files_from_before_a_type_was_widened_read_as_the_wider_type(table):
    table.seed(pa.table({"id": pa.array([7], pa.int32())}))
    redefine(table, "typeWidening", lambda fields: fields[0].update(type="long"))
    table.write(pa.table({"id": [2**40]}))
    assert sorted(table.by_weir()["id"].to_pylist()) == [7, 2**40]


def test_a_variant_column_is_refused_by_name(table):
    table.seed(FOUR)
    redefine(table, "variantType", lambda fields: fields[1].update(type="variant"))
    assert "variant" in table.factory.cli("peek", table.path, status=1).stderr
