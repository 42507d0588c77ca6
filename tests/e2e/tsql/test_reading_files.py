"""BULK INSERT, COPY INTO, OPENROWSET and external tables, over a bound store."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LAKE = "https://acme.dfs.core.windows.net/raw"
SETUP = f"""CREATE TABLE t (id int, word nvarchar(10) DEFAULT 'none');
CREATE EXTERNAL DATA SOURCE raw WITH (LOCATION = 'abfss://raw@acme.dfs.core.windows.net');
CREATE EXTERNAL DATA SOURCE blobs WITH (TYPE = BLOB_STORAGE, LOCATION = '{LAKE}');
CREATE EXTERNAL FILE FORMAT packed WITH (FORMAT_TYPE = PARQUET);
CREATE EXTERNAL FILE FORMAT commas WITH (FORMAT_TYPE = DELIMITEDTEXT,
    FORMAT_OPTIONS (FIELD_TERMINATOR = ',', STRING_DELIMITER = '"', FIRST_ROW = 2));"""
CSV = 'id,word\r\n1,"Zoë, too"\r\n2,b\r\n'
ROWS = [{"id": 1, "word": "Zoë, too"}, {"id": 2, "word": "b"}]
BULK_CSV = "WITH (DATA_SOURCE = 'blobs', FORMAT = 'CSV', FIRSTROW = 2)"
EXTERNAL = "CREATE EXTERNAL TABLE e (id int, word nvarchar(10)) WITH (DATA_SOURCE = raw, "


@pytest.fixture
def lake(factory):
    factory.define("linkedService", "db", {"type": "AzureSqlDW", "typeProperties": {}})
    address = {"url": "https://acme.dfs.core.windows.net"}
    factory.define("linkedService", "lake", {"type": "AzureBlobFS", "typeProperties": address})
    factory.write("weir.yaml", {"linkedServices": {"lake": {"folder": "lake"}}})
    factory.write("lake/raw/a.csv", CSV)
    factory.write("lake/raw/a.csv.gz", gzip.compress(CSV.encode()))
    factory.write("lake/raw/wide.csv", CSV.encode("utf-16"))
    factory.write("lake/raw/parts/_SUCCESS", "")
    for row in ROWS:
        swapped = pa.table({"word": [row["word"]], "id": [row["id"]]})
        pq.write_table(swapped, factory.root / f"lake/raw/parts/{row['id']}.parquet")
    factory.rows("db", SETUP)
    return factory


def stored(lake):
    return lake.rows("db", "SELECT * FROM t ORDER BY id")


def failure(lake, sql):
    return lake.json("sql", "db", "-c", sql, status=1)["error"]


@pytest.mark.parametrize(
    "load",
    [
        f"BULK INSERT t FROM 'a.csv' {BULK_CSV}",
        f"BULK INSERT t FROM 'wide.csv' {BULK_CSV[:-1]}, DATAFILETYPE = 'widechar')",
        f"COPY INTO t FROM '{LAKE}/a.csv' WITH (FIRSTROW = 2, CREDENTIAL = (IDENTITY = 'x'))",
        f"COPY INTO t FROM '{LAKE}/a.csv.gz' WITH (FIRSTROW = 2, COMPRESSION = 'GZIP')",
        f"COPY INTO t (word 2, id 1) FROM '{LAKE}/a.csv' WITH (FIRSTROW = 2)",
        f"COPY INTO t FROM '{LAKE}/parts/' WITH (FILE_TYPE = 'PARQUET')",
        f"INSERT t SELECT id, word FROM OPENROWSET(BULK '{LAKE}/parts/*.parquet') AS r",
        f"""INSERT t SELECT * FROM OPENROWSET(BULK '{LAKE}/a.csv', FORMAT = 'CSV',
            HEADER_ROW = TRUE) AS r""",
        """INSERT t SELECT * FROM OPENROWSET(BULK 'a.csv', DATA_SOURCE = 'raw', FORMAT = 'CSV',
            FIRSTROW = 2) WITH (id int, word nvarchar(10)) AS r""",
        f"{EXTERNAL} LOCATION = '/parts', FILE_FORMAT = packed); INSERT t SELECT * FROM e",
        f"{EXTERNAL} LOCATION = 'a.csv', FILE_FORMAT = commas); INSERT t SELECT * FROM e",
    ],
)
def test_each_way_gives_the_rows(lake, load):
    lake.rows("db", load)
    assert stored(lake) == ROWS


def test_a_whole_file_is_one_value(lake):
    query = "SELECT * FROM OPENROWSET(BULK 'a.csv', DATA_SOURCE = 'blobs', SINGLE_CLOB) AS r"
    assert lake.rows("db", query) == [{"BulkColumn": CSV}]


def test_a_nul_is_empty_text_even_at_the_start_of_a_file(lake):
    lake.write("lake/raw/a.txt", "\0\t1\r\nb\t2\r\n")
    load = "CREATE TABLE u (word varchar(9), id int); BULK INSERT u FROM 'a.txt'"

    rows = lake.rows("db", f"{load} WITH (DATA_SOURCE = 'blobs'); SELECT word FROM u ORDER BY id")

    assert rows == [{"word": ""}, {"word": "b"}]


LOAD_THREE = """CREATE TABLE u (a varchar(9), b varchar(20), c varchar(9));
    BULK INSERT u FROM 'a.txt' WITH (DATA_SOURCE = 'blobs'); SELECT * FROM u"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_field_without_quotes_may_hold_line_breaks(lake, end):
    lake.write("lake/raw/a.txt", "1\tone\n\ntwo\tx\n\n2\t\ty".replace("\n", end))

    assert lake.rows("db", LOAD_THREE) == [
        {"a": "1", "b": f"one{end}{end}two", "c": "x"},
        {"a": "2", "b": None, "c": "y"},
    ]


@pytest.mark.parametrize(
    "text", ["1\ta\n2\tb\n", "Title\n1\ta\tx\n", "1\ta\n2\tb\ty\n", "1\ta\tx\tz\n", "1\ta"]
)
def test_rows_of_another_length_are_not_run_together(lake, text):
    lake.write("lake/raw/a.txt", text)
    assert "a.txt, line 1: It has" in failure(lake, LOAD_THREE)["message"]


def test_an_external_table_is_read_anew_each_time(lake):
    lake.rows("db", f"{EXTERNAL} LOCATION = 'a.csv', FILE_FORMAT = commas)")
    lake.write("lake/raw/a.csv", "id,word\n3,c\n")

    assert lake.rows("db", "SELECT * FROM e") == [{"id": 3, "word": "c"}]
    assert "external table" in failure(lake, "DELETE e")["hint"]


@pytest.mark.parametrize(("option", "word"), [("", "none"), (", KEEPNULLS", None)])
def test_an_empty_field_takes_the_default_unless_nulls_are_kept(lake, option, word):
    lake.write("lake/raw/a.csv", "id,word\n1,\n")
    lake.rows("db", f"BULK INSERT t FROM 'a.csv' {BULK_CSV[:-1]}{option})")
    assert stored(lake) == [{"id": 1, "word": word}]


@pytest.mark.parametrize("row", ["x,c", "3,far too long to fit", "3", "3,c,d", '3,"c', "3.5,c"])
def test_one_bad_row_fails_the_load_whatever_errors_are_allowed(lake, row):
    lake.write("lake/raw/a.csv", f"{CSV}{row}\r\n")

    error = failure(lake, f"BULK INSERT t FROM 'a.csv' {BULK_CSV[:-1]}, MAXERRORS = 10)")

    assert "a.csv" in error["message"] and "4" in error["message"]
    assert stored(lake) == []


@pytest.mark.parametrize(
    "path", [f"{LAKE}/missing.csv", f"{LAKE}/../../secret.csv", f"{LAKE}/..%2F..%2Fsecret.csv"]
)
def test_only_the_stores_own_files_are_read(lake, path):
    lake.write("secret.csv", "1,secret\n")
    failure(lake, f"COPY INTO t FROM '{path}'")
    assert stored(lake) == []


def test_a_local_file_is_read_only_from_beside_a_script(lake):
    lake.write("sql/data/Rows.txt", "1\ta\n")
    load = r"BULK INSERT t FROM 'C:\Samples\Data\rows.txt'"

    assert failure(lake, load)["code"] == "Unsupported"
    lake.cli("sql", "db", "-f", str(lake.write("sql/load.sql", load)))
    assert stored(lake) == [{"id": 1, "word": "a"}]
