"""What every database must do alike: embedded, PostgreSQL, and ODBC on psqlodbc and FreeTDS.

FreeTDS talks to `weir sql --listen`, which is not a test on SQL Server.
WEIR_TEST_ODBC, a connection string with no Database, adds a real SQL Server.
"""

import signal
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal

import engines
import pyarrow as pa
import pytest
from adf import copy, define, execute, lookup, script
from copying import (
    assert_mentions,
    from_csv,
    from_file,
    from_sql,
    run_copy,
    to_parquet,
    tree,
)
from engines import ON_POSTGRES, on, open_engine
from flows import table_sink
from harness import HANG_SECONDS, only
from losses import allow
from order_tables import OLD, exported, given, into, make_orders, orders, table, upsert
from relay import Relay
from serving import wait_for
from sql_activities import error_of, non_query, output_of, parameter, procedure

TYPED = [*engines.TYPED, "freetds"]
ALL = [*engines.ALL, "freetds"]

db = pytest.fixture(open_engine)


# Types


@dataclass
class Column:
    tsql: str
    postgres: str
    arrow: pa.DataType
    values: list


def whole(name, bits):
    return Column(
        name, name, pa.type_for_alias(f"int{bits}"), [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 0]
    )


def exact(precision, scale):
    most = f"{'9' * (precision - scale)}.{'9' * scale}"
    values = [Decimal(f"-{most}"), Decimal(most), Decimal(f"1e-{scale}")]
    name = f"decimal({precision}, {scale})"
    return Column(name, name, pa.decimal128(precision, scale), values)


MOMENT = pa.timestamp("us")
GUIDS = ["6f9619ff-8b86-d011-b42d-00c04fc964ff", "00000000-0000-0000-0000-000000000000"]
COLUMNS = {
    "flag": Column("bit", "boolean", pa.bool_(), [False, True, True]),
    "i16": whole("smallint", 16),
    "i32": whole("int", 32),
    "i64": whole("bigint", 64),
    "f32": Column("real", "real", pa.float32(), [-(2.0**127), 1.5, 2.0**-100]),
    "f64": Column("float", "float", pa.float64(), [-1.7976931348623157e308, 0.1 + 0.2, 1e-300]),
    "d9": exact(9, 2),
    "d18": exact(18, 0),
    "d38": exact(38, 10),
    "fixed": Column("char(4)", "char(4)", pa.string(), ["ab  ", "abcd", "    "]),
    "words": Column("nvarchar(20)", "varchar(20)", pa.string(), ["", "Zoë 世界 🌊", "NULL"]),
    "bytes": Column("varbinary(max)", "bytea", pa.binary(), [b"", b"\0\xff\\x", b"\n\t"]),
    "guid": Column("uniqueidentifier", "uuid", pa.string(), [*GUIDS, GUIDS[0]]),
    "born": Column(
        "date", "date", MOMENT, [datetime(1, 1, 1), datetime(9999, 12, 31), datetime(2024, 2, 29)]
    ),
    "moment": Column(
        "datetime2(6)",
        "timestamp",
        MOMENT,
        [datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999999)],
    ),
    "zoned": Column(
        "datetimeoffset(6)",
        "timestamptz",
        MOMENT,
        [datetime(1900, 1, 1), datetime(2024, 3, 5, 7, 8, 9, 123456), datetime(2000, 1, 1)],
    ),
}


def literal(db, value):
    match value:
        case None:
            return "NULL"
        case bool():
            return f"'{int(value)}'"
        case bytes():
            return db.either(f"0x{value.hex()}", f"'\\x{value.hex()}'")
        case Decimal():
            return f"'{value:f}'"
    return f"{db.either('N', '')}'{value}'"


def make_every_type(db):
    """`filled` holds each type's extremes and then NULLs, and `blank` has the same columns."""
    columns = ", ".join(f"{k} {db.either(c.tsql, c.postgres)}" for k, c in COLUMNS.items())
    rows = enumerate(zip(*([*column.values, None] for column in COLUMNS.values()), strict=True))
    values = ", ".join(f"({n}, {', '.join(literal(db, v) for v in row)})" for n, row in rows)
    db.sql(
        f"CREATE TABLE filled (id int, {columns}); CREATE TABLE blank (id int, {columns});"
        f" INSERT INTO filled VALUES {values}"
    )


def every_type():
    columns = {name: pa.array([*c.values, None], c.arrow) for name, c in COLUMNS.items()}
    return {"id": pa.array(range(4), pa.int32()), **columns}


def assert_every_type(found):
    expected = pa.table(every_type())
    assert found.sort_by("id").to_pydict() == expected.to_pydict()
    assert found.schema.types == expected.schema.types


def assert_filled(db, name):
    found, expected = (db.select(f"SELECT * FROM {t} ORDER BY id") for t in (name, "filled"))
    assert found == expected


@on(TYPED)
def test_every_type_is_read_exactly(db):
    make_every_type(db)
    assert_every_type(exported(db, table(db, "filled")))


@on(ON_POSTGRES)
def test_every_type_is_read_exactly_after_another_statement(db):
    make_every_type(db)
    query = "CREATE TEMP TABLE t AS SELECT * FROM filled; SELECT * FROM t"
    assert_every_type(exported(db, from_sql(query)))


@on(TYPED)
def test_every_type_is_written_exactly(db):
    make_every_type(db)
    db.copy(given(db, **every_type()), into(db, "blank"))
    assert_filled(db, "blank")


@on(TYPED)
def test_every_type_is_upserted_within_one_database(db):
    make_every_type(db)
    db.sql("INSERT INTO blank (id, i32) VALUES (1, 7), (3, 7)")
    db.copy(table(db, "filled"), upsert(db, "blank", "id"))
    assert_filled(db, "blank")


@on(TYPED)
def test_every_type_survives_a_table_that_is_made_for_it(db):
    make_every_type(db)
    db.copy(table(db, "filled"), into(db, "made", tableOption="autoCreate"))
    assert_every_type(exported(db, table(db, "made")))


@on(TYPED)
def test_a_time_of_day_keeps_its_fraction(db):
    db.sql(
        "CREATE TABLE a (t time(6)); CREATE TABLE b (t time(6));"
        " INSERT INTO a VALUES ('23:59:59.999999')"
    )
    db.copy(table(db, "a"), into(db, "b"))
    ((found,),) = db.select("SELECT t FROM b")
    assert time.fromisoformat(found) == time.max


@on(ON_POSTGRES)
def test_the_time_zone_of_a_database_does_not_move_times(db):
    db.sql(
        f"ALTER DATABASE {db.database.name} SET timezone = 'Asia/Tokyo';"
        " CREATE TABLE times (t timestamptz)"
    )
    db.copy(given(db, t=pa.array([0], pa.timestamp("us", "UTC"))), into(db, "times"))
    assert db.select("SELECT extract(epoch FROM t) FROM times") == [(0,)]
    assert exported(db, table(db, "times"))["t"].to_pylist() == [datetime(1970, 1, 1)]


@on(ON_POSTGRES)
def test_a_decimal_with_an_odd_scale(db):
    (row,) = db.lookup(from_sql("SELECT 12345::numeric(5, -2) AS v, 0.00123::numeric(3, 5) AS w"))
    assert [float(value) for value in row.values()] == [12300, 0.00123]


@on(ALL)
def test_long_and_odd_text(db):
    odd = [None, "", " ", "\\N", "\\.", "NULL", "a\tb\r\nc\n", "\\", 'it\'s "so"', "?@a$1{x}"]
    long = ["é" * 4000, "x" * 8001, "a" + "🌊" * 70_000, "z" * 1_500_000, "after"]
    texts = odd + long
    kind = "text" if db.kind == "sqlite" else db.either("nvarchar(max)", "text")
    db.sql(f"CREATE TABLE notes (id int, note {kind}, tail int)")
    ids = list(range(len(texts)))

    db.copy(given(db, id=ids, note=texts, tail=ids), into(db, "notes"))

    assert db.select("SELECT note FROM notes ORDER BY id") == [(text,) for text in texts]
    found = exported(db, table(db, "notes")).sort_by("id")
    assert found.to_pydict() == {"id": ids, "note": texts, "tail": ids}


@on(TYPED)
def test_long_bytes(db):
    blobs = [bytes(range(256)) * 2000, None, b"", b"\0" * 8001]
    db.sql(f"CREATE TABLE blobs (id int, body {db.either('varbinary(max)', 'bytea')})")
    db.copy(given(db, id=[0, 1, 2, 3], body=blobs), into(db, "blobs"))
    assert exported(db, table(db, "blobs")).sort_by("id")["body"].to_pylist() == blobs


# Copy


@on(ALL)
def test_many_batches_both_ways(db):
    count = 20_000 if db.kind in ("odbc", "freetds") else 140_000
    db.sql("CREATE TABLE counted (n bigint)")
    assert exported(db, from_sql(db.numbers(count) + " ORDER BY n"))["n"].to_pylist() == list(
        range(count)
    )
    output = db.copy(from_file("Parquet", "rows.parquet", "out"), into(db, "counted"))
    totals = db.select("SELECT COUNT(*) AS copied, SUM(n) AS total FROM counted")
    assert (output["rowsCopied"], totals) == (count, [(count, sum(range(count)))])


@on(ALL)
def test_no_rows_still_have_columns(db):
    make_orders(db)
    found = exported(db, from_sql("SELECT * FROM orders WHERE id < 0;"))
    assert found.to_pydict() == {"id": [], "item": []}


@on(ALL)
def test_awkward_names_are_quoted(db):
    make_orders(db)
    name, key, other = 'a"]; DROP TABLE orders; --', "select", 'it\'s [Größe] "?" @x'
    source = given(db, **{key: [1, 2], other: ["a", "b"]})

    db.copy(source, into(db, name, tableOption="autoCreate"))
    db.copy(given(db, **{key: [2, 3], other: ["B", "c"]}), upsert(db, name, key))

    found = db.select(f"SELECT {db.quoted(other)} FROM {db.quoted(name)} ORDER BY {db.quoted(key)}")
    assert found == [("a",), ("B",), ("c",)]
    assert {key: 1, other: "a"} in db.lookup(table(db, name))
    assert orders(db) == OLD


@on(ALL)
def test_a_table_matches_in_any_case_and_other_columns_get_their_defaults(db):
    db.sql("CREATE TABLE stock (id int, state varchar(9) DEFAULT 'new', price decimal(6, 2))")
    db.put("a.csv", "price,id\n12.50,1\n")
    db.copy(from_csv(), into(db, "Stock"))
    assert db.select("SELECT * FROM stock") == [(1, "new", Decimal("12.5"))]


@on(ALL)
def test_the_pre_copy_script_runs_first(db):
    make_orders(db)
    db.copy(given(db, id=[1], item=["cap"]), into(db, "orders", preCopyScript="DELETE FROM orders"))
    assert orders(db) == [(1, "cap")]


@on(ALL)
def test_an_upsert_on_the_primary_key_can_be_repeated(db):
    make_orders(db)
    for _ in range(2):
        output = db.copy(given(db, id=[2, 3], item=["nib", "cap"]), upsert(db, "orders"))
        assert (output["rowsCopied"], orders(db)) == (2, [(1, "pen"), (2, "nib"), (3, "cap")])
    assert db.warnings == []


@on(ALL)
def test_an_upsert_that_allows_repeated_and_null_keys(db):
    allow(db.factory, "repeated-key", "null-key")
    db.sql(
        "CREATE TABLE stock (shop int, item int, n int, note varchar(9));"
        " INSERT INTO stock VALUES (1, 1, 1, 'kept'), (1, 2, 2, 'kept'), (1, NULL, 3, 'kept')"
    )
    source = given(db, shop=[1, 1, 1, 2], item=[2, 2, None, 2], n=[4, 5, 6, 7])
    db.copy(source, upsert(db, "stock", "shop", "item"))
    found = db.select("SELECT n, note FROM stock ORDER BY n")
    assert found == [(1, "kept"), (3, "kept"), (5, "kept"), (6, None), (7, None)]
    assert db.warned("[repeated-key]") and db.warned("[null-key]")


@on(ALL)
def test_a_late_bad_row_leaves_the_table_as_it_was(db):
    make_orders(db)
    ids = [*range(10, 5000), 1]
    message = db.failure(given(db, id=ids, item=["x"] * len(ids)), into(db, "orders"))
    assert "SqlOperationFailed" in message
    assert orders(db) == OLD


@on(TYPED)
def test_what_a_table_cannot_take_is_named(db):
    make_orders(db)
    too_long = {"tsql": "SqlBulkCopyInvalidColumnLength", "freetds": "2628"}.get(db.kind, "22001")
    for columns, code in [
        ({"id": [3], "colour": ["red"]}, "InvalidColumnName"),
        ({"id": ["three"], "item": ["x"]}, "TypeConversionFailure"),
        ({"id": [3], "item": ["longer than ten"]}, too_long),
    ]:
        assert code in db.failure(given(db, **columns), into(db, "orders"))
    assert "nowhere" in db.failure(given(db, id=[3]), into(db, "nowhere"))
    assert orders(db) == OLD


@on(TYPED)
def test_fault_tolerance_skips_just_the_refused_rows(db):
    make_orders(db)
    source = given(db, id=[3, 1, 4, 5, 6], item=["a", "repeated", None, "longer than ten", "b"])
    output = db.copy(source, into(db, "orders"), enableSkipIncompatibleRow=True)
    assert (output["rowsCopied"], output["rowsSkipped"]) == (2, 3)
    assert orders(db) == [*OLD, (3, "a"), (6, "b")]


@on(TYPED)
def test_a_query_that_fails_late_leaves_the_earlier_file(db):
    db.factory.write(db.out / "rows.parquet", "earlier")
    query = db.numbers(80_000, "1 / (79999 - n) AS n")
    assert "by zero" in db.failure(from_sql(query), to_parquet())


# Lookup, Script and procedures


@on(ALL)
def test_lookup(db):
    allow(db.factory, "lookup-cut")
    make_orders(db)
    query = "SELECT * FROM orders ORDER BY id -- All of them."
    run = execute(
        db.factory,
        lookup("First", query),
        lookup("None", "SELECT * FROM orders WHERE id < 0", firstRowOnly=False),
        lookup("Many", db.numbers(5001), firstRowOnly=False),
    )
    assert only(run, "First")["output"]["firstRow"] == {"id": 1, "item": "pen"}
    assert [only(run, name)["output"]["count"] for name in ("None", "Many")] == [0, 5000]


@on(ON_POSTGRES)
def test_a_lookup_of_the_first_row_still_does_all_of_its_work(db):
    db.sql(
        "CREATE TABLE log (n int); CREATE FUNCTION note(n int) RETURNS int LANGUAGE sql"
        " AS 'INSERT INTO log VALUES (n) RETURNING n'"
    )
    output_of(db.factory, lookup("Read", db.numbers(6000, "note(n)")))
    assert db.select("SELECT COUNT(*) FROM log") == [(6000,)]


@on(ON_POSTGRES)
def test_a_copy_statement_to_the_client_is_refused(db):
    assert "COPY" in error_of(db.factory, lookup("Read", "COPY (SELECT 1) TO STDOUT"))["message"]


@on(TYPED)
def test_lookup_values_as_json(db):
    cases = [
        ("9007199254740993", "bigint", 9007199254740993),
        ("1", db.either("bit", "boolean"), True),
        ("12.50", "decimal(10, 2)", 12.5),
        ("2024-03-05", "date", "2024-03-05T00:00:00Z"),
        ("2024-03-05 07:08:09.12", db.either("datetime2", "timestamp"), "2024-03-05T07:08:09.12Z"),
        ("07:08:09", "time", "07:08:09"),
        (GUIDS[0].upper(), db.either("uniqueidentifier", "uuid"), GUIDS[0]),
    ]
    columns = [f"CAST('{text}' AS {kind}) AS c{n}" for n, (text, kind, _) in enumerate(cases)]
    row = output_of(db.factory, lookup("Read", f"SELECT {', '.join(columns)}"))["firstRow"]
    assert repr(list(row.values())) == repr([value for _, _, value in cases])


@on(ALL)
def test_script_gives_each_result_set_and_counts_rows(db):
    make_orders(db)
    step = script(
        "Run",
        "SELECT id FROM orders ORDER BY id; SELECT 'a;b' AS s",
        non_query("UPDATE orders SET item = 'cap'; DELETE FROM orders WHERE id = 1"),
    )
    output = output_of(db.factory, step)
    rows = [result["rows"] for result in output["resultSets"]]
    assert rows == [[{"id": 1}, {"id": 2}], [{"s": "a;b"}]]
    assert (output["recordsAffected"], orders(db)) == (3, [(2, "cap")])


@on(ALL)
def test_script_parameters_are_bound(db):
    make_orders(db)
    block = non_query(
        "UPDATE orders SET item = @item WHERE id = @id; -- Not @this, nor this?\n"
        "INSERT INTO orders VALUES (@id + 2, '@id ? $1')",
        parameter("id", "Int32", "1"),
        parameter("item", "String", "it's; --"),
    )
    output_of(db.factory, script("Run", block))
    assert orders(db) == [(1, "it's; --"), (2, "ink"), (3, "@id ? $1")]


@on(TYPED)
def test_script_output_parameters(db):
    make_orders(db)
    text = db.either(
        "SELECT @total = COUNT(*), @step = @step + 1 FROM orders",
        "SELECT COUNT(*) AS total, @step + 1 AS step FROM orders",
    )
    total = parameter("total", "Int32", None, "Output")
    step = parameter("step", "Int32", "41", "InputOutput")
    output = output_of(db.factory, script("Run", non_query(text, total, step)))
    assert output["outputParameters"] == {"total": 2, "step": 42}


@on(TYPED)
def test_script_logs_what_it_prints(db):
    text = db.either("PRINT 'halfway'", "DO $$ BEGIN RAISE NOTICE 'halfway'; END $$")
    step = script("Run", non_query(text), logSettings={"logDestination": "ActivityOutput"})
    assert "halfway" in output_of(db.factory, step)["outputLogs"]


@on(ALL)
def test_a_failed_block_keeps_earlier_blocks_and_stops_later_ones(db):
    make_orders(db)
    texts = ["DELETE FROM orders WHERE id = 1", "DELETE FROM nowhere", "DELETE FROM orders"]
    assert "nowhere" in error_of(db.factory, script("Run", *map(non_query, texts)))["message"]
    assert orders(db) == OLD[1:]


def make_routine(db, name, parameters, tsql, plpgsql):
    """psqlodbc calls functions, where the other drivers call procedures."""
    if not db.speaks_postgres:
        declared = ", ".join(f"@{entry}" for entry in parameters)
        return db.sql(f"CREATE PROCEDURE {name} {declared} AS {tsql}")
    kind, result = ("FUNCTION", "RETURNS void") if db.kind == "odbc" else ("PROCEDURE", "")
    body = f"LANGUAGE plpgsql AS $$ BEGIN {plpgsql}; END $$"
    return db.sql(f"CREATE {kind} {name}({', '.join(parameters)}) {result} {body}")


@on(TYPED)
def test_a_procedure_gets_typed_arguments_by_name(db):
    moment = db.either("datetime2", "timestamp")
    columns = ["s varchar(20)", "n int", "d decimal(10, 2)", f"ts {moment}", "absent int"]
    db.sql(f"CREATE TABLE calls ({', '.join(columns)})")
    insert = "INSERT INTO calls VALUES (@s, @n, @d, @ts, @absent)"
    make_routine(db, "note", columns, insert, insert.replace("@", ""))
    step = procedure(
        "[dbo].[Note]",
        TS=("DateTime", "2025-09-25T15:15:00.12Z"),
        absent=("Int32", None),
        d=("Decimal", "12.50"),
        s=("String", "can't"),
        n=("Int32", "42"),
    )
    output_of(db.factory, step)
    found = db.select("SELECT s, n, d, absent FROM calls WHERE ts = '2025-09-25 15:15:00.12'")
    assert found == [("can't", 42, Decimal("12.5"), None)]


@on(TYPED)
def test_a_failed_procedure(db):
    make_routine(db, "refuse", ["why varchar(20)"], "THROW 50001, @why, 1", "RAISE '%', why")
    error = error_of(db.factory, procedure("dbo.refuse", why=("String", "shop closed")))
    assert error["errorCode"] == "2402" and "shop closed" in error["message"]
    assert "absent" in error_of(db.factory, procedure("dbo.absent"))["message"]


@on(TYPED)
def test_a_procedure_as_a_source(db):
    make_orders(db)
    db.sql(
        db.either(
            "CREATE PROCEDURE find @wanted int AS SELECT * FROM orders WHERE id = @wanted",
            "CREATE FUNCTION find(wanted int) RETURNS SETOF orders LANGUAGE sql"
            " AS 'SELECT * FROM orders WHERE id = wanted'",
        )
    )
    source = from_sql(
        sqlReaderStoredProcedureName="[dbo].[find]",
        storedProcedureParameters={"wanted": {"type": "Int32", "value": "2"}},
    )
    assert db.lookup(source) == [{"id": 2, "item": "ink"}]


# Data flows

MARK = "src alterRow(deleteIf(op == 'D'), updateIf(op == 'U'), upsertIf(op == 'M')) ~> marked"
EVERYTHING = "insertable: true, updateable: true, upsertable: true, deletable: true, keys: ['id']"
READ = (
    "source(output(id as integer, item as string), format: 'table', store: 'sqlserver',"
    " schemaName: 'dbo', tableName: 'orders') ~> src"
)


def changes(db, *rows):
    source = db.given("src", "id as integer, item as string, op as string", *rows)
    return source, MARK, table_sink("marked", EVERYTHING, "mapColumn(id, item)", table="orders")


@on(TYPED)
def test_a_flow_reads_a_table_and_makes_another(db):
    make_orders(db)
    db.run(
        READ,
        "src derive(item = upper(item)) ~> loud",
        table_sink("loud", "insertable: true, recreate: true", table="loud"),
    )
    assert db.select("SELECT id, item FROM loud ORDER BY id") == [(1, "PEN"), (2, "INK")]


@on(TYPED)
def test_a_flow_does_what_each_mark_says(db):
    make_orders(db)
    db.sql("INSERT INTO orders VALUES (3, 'cap')")
    rows = [(1, None, "D"), (2, "u", "U"), (3, "m", "M"), (4, "m", "M"), (5, "i", "I")]
    db.run(*changes(db, *rows, (6, "u", "U"), (7, "d", "D")))
    assert orders(db) == [(2, "u"), (3, "m"), (4, "m"), (5, "i")]


@on(TYPED)
def test_a_failed_flow_changes_no_row(db):
    make_orders(db)
    db.error(*changes(db, (1, "x", "D"), (2, "u", "U"), (3, None, "I")))
    assert orders(db) == OLD


# Interruptions


def assert_nothing_runs(db):
    if db.speaks_postgres:
        wait_for(lambda: not db.database.sessions("state = 'active'"))


@on(ALL)
def test_a_timeout_stops_the_statement(db):
    step = script("Slow", db.endless, policy={"timeout": "00:00:00.4"})
    assert only(execute(db.factory, step, status=1), "Slow")["status"] == "TimedOut"
    assert_nothing_runs(db)


@on(ON_POSTGRES)
@pytest.mark.parametrize("side", ["source", "sink"])
def test_a_cancel_stops_a_copy_in_the_server(db, side):
    make_orders(db)
    db.sql(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_sleep(36000); END';"
        " CREATE TRIGGER stall BEFORE INSERT ON orders FOR EACH ROW WHEN (NEW.id = 4)"
        " EXECUTE FUNCTION stall()"
    )
    source, sink = {
        "source": (from_sql(db.endless), to_parquet()),
        "sink": (given(db, id=[3, 4], item=["a", "b"]), into(db, "orders")),
    }[side]
    db.factory.define("dataset", "Source", source[0])
    db.factory.define("dataset", "Sink", sink[0])
    define(db.factory, copy("Move", "Source", source[1], "Sink", sink[1]))

    with db.factory.start("run", "Main") as process:
        try:
            wait_for(lambda: db.database.sessions("wait_event = 'PgSleep'"))
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=HANG_SECONDS)
        finally:
            process.kill()

    assert process.returncode == 130
    assert_nothing_runs(db)
    assert (orders(db), tree(db.out)) == (OLD, {})


@on(ON_POSTGRES)
def test_a_source_that_is_lost_leaves_the_earlier_file(db):
    db.factory.write(db.out / "rows.parquet", "earlier")
    with Relay(db.database.port, received=2_000_000) as relay:
        # psqlodbc itself crashes if it loses its connection while it fetches from a cursor.
        db.rebind(port=relay.port, odbc_cursor=False)
        db.failure(from_sql(db.numbers(400_000, "n, 'some text' AS s")), to_parquet())
    assert relay.dead


@on(ON_POSTGRES)
@pytest.mark.parametrize("sink", [into, upsert])
def test_a_sink_that_is_lost_keeps_no_row(db, sink):
    make_orders(db)
    source = given(db, id=range(10, 100_010), item=["x"] * 100_000)
    with Relay(db.database.port, sent=300_000) as relay:
        db.rebind(port=relay.port)
        run_copy(db.factory, source, sink(db, "orders"), status=1)
    assert relay.dead and orders(db) == OLD


@on(ON_POSTGRES)
def test_a_wrong_password_is_tried_once(db):
    with Relay(db.database.port) as relay:
        db.rebind(port=relay.port, password="mistaken")
        error = error_of(db.factory, lookup("Read", "SELECT 1 AS n"))
    assert_mentions(str(error), "SqlFailedToConnect", "password authentication failed")
    assert relay.accepted == 1


@on(TYPED)
@pytest.mark.parametrize("seconds", [0, 1])
def test_a_date_column_warns_if_it_loses_a_time_of_day(db, seconds):
    allow(db.factory, "time-cut")
    db.sql("CREATE TABLE days (whole date)")
    db.copy(given(db, whole=pa.array([86_400 + seconds], pa.timestamp("s"))), into(db, "days"))
    assert bool(db.warned("whole")) == bool(seconds)
