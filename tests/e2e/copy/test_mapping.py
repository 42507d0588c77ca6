"""Translators, type conversion, fault tolerance and the settings of a SQL sink."""

import json
from datetime import datetime
from decimal import Decimal

import pytest
from adf import (
    expression,
    reference,
)
from copying import (
    additional,
    assert_mentions,
    csv_rows,
    from_csv,
    from_file,
    from_sql,
    open_lake,
    parquet_bytes,
    parquet_rows,
    tabular,
    to_csv,
    to_parquet,
    to_table,
    tree,
)
from losses import allow

lake = pytest.fixture(open_lake)
RENAME = tabular(("b", "y"), ("a", "x"))


@pytest.mark.parametrize(
    "translator",
    [
        RENAME,
        tabular(({"ordinal": 2}, "y"), ({"ordinal": "1"}, "x")),
        tabular(columnMappings={"b": "y", "a": "x"}),
        tabular(columnMappings="b: y, a: x"),
        expression(f"@json('{json.dumps(RENAME)}')"),
    ],
    ids=["name", "ordinal", "legacy-object", "legacy-text", "expression"],
)
def test_only_mapped_columns_are_copied(lake, translator):
    lake.put("a.csv", "a,b,c\n1,2,3\n")
    lake.copy(from_csv(), to_csv(), translator=translator)
    assert tree(lake.out) == {"rows.csv": b'y,x\r\n"2","1"\r\n'}


def test_ordinals_without_headers(lake):
    lake.put("a.csv", "1,2\n")
    translator = tabular(({"ordinal": 1}, {"ordinal": 2}), ({"ordinal": 2}, {"ordinal": 1}))
    lake.copy(
        from_csv(firstRowAsHeader=False), to_csv(firstRowAsHeader=False), translator=translator
    )
    assert tree(lake.out) == {"rows.csv": b'"2","1"\r\n'}


@pytest.mark.parametrize(("column", "word"), [("missing", "missing"), ({"ordinal": 9}, "9")])
def test_a_mapped_column_that_is_not_there(lake, column, word):
    lake.put("a.csv", "a\n1\n")
    assert_mentions(
        lake.failure(from_csv(), translator=tabular((column, "x"))), "ColumnMapping", word
    )


@pytest.mark.parametrize(
    ("translator", "rows"),
    [
        (tabular(({"path": "$['tags'][0]"}, "v")), [{"v": "t"}, {"v": None}]),
        (tabular(schemaMapping={"$.to.city": "v"}), [{"v": "Oslo"}, {"v": None}]),
        (
            tabular(
                ({"path": "$.id"}, "id"),
                ({"path": "['sku']"}, "v"),
                collectionReference="$['lines']",
            ),
            [{"id": 1, "v": "a"}, {"id": 1, "v": "b"}],
        ),
    ],
)
def test_paths(lake, translator, rows):
    first = {"id": 1, "tags": ["t"], "to": {"city": "Oslo"}, "lines": [{"sku": "a"}, {"sku": "b"}]}
    lake.put("a.json", [first, {"id": 2, "lines": []}])
    lake.copy(from_file("Json", "a.json"), to_parquet(), translator=translator)
    assert parquet_rows(lake.out / "rows.parquet") == rows


def test_sink_paths_build_objects(lake):
    lake.put("a.csv", "a,b\n1,2\n")
    translator = tabular(("a", {"path": "$['p']['x']"}), ("b", {"path": "$.p.y"}))
    assert lake.read(from_csv(), translator=translator) == [{"p": {"x": "1", "y": "2"}}]


def test_the_file_path_is_relative_to_the_dataset(lake):
    lake.put("a.csv", "n\n1\n")
    lake.put("x/b.csv", "n\n2\n")
    source = from_csv(None, source={"additionalColumns": additional(file="$$FILEPATH")})
    assert lake.read(source) == [{"n": "1", "file": "a.csv"}, {"n": "2", "file": "x/b.csv"}]
    assert lake.read(source, translator=tabular(("n", "n"))) == [{"n": "1"}, {"n": "2"}]


# Type conversion


def converting(kind, source=None, **settings):
    pair = {"name": "v", "type": "String", **(source or {})}, {"name": "v", "type": kind}
    return tabular(pair, typeConversion=True, typeConversionSettings=settings)


@pytest.mark.parametrize(
    ("text", "translator", "value"),
    [
        ("007", converting("Int32"), 7),
        ("-9223372036854775808", converting("Int64"), -(2**63)),
        ("1.5e3", converting("Double"), 1500.0),
        ("TRUE", converting("Boolean"), True),
        ("12.50", converting("Decimal"), Decimal("12.5")),
        ("1.234,5", converting("Decimal", culture="de-DE"), Decimal("1234.5")),
        ("1,5", converting("Double", {"culture": "fr-FR"}), 1.5),
        ("AP8=", converting("Byte[]"), b"\0\xff"),
        ("2024-03-05T07:08:09", converting("DateTime"), datetime(2024, 3, 5, 7, 8, 9)),
        ("03/05/2024", converting("DateTime", culture="en-US"), datetime(2024, 3, 5)),
        ("31/01/2024", converting("DateTime"), datetime(2024, 1, 31)),
        ("12,5", converting("Decimal"), Decimal("12.5")),
        ("12,5", converting("Double"), 12.5),
        ("03/05/2024", converting("DateTime", culture="en-GB"), datetime(2024, 5, 3)),
        (
            "31.01.24 14:05",
            converting("DateTime", dateTimeFormat="dd.MM.yy HH:mm"),
            datetime(2024, 1, 31, 14, 5),
        ),
        ("20240131", converting("DateTime", {"format": "yyyyMMdd"}), datetime(2024, 1, 31)),
    ],
)
def test_text_becomes_a_value(lake, text, translator, value):
    lake.put("a.csv", f'k,v\n1,"{text}"\n2,\n')
    lake.copy(from_csv(), to_parquet(), translator=translator)
    assert parquet_rows(lake.out / "rows.parquet") == [{"v": value}, {"v": None}]


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("seven", "Int32", []),
        ("2147483648", "Int32", []),
        ("2024-02-30", "DateTime", []),
        ("1,2,5", "Decimal", ["culture"]),
        ("1,2,5", "Double", ["culture"]),
        ("31/31/2024", "DateTime", ["dateTimeFormat"]),
    ],
)
def test_text_that_is_no_such_value(lake, text, kind, words):
    lake.put("a.csv", f'k,v\n1,\n2,"{text}"\n')
    message = lake.failure(from_csv(), to_parquet(), translator=converting(kind))
    assert_mentions(message, "TypeConversionFailure", "'raw/in/a.csv', line 3", text, *words)


@pytest.mark.parametrize(
    ("value", "settings", "text"),
    [
        ("1 AS bit", {"treatBooleanAsNumber": True}, "1"),
        ("1.5 AS decimal(4, 2)", {"culture": "de-DE"}, "1,50"),
        (
            "'2024-03-05 07:08' AS datetime2",
            {"dateTimeFormat": "dd/MM/yyyy HH:mm"},
            "05/03/2024 07:08",
        ),
        (
            "'2024-03-05 07:08 +02:00' AS datetimeoffset",
            {"dateTimeOffsetFormat": "HH:mm zzz"},
            "07:08 +02:00",
        ),
        ("'07:08:09' AS time", {"timeSpanFormat": r"hh\-mm"}, "07-08"),
    ],
)
def test_a_value_becomes_text(lake, value, settings, text):
    translator = tabular(typeConversion=True, typeConversionSettings=settings)
    lake.copy(from_sql(f"SELECT CAST({value}) AS v"), to_csv(), translator=translator)
    assert csv_rows(lake.out / "rows.csv") == [{"v": text}]


def test_truncation_can_be_asked_for_or_forbidden(lake):
    source, decimal = from_sql("SELECT 1.25 AS v"), {"type": "Decimal"}
    lenient = converting("Int32", decimal, allowDataTruncation=True)
    assert lake.read(source, translator=lenient) == [{"v": 1}]
    strict = converting("Int32", decimal, allowDataTruncation=False)
    assert "allowDataTruncation" in lake.failure(source, translator=strict)


# Fault tolerance and SQL sinks

ORDERS = "SELECT id, item FROM Orders ORDER BY id"
OLD, PEN, INK = {"id": 0, "item": "old"}, {"id": 1, "item": "pen"}, {"id": 2, "item": "ink"}
FAULTY = "id,item\n1,pen\nx,unreadable\n3,too,wide\n1,repeated\n2,ink\n"
LOGS = {"linkedServiceName": reference("LinkedService", "lake"), "path": "raw/logs"}


@pytest.fixture
def db(lake):
    lake.factory.rows(
        "db",
        "CREATE TABLE Orders (id int PRIMARY KEY, item varchar(20));"
        " INSERT Orders VALUES (0, 'old')",
    )
    return lambda query=ORDERS: lake.factory.rows("db", query)


def test_one_bad_row_leaves_none(lake, db):
    lake.put("a.csv", "id,item\n" + "".join(f"{n},a\n" for n in range(1, 70_000)) + "x,a\n")
    assert "line 70001" in lake.failure(from_csv(), to_table()).replace("70,001", "70001")
    assert db() == [OLD]


def test_skipped_rows_are_counted_and_logged(lake, db):
    lake.put("a.csv", FAULTY)
    log = {"enableCopyActivityLog": True, "logLocationSettings": LOGS}
    output = lake.copy(from_csv(), to_table(), enableSkipIncompatibleRow=True, logSettings=log)
    assert db() == [OLD, PEN, INK]
    assert output.items() >= {"rowsRead": 5, "rowsCopied": 2, "rowsSkipped": 3}.items()
    (file,) = lake.root.glob("logs/copyactivity-logs/Move/*/*.csv")
    assert file.parent.name in output["logFilePath"]
    entries = csv_rows(file)
    assert list(entries[0]) == ["Timestamp", "Level", "OperationName", "OperationItem", "Message"]
    assert len(entries) == 3
    assert_mentions(
        " ".join(entry["OperationItem"] for entry in entries), "unreadable", "wide", "repeated"
    )


def test_the_older_redirect_setting(lake, db):
    lake.put("a.csv", FAULTY)
    lake.copy(
        from_csv(), to_table(), enableSkipIncompatibleRow=True, redirectIncompatibleRowSettings=LOGS
    )
    (log,) = tree(lake.root / "logs").values()
    assert_mentions(log.decode(), "unreadable", "wide", "repeated")


def test_rows_skipped_without_a_log_are_not_silent(lake):
    lake.put("a.csv", "v\n1\nx\n2\n")
    rows = lake.read(from_csv(), translator=converting("Int32"), enableSkipIncompatibleRow=True)
    assert rows == [{"v": 1}, {"v": 2}]
    assert lake.warned("skip")


def test_the_pre_copy_script_runs_once_for_all_files(lake, db):
    lake.put("a.csv", "id,item\n1,pen\n")
    lake.put("b.csv", "id,item\n2,ink\n")
    lake.copy(from_csv(None), to_table(preCopyScript="TRUNCATE TABLE Orders"))
    assert db() == [PEN, INK]


def test_a_failed_pre_copy_script_stops_the_copy(lake, db):
    lake.put("a.csv", "id,item\n1,pen\n")
    assert "Nowhere" in lake.failure(from_csv(), to_table(preCopyScript="DELETE FROM Nowhere"))
    assert db() == [OLD]


@pytest.mark.parametrize(("translator", "value"), [(tabular(), "007"), (converting("Int32"), 7)])
def test_auto_create_makes_the_table_once(lake, db, translator, value):
    lake.put("a.csv", "v\n007\n")
    for _ in range(2):
        lake.copy(from_csv(), to_table("Fresh", tableOption="autoCreate"), translator=translator)
    assert db("SELECT * FROM Fresh") == [{"v": value}] * 2


def test_a_decimal_with_no_scale_keeps_its_digits_in_text(lake):
    lake.put("a.csv", "v\n12.50\n7\n0.125\n")
    lake.copy(from_csv(), to_csv(), translator=tabular(({"name": "v", "type": "Decimal"}, "v")))
    assert [row["v"] for row in csv_rows(lake.out / "rows.csv")] == ["12.50", "7", "0.125"]


@pytest.mark.parametrize(
    ("text", "kind", "word"),
    [("2030-01-01T23:30:00-05:00", "DateTime", "offset"), ("123456789.25", "Single", "digits")],
)
def test_a_conversion_that_changes_a_value_warns(lake, text, kind, word):
    allow(lake.factory, "offset-dropped", "digits-cut")
    lake.put("a.csv", f"v\n{text}\n")
    lake.read(from_csv(), translator=tabular(({"name": "v", "type": kind}, "v")))
    assert lake.warned("'v'", word)


def test_files_that_disagree_on_a_type_warn(lake):
    lake.put("a", parquet_bytes({"v": [1]}))
    lake.put("b", parquet_bytes({"v": ["007"]}))
    lake.copy(from_file("Parquet"), to_csv())
    assert lake.warned("'v'", "Int64", "String")


def test_a_name_in_both_a_record_and_its_elements_warns(lake):
    allow(lake.factory, "column-dropped")
    lake.put("a", {"id": 1, "lines": [{"id": 10}]})
    lake.copy(from_file("Json", "a"), to_csv(), translator=tabular(collectionReference="$.lines"))
    assert lake.warned("both have 'id'")


def test_a_stray_quote_that_takes_later_lines_is_never_skipped(lake):
    lake.put("a.csv", 'x,y\n1,"open\n2,b\n3,"c"\n4,d\n')
    assert "line 2" in lake.failure(from_csv(), enableSkipIncompatibleRow=True)


@pytest.mark.parametrize(
    ("text", "setting"),
    [("Video report\nid,name\n1,a\n", "skipLineCount"), ("id;name\n1;a\n", "columnDelimiter")],
)
def test_a_mapping_says_why_a_file_has_one_column(lake, text, setting):
    lake.put("a.csv", text)

    assert setting in lake.failure(from_csv(), translator=tabular(("id", "id")))
