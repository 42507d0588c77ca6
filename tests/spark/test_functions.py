"""Each function gives on Spark what it gives on the embedded engine, at its edges too."""

import json
import math
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from copying import parquet_bytes
from flows import csv_source, file_sink, file_source
from harness import REPOSITORY

TEXTS = [
    *("", " ", "abc", "  Mixed case text ", "a,b,,c", "Straße İ ǅ ﬁ ΟΔΟΣ", "e\u0301 😀 ñ"),
    *("a\nb\r\n", 'it\'s "q" \\ ${x} `t`', "\u00a0x\u2003", "a.b*c", "%_", "YWJj", "YQ=", "\0z"),
]
NUMERALS = [
    *("", " 12 ", "-0", "+7", "1.9", "-1.5", ".5", "5.", "1e3", "1e400", "1e40", "NaN", "0x1f"),
    *("-Infinity", "128", "2147483648", "9223372036854775808", "1,234.5", "12\n", "1d", "t", "No"),
    *("5e-05", "9.9E-2", "-6e-40"),
]
TIMES = [
    *("2024", "2024-2", "2024-02-29", "2023-02-29", "2024-1-5 7:08", "2024-01-05 07", "0001-01-01"),
    *("2024-01-05T07:08:09.1234567Z", "2024-01-05 07:08:09+05:30", "2024-01-05 23:59:60", "x", ""),
    *("1582-10-10 00:00:00", "9999-12-31 23:59:59.999999", "2024-01-05 24:00:00", "2024-01-05 x"),
    *(
        "05/Jan/24 7:08 PM",
        "31/feb/99 12:00 am",
        "Friday, January 5 2024 +0130",
        "20240105",
        *("2024-01-05 07:08:09 +05:30", "2024-01-05 07:08:09.123 +0000", "\u00a020240105"),
        " 2024-01-05 ",
    ),
]
REALS = [0.0, -0.0, 0.5, -0.5, 1.005, 2.5, -2.5, 1234567.891, 1e7, 1e-4, 1e21, 5e-300, 1e300, 27.0]
WHOLES = [0, 1, -1, 2, 3, -3, 7, 100, -100]
MOMENTS = [
    *(datetime(2024, 2, 29, 23, 59, 59, 999999), datetime(2023, 1, 31), datetime(1, 6, 1, 1, 2, 3)),
    *(datetime(1969, 12, 31, 23, 59, 59, 123456), datetime(2021, 1, 3, 12, 0, 0, 120000)),
    *(datetime(2024, 3, 10, 2, 30), datetime(2024, 11, 3, 1, 30), datetime(9000, 12, 31, 13)),
]
DECIMALS = [Decimal(text) for text in "0 0.005 -0.005 0.015 2.500 -1234567.895 9999999.999".split()]
LISTS = [[], [1], [None], [3, 1, 3, None, None, 2]]

GROUPS = {
    "text": (
        {"s": TEXTS, "n": WHOLES},
        """upper(s); lower(s); initCap(s); reverse(s); length(s); ascii(s); trim(s); ltrim(s);
        rtrim(s); trim(s, 'ac '); ltrim(s, 'ab'); rtrim(s, ''); substring(s, n);
        substring(s, n, 2); substring(s, 2, n); left(s, n); right(s, n); dropLeft(s, n);
        dropRight(s, n); lpad(s, n, 'xy'); rpad(s, n, 'xy'); lpad(s, n, ''); instr(s, 'c');
        instr(s, ''); locate('c', s); locate('c', s, n); levenshtein(s, 'abñ');
        startsWith(s, 'a'); endsWith(s, ''); like(s, 'a%'); like(s, `\\%\\_`); like(s, `a\\bc`);
        rlike(s, `^a.b`); regexMatch(s, `\\d|c$`); replace(s, 'a'); replace(s, '', 'x');
        replace(s, '.', '$1'); translate(s, 'abca', 'xy');
        regexReplace(s, `(\\w)(\\w)`, `$2\\$$1`); regexExtract(s, `(b+)`);
        regexExtract(s, `(a)|(b)`, 2); split(s, ','); split(s, '.'); split(s, '');
        regexSplit(s, `[ ,]+`); substringIndex(s, ',', n); toBase64(lpad(s, 70, 'x'));
        fromBase64(s); length(fromBase64(s)); md5(s); sha1(s); sha2(256, s); crc32(s);
        md5(s, n); concatWS('|', s, s); s + 'it\\'s ${x}'; s <=> 'ABC'; s < 'b';
        greatest(s, 'b'); least(s); toString(toBinary(s)); char(abs(n) * 500 + 1);
        toString([s]); toString(@(a = s, b = [n])); coalesce(s, 'none'); soundex(s); normalize(s);
        jaroWinkler(s, 'abc'); escape(s, 'json'); escape(s, 'java'); escape(s, 'ecmascript');
        escape(s, 'xml'); escape(s, 'html'); unescape(escape(s, 'html'), 'html');
        unescape(escape(s, 'java'), 'java'); sha2(384, s, toLong(n), n > 0); blake2b(64, s, n);
        regexReplace(s, `\\b\\p{Alpha}(?=\\w)`, '_'); regexSplit(s, `(?<=,)`); char(n);
        toBase64(s, 'UTF-16')""",
    ),
    "numerals": (
        {"s": NUMERALS},
        """toByte(s); toShort(s); toInteger(s); toLong(s); toFloat(s); toDouble(s);
        toDecimal(s, 5, 1); toDecimal(s, 38, 0); toBoolean(s); isInteger(s); isDecimal(s);
        toDouble(s, '#,###.#'); s > 3""",
    ),
    "times as text": (
        {"s": TIMES},
        """toDate(s); toTimestamp(s); toDate(s, 'yyyy-M-d'); toDate(s, 'yyyyMMdd');
        toDate(s, 'yyyy'); toTimestamp(s, 'dd/MMM/yy h:mm a');
        toTimestamp(s, 'EEEE, MMMM d yyyy Z'); toDate(s, 'yyyyDDD');
        toTimestamp(s, 'yyyy-MM-dd\\'T\\'HH:mm:ss.SSSSSSSX');
        toTimestamp(s, 'yyyy-MM-dd HH:mm:ssXXX'); toTimestamp(s, 'yyyy-MM-dd HH:mm:ss')""",
    ),
    "reals": (
        {"x": [*REALS, math.inf, math.nan], "n": WHOLES},
        """toString(x); toInteger(x); toLong(x); toFloat(x); toDecimal(x, 12, 2); toBoolean(x);
        abs(x); x / n; x % n; pMod(x, n); round(x); round(x, 2); round(x, -2); round(x, 2, 1);
        round(x, 0, 2); round(x, 1, 3); round(x, 1, 4); round(x, 0, 6); round(x, 0, 7); sqrt(x);
        cbrt(x); log(x); log10(x); log(x, 2); power(x, 2); isNan(x); x > 1; x == 0;
        greatest(x, 1.5); toString([x]); toString(toFloat(x)); iif(abs(x) < 1e15, ceil(x));
        iif(abs(x) < 1e15, floor(x)); iif(abs(x) < 1e15, toString(x, '#,##0.00'));
        iif(abs(x) < 1e15, toString(x, '000.#%')); asin(x); atan2(x, n); tanh(x);
        iif(!isNan(x), md5(x, toFloat(x)))""",
    ),
    "exact numbers": (
        {"d": pa.array(DECIMALS, pa.decimal128(10, 3)), "n": WHOLES},
        """d + n; d - 0.5; d * d; d * n; d / n; n / d; d % n; toString(d); toInteger(d);
        ceil(d); floor(d); toDecimal(d, 9, 2); toDecimal(d, 3, 3); toString(toDecimal(d, 3, 3));
        toDouble(d); round(d, 2); toString(d, '#,##0.00'); toString(d, '0.0%');
        toString(n, '000'); toString([d]); d == n; toDecimal(d, 38, 18) / toDecimal(7, 38, 18);
        toDecimal(d, 30, 20) + d; n / 2; n % 2; pMod(n, -2); n & 6; n | 1; n ^ 5; toString(n);
        toTimestamp(n * 86399999L); toDecimal(n > 0)""",
    ),
    "times": (
        {"t": MOMENTS, "n": WHOLES},
        """toString(t); toString(toDate(t)); toLong(t); year(t); month(t); dayOfMonth(t);
        dayOfWeek(t); dayOfYear(t); weekOfYear(t); hour(t); minute(t); second(t);
        millisecond(t); addDays(t, n); addDays(toDate(t), n); addMonths(t, abs(n));
        addMonths(toDate(t), abs(n)); t + hours(n); lastDayOfMonth(t);
        monthsBetween(t, toTimestamp('2023-03-31 06:00:00')); toString([t]);
        t - toTimestamp('2020-01-01 00:00:00'); toDate(t) - toDate('2020-01-01');
        t > '2023-06-01'; iif(year(t) > 1900 && year(t) < 3000, fromUTC(t, 'America/New_York'));
        fromUTC(t, 'GMT+5');
        iif(year(t) > 1900 && year(t) < 3000, toUTC(t, 'America/New_York'));
        toString(t, 'YY w W F u k K MMM', 'de'); crc32(t, toDate(t));
        toString(t, 'yyyy yy M MM MMM MMMM d dd D DDD E EEEE');
        toString(t, 'H HH h hh a m mm s ss SSS SSSSSS Z X z \\'o\\'\\'clock\\' [#]')""",
    ),
    "arrays": (
        {"a": pa.array(LISTS, pa.list_(pa.int32())), "n": WHOLES},
        """a[n]; size(a); in(a, n); slice(a, n); slice(a, n, 2); slice(a, 2, n); distinct(a);
        a + [n]; flatten([a, a]); map(a, #item * n); mapIndex(a, #index + #item);
        filter(a, #item > n); find(a, #item < 3); contains(a, #item == n);
        reduce(a, 0, #acc + #item, #result * 2); toString(a);
        map(a, map([1, 2], #item_2 + #item)); keyValues(['k', 'l'], [n, 1])['k']; a == [1];
        sort(a, compare(#item1, #item2)); sort(a, #item2 - #item1); union(a, [n]); except(a, [n]);
        intersect(a, [n, 3]); mapLoop(n, #index); mapIf(a, #index > 1, #item + n);
        toString(keyValues(['k'], [a])); @(p = a, q = n).q""",
    ),
}


def same(a, b):
    """Java's mathematical functions may differ from the C library's in their last digit."""
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=4e-16) or repr(a) == repr(b)
    if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        return all(map(same, a, b))
    return a == b and type(a) is type(b)


def on_both(flows, router, *steps):
    """The tables that each engine writes, and their warnings."""
    results = []
    for engine in ("embedded", "spark"):
        router.settings = router.settings | {"engine": engine}
        flows.run(*steps, file_sink("result", "parquet", "truncate: true"))
        results.append((pq.read_table(next(flows.out.glob("*.parquet"))), flows.warnings))
    return results


def assert_same(results, labels):
    (embedded, warned), (spark, warned_on_spark) = results
    assert embedded.num_rows == spark.num_rows > 0
    faults = {}
    for ours, theirs in zip(embedded.to_pylist(), spark.to_pylist(), strict=True):
        given = {name: value for name, value in ours.items() if name not in labels}
        for name in labels:
            if not same(ours[name], theirs[name]):
                fault = f"{given}: {ours[name]!r}, but on Spark {theirs[name]!r}"
                faults.setdefault(labels[name], {}).setdefault(
                    (repr(ours[name]), repr(theirs[name])), fault
                )
    assert not faults, "\n".join(f"{e} of {f}" for e in faults for f in [*faults[e].values()][:4])
    assert [str(field.type).replace("element", "item") for field in embedded.schema] == [
        str(field.type).replace("element", "item").replace(" not null", "")
        for field in spark.schema
    ]
    assert warned == warned_on_spark


def derived(expressions, stream="rows"):
    labels = {f"v{number}": text for number, text in enumerate(expressions)}
    columns = ", ".join(f"{name} = {text}" for name, text in labels.items())
    return f"{stream} derive({columns}) ~> result", labels


def cases(file):
    lines = (REPOSITORY / "tests" / "dataflow" / "cases" / file).read_text().splitlines()
    return [case for case in map(json.loads, lines) if "error" not in case]


@pytest.fixture
def rows(flows):
    flows.put("rows.csv", "s,n\na,1\na,3\nb,\n")
    return csv_source("s as string, n as integer", name="rows")


@pytest.mark.parametrize("half", [0, 1])
def test_the_cases_of_expressions(flows, router, rows, half):
    every = cases("expressions.jsonl") + cases("reference.jsonl")
    texts = [case["expression"] for case in every][half::2]
    step, labels = derived(text for text in texts if "current" not in text)
    assert_same(on_both(flows, router, rows, step), labels)


@pytest.mark.parametrize("case", cases("rows.jsonl"), ids=lambda case: case["steps"][:50])
def test_the_cases_of_rows_and_groups(flows, router, rows, case):
    steps = [
        *case["steps"].replace("~> result", "~> whole").split("\n"),
        "whole select(mapColumn(v)) ~> result",
    ]
    assert_same(on_both(flows, router, rows, *steps), {"v": case["steps"]})


@pytest.mark.parametrize("group", GROUPS)
def test_every_pair_of_awkward_values(flows, router, group):
    columns, expressions = GROUPS[group]
    steps = []
    for name, values in columns.items():
        array = (
            pa.array(values, pa.int32() if name == "n" else None)
            if type(values) is list
            else values
        )
        with_null = pa.concat_arrays([array, pa.nulls(1, array.type)])
        flows.put(f"{name}.parquet", parquet_bytes({name: with_null}))
        kind = {"s": "string", "n": "integer", "x": "double", "t": "timestamp"}.get(name)
        kind = kind or {"d": "decimal(10,3)", "a": "integer[]"}[name]
        source = f"from{name}" if len(columns) > 1 else "rows"
        steps += [
            file_source("parquet", f"{name} as {kind}", f"fileName: '{name}.parquet'", name=source)
        ]
    if len(columns) > 1:
        sides = ", ".join(f"from{name}" for name in columns)
        steps += [f"{sides} join(true(), joinType: 'cross') ~> rows"]
    step, labels = derived(text.strip() for text in expressions.split(";"))
    assert_same(on_both(flows, router, *steps, step), labels)


AGGREGATES = """count(); count(n); countIf(n > 1); countDistinct(n); countDistinct(n, d);
sum(n); sum(d); sumIf(n > 1, d); avg(n); avg(d); avg(big); avgIf(n > 1, n); min(d);
maxIf(n < 3, day); first(n); last(n); first(n, true()); last(n, true()); collect(n);
collectUnique(n); round(stddev(n), 9); round(variancePopulation(n), 9);
sumDistinct(d); countAllDistinct(n); round(covarianceSample(n, n), 9); round(skewness(n), 9) + 0;
round(kurtosis(n), 9)"""


@pytest.mark.parametrize(
    "step",
    [
        "rows aggregate(groupBy(k), {}) ~> result",
        "rows sort(desc(d, false), asc(n, true)) ~> sorted\nsorted aggregate({}) ~> result",
        "rows window(over(k), desc(n, true), {}, r = rank(), l = lag(n, 1, 9)) ~> result",
        "rows window(over(k), asc(d, false), startRowOffset: -1L, endRowOffset: 0L, {}) ~> result",
    ],
)
def test_aggregates_in_groups_and_windows(flows, router, step):
    flows.put(
        "rows.parquet",
        parquet_bytes(
            {
                "k": ["a", "b", "a", None, "a", "b", "a"],
                "n": [None, None, 3, 1, 2, None, 3],
                "d": pa.array([*DECIMALS[1:], None], pa.decimal128(10, 3)),
                "big": [2**53 + 1, 1, 1, 2**62, 1, 2, -(2**53)],
                "day": [date(2024, 1, number) for number in range(1, 8)],
            }
        ),
    )
    projection = "k as string, n as long, d as decimal(10,3), big as long, day as date"
    labels = {f"v{number}": text.strip() for number, text in enumerate(AGGREGATES.split(";"))}
    columns = ", ".join(f"{name} = {text}" for name, text in labels.items())
    steps = (file_source("parquet", projection, name="rows"), *step.format(columns).split("\n"))
    extra = {"r": "rank", "l": "lag"} if "rank" in step else {}
    assert_same(on_both(flows, router, *steps), labels | extra)


def test_json_of_any_shape_is_parsed_alike(flows, router):
    documents = [
        '{"a": 12345678.5, "n": 25000000.0, "items": [{"id": 0.0005}, 2, null, {"id": "1.50"}]}',
        '{"a": {"x": [1.5, -2, "3.5\\""]}, "n": -7, "items": {"id": "x"}}',
        '{"a": 1.50, "n": 1e3, "items": []}',
        *("[1]", "null", "7", "{", ""),
    ]
    shape = "(a as string, n as long, items as (id as string)[])"
    steps = [
        flows.given("rows", "s as string", *((text,) for text in documents)),
        f"rows parse(v = s ? {shape}, format: 'json', documentForm: 'singleDocument') ~> result",
    ]
    assert_same(on_both(flows, router, *steps), {"v": "parse"})
