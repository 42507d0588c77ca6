"""Avro and ORC, exchanged with fastavro and pyarrow, in a Copy and in a flow."""

import io
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pyarrow as pa
import pytest
from copying import from_file, from_sql, to_file, to_table
from flows import file_sink, file_source, open_flows
from pyarrow import orc

NESTED = [
    {"id": 1, "tags": ["a", None], "place": {"town": "Ely", "zip": None}, "cost": Decimal("-1.25")},
    {"id": None, "tags": None, "place": None, "cost": None},
]


@pytest.fixture
def lake(factory):
    return open_flows(factory)


def avro_bytes(fields, records, codec="null"):
    schema = {
        "type": "record",
        "name": "row",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }
    buffer = io.BytesIO()
    fastavro.writer(buffer, schema, records, codec)
    return buffer.getvalue()


def orc_bytes(table):
    buffer = io.BytesIO()
    orc.write_table(table, buffer, compression="zlib")
    return buffer.getvalue()


def records_in(file, columns=None):
    if file.suffix == ".orc":
        return orc.read_table(file, columns).to_pylist()
    with file.open("rb") as opened:
        return list(fastavro.reader(opened))


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "xz"])
def test_avros_types_are_read(lake, codec):
    key = uuid.UUID(int=7)
    fields = {
        "at": {"type": "long", "logicalType": "timestamp-micros"},
        "day": {"type": "int", "logicalType": "date"},
        "cost": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2},
        "key": {"type": "string", "logicalType": "uuid"},
        "kind": {"type": "enum", "name": "kind", "symbols": ["new", "old"]},
        # As Event Hubs Capture writes them.
        "notes": {"type": "map", "values": ["long", "string", "null"]},
        "body": ["null", "bytes"],
    }
    at = datetime(9999, 12, 31, 1, 2, 3, 4, UTC)
    values = [at, date(1, 1, 1), Decimal("-1.25"), key, "old", {"a": 1, "b": "x", "c": None}, b"hi"]
    lake.put("a.avro", avro_bytes(fields, [dict(zip(fields, values, strict=True))], codec))

    (row,) = lake.read(from_file("Avro", "a.avro"))
    assert row["at"].startswith("9999-12-31T01:02:03.000004")
    assert row["day"].startswith("0001-01-01")
    notes = {"a": "1", "b": "x", "c": None}
    assert list(row.values())[2:] == [-1.25, str(key), "old", notes, "aGk="]
    wanted = (*values[:3], str(key), "old", list(notes.items()), b"hi")
    assert lake.rows(file_source("avro")) == [wanted]


@pytest.mark.parametrize("kind", ["avro", "orc"])
def test_a_flow_keeps_nested_values(lake, kind):
    lake.put("a.orc", orc_bytes(pa.Table.from_pylist([*NESTED, NESTED[0] | {"place": {"zip": 7}}])))
    lake.run(file_source("orc"), "src filter(isNull(byName('x'))) ~> f", file_sink("f", kind))
    (file,) = lake.out.glob(f"*.{kind}")
    assert records_in(file)[:2] == NESTED


@pytest.mark.parametrize(
    ("kind", "codec"),
    [("Avro", {"avroCompressionCodec": "deflate"}), ("Orc", {"orcCompressionCodec": "snappy"})],
)
@pytest.mark.parametrize(
    "moment", ["2030-01-02 03:04:05.1234567", "9999-12-31 23:59:59.999999", "0001-01-01"]
)
def test_a_table_comes_back_as_it_went(lake, kind, codec, moment):
    lake.sql(
        "CREATE TABLE Orders (a bit, b smallint, c bigint, d real, e float, f decimal(38, 10),"
        " g datetime2, h date, i datetimeoffset, j time, k nvarchar(9), l varbinary(4));"
        f"INSERT Orders VALUES (1, -2, 9007199254740993, 0.1, 1e300, -0.0000000001, '{moment}',"
        " '9999-12-31', '2030-01-02 03:04 +05:30', '01:02:03.4', N'Zoë', 0x00FF);"
        "INSERT Orders (a) VALUES (NULL); SELECT * INTO Back FROM Orders WHERE 1 = 0"
    )
    lake.copy(from_sql(), to_file(kind, f"a.{kind.lower()}", **codec))
    (file,) = lake.out.iterdir()
    assert [row["k"] for row in records_in(file, ["k"])] == ["Zoë", None]

    lake.copy(from_file(kind, file.name, folder="out"), to_table("Back"))
    assert lake.sql("SELECT * FROM Back") == lake.sql("SELECT * FROM Orders")


@pytest.mark.parametrize("kind", ["Avro", "Orc"])
def test_no_rows_make_a_file_with_columns(lake, kind):
    lake.copy(from_sql("SELECT 1 AS n WHERE 1 = 0"), to_file(kind, f"a.{kind.lower()}"))
    assert records_in(next(lake.out.iterdir())) == []


@pytest.mark.parametrize("kind", ["Avro", "Orc"])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.99])
def test_a_file_that_is_cut_off_fails(lake, kind, kept):
    records = [{"n": number * 7919} for number in range(9000)]
    whole = (
        avro_bytes({"n": "long"}, records)
        if kind == "Avro"
        else orc_bytes(pa.Table.from_pylist(records))
    )
    lake.put("a.bin", whole[: int(len(whole) * kept)])
    assert "a.bin" in lake.failure(from_file(kind, "a.bin"))
    assert "a.bin" in lake.error(file_source(kind.lower()), file_sink("src", "json"))


def test_a_name_that_avro_cannot_hold_is_not_changed(lake):
    assert "'a b'" in lake.failure(from_sql("SELECT 1 AS [a b]"), to_file("Avro", "a.avro"))


def test_orc_cannot_hold_both_a_far_year_and_a_seventh_digit(lake):
    query = "SELECT CAST('9999-12-31 23:59:59.9999999' AS datetime2) AS ends"
    assert "time-cut" in lake.failure(from_sql(query), to_file("Orc", "a.orc"))


def test_an_orc_file_may_hold_only_far_times(lake):
    ends = pa.array([datetime(9999, 12, 31)] * 5000 + [None], pa.timestamp("us"))
    lake.put("a.orc", orc_bytes(pa.table({"ends": ends})))
    read = [row["ends"] and row["ends"][:10] for row in lake.read(from_file("Orc", "a.orc"))]
    assert read == ["9999-12-31"] * 5000 + [None]
