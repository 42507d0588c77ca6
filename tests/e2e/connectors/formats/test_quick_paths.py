"""Plain rows and plain values take quicker ways through a Copy, which must change nothing."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from copying import from_csv, open_lake, parquet_rows, run_copy, tabular, to_csv, to_parquet
from harness import only

PLAIN = ["a", "7", "é", "long text " * 5, "", '"q"', '"x,y"', '""', " ", " b", "NULL", '"NULL"']
ODD = ['"two\nlines"', '"say \\"hi\\""', "in\\,side", 'mid"dle', '"cr\rhere"', "日本"]


@pytest.fixture
def lake(factory):
    return open_lake(factory)


def random_text(chance):
    ending = chance.choice(["\n", "\r\n"])
    lines = ["h1,h2,h3"]
    for _ in range(9000):
        fields = [chance.choice(ODD if chance.random() < 0.01 else PLAIN) for _ in range(3)]
        lines.append(",".join(fields))
        if chance.random() < 0.002:
            lines.append(chance.choice(["", ",,", "1,2", "1,2,3,4"]))
    return ending.join(lines) + chance.choice(["", ending])


@pytest.mark.parametrize("seed", range(6))
def test_plain_rows_read_as_the_scanner_reads_them(lake, seed):
    """A delimiter of several bytes leaves every row to the scanner."""
    chance = random.Random(seed)
    text = random_text(chance)
    settings = chance.choice([{}, {"nullValue": "NULL"}, {"escapeChar": ""}, {"quoteChar": ""}])

    results = []
    for delimiter in (",", "¦"):
        lake.put("a.csv", text.replace(",", delimiter))
        source = from_csv(columnDelimiter=delimiter, **settings)
        run = run_copy(lake.factory, source, to_parquet(), enableSkipIncompatibleRow=True)
        rows = repr(parquet_rows(lake.out / "rows.parquet")).replace("¦", ",")
        results.append((only(run, "Move")["output"]["rowsSkipped"], rows))

    assert len(results[0][1]) > 100_000
    assert results[0] == results[1]


def test_plain_values_convert_exactly_among_nulls_and_other_spellings(lake):
    chance = random.Random(1)
    expected, lines = [], ["small,big,money,day"]
    for _ in range(40_000):
        row = {
            "small": chance.choice([0, -1, 999_999_999, 2**31 - 1, -(2**31)]),
            "big": chance.randrange(-(2**63), 2**63) >> chance.randrange(64),
            "money": Decimal(chance.randrange(-(10**8) + 1, 10**8)).scaleb(-chance.randrange(3)),
            "day": date(1, 1, 1) + timedelta(chance.randrange(3_652_059)),
        }
        row[chance.choice(["big", "money", "day"] + ["none"] * 30)] = None
        row.pop("none", None)
        expected.append(row)
        texts = ["" if value is None else str(value) for value in row.values()]
        lines.append(chance.choice(["", "", "", " "]) + ",".join(texts))
    lake.put("a.csv", "\n".join(lines))
    types = {
        "small": {"type": "Int32"},
        "big": {"type": "Int64"},
        "money": {"type": "Decimal", "precision": 10, "scale": 2},
        "day": {"type": "Date"},
    }
    translator = tabular(*((name, {"name": name, **kind}) for name, kind in types.items()))

    lake.copy(from_csv(), to_parquet(), translator=translator)

    assert parquet_rows(lake.out / "rows.parquet") == expected


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ({"type": "Int16"}, "32768"),
        ({"type": "Int32"}, "2147483648"),
        ({"type": "Int32"}, "1.5"),
        ({"type": "Decimal", "precision": 4, "scale": 2}, "100.00"),
        ({"type": "Decimal", "precision": 4, "scale": 2}, "1.0051"),
        ({"type": "DateTime"}, "2030-02-29"),
        ({"type": "DateTime"}, "2030-01-01 23:60:00"),
    ],
)
def test_a_value_that_only_looks_plain_is_refused(lake, kind, value):
    lake.put("a.csv", f"k,v\n1,\n2,{value}\n3,\n")

    message = lake.failure(
        from_csv(), to_parquet(), translator=tabular(("v", {"name": "v", **kind}))
    )

    assert value in message
    assert "line 3" in message


@pytest.mark.parametrize("seed", range(3))
def test_the_bounds_of_text_in_parquet_are_its_least_and_greatest(lake, seed):
    """Readers pass over a row group by these, so a wrong one would hide rows."""
    chance = random.Random(seed)
    stems = ["", "a", "é", "sixteen bytes 16", "sixteen bytes 1"]
    columns = [
        [stem + "".join(chance.choices("\x01az~é", k=chance.randrange(4))) for _ in range(40_000)]
        for stem in stems
    ]
    lines = [",".join(["k", *(f"c{n}" for n in range(len(stems)))])]
    lines += [",".join(["k0", *row]) for row in zip(*columns, strict=True)]
    lake.put("a.csv", "\n".join(lines))

    lake.copy(from_csv(), to_parquet())

    group = pq.read_metadata(lake.out / "rows.parquet").row_group(0)
    for number, column in enumerate(columns, 1):
        found, texts = group.column(number).statistics, [text for text in column if text]
        assert (found.min, found.max) == (min(texts), max(texts))
        assert found.null_count == len(column) - len(texts)


def test_plain_text_is_written_as_other_text_is(lake):
    lake.put("a.csv", 'a,b,c\n1,,x\n"",2,"say \\"hi\\""\n3,4,\n')

    lake.copy(from_csv(), to_csv(columnDelimiter=";"))

    written = (lake.out / "rows.csv").read_text("utf-8-sig").splitlines()
    assert written[1:] == ['"1";;"x"', '"";"2";"say \\"hi\\""', '"3";"4";']
