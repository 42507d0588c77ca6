"""Parquet's less common types and encodings."""

from datetime import date

import pyarrow as pa
import pytest
from copying import from_file, from_sql, parquet_bytes, parquet_rows, to_parquet
from flows import file_source, open_flows


@pytest.fixture
def lake(factory):
    return open_flows(factory)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (pa.array([1.5, None], pa.float32()).cast(pa.float16()), {}),
        (pa.array([7, None]), {"use_dictionary": False, "column_encoding": "BYTE_STREAM_SPLIT"}),
    ],
)
def test_a_copy_and_a_flow_read_the_same(lake, values, options):
    lake.put("a.parquet", parquet_bytes({"n": values}, **options))
    wanted = values.cast(pa.float64()).to_pylist()
    assert [row["n"] for row in lake.read(from_file("Parquet", "a.parquet"))] == wanted
    assert lake.rows(file_source("parquet")) == [(number,) for number in wanted]


def test_a_column_that_is_mapped_to_a_date_is_one(lake):
    mapping = {"source": {"name": "d"}, "sink": {"name": "d", "type": "Date"}}
    translator = {"type": "TabularTranslator", "mappings": [mapping]}
    lake.copy(
        from_sql("SELECT CAST('9999-12-31' AS date) AS d"), to_parquet(), translator=translator
    )
    assert parquet_rows(lake.out / "rows.parquet") == [{"d": date(9999, 12, 31)}]

    with_time = from_sql("SELECT CAST('2030-01-01 06:00' AS datetime2) AS d")
    assert "time-cut" in lake.failure(with_time, to_parquet(), translator=translator)
