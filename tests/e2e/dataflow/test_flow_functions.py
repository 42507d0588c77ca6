"""Functions of a flow that need more than one row or one file to show."""

import hashlib
import struct
import zlib
from datetime import date

import pytest
from adf import activity, reference
from flows import csv_source, file_sink
from validating import of_severity, validate

ROW = "id as integer, name as string, weight as double, sold as boolean, day as date"


def test_a_hash_is_of_the_values_bytes_end_to_end(flows):
    source = flows.given("src", ROW, (-7, "Åsa", 0.5, True, date(1969, 12, 30)))
    hashes = "a = md5(columns()), b = sha2(512, id, name, weight, sold, day), c = crc32(columns())"
    (row,) = flows.rows(source, f"src derive({hashes}) ~> hashed")

    data = struct.pack("<i", -7) + "Åsa".encode() + struct.pack("<d?i", 0.5, True, -2)
    wanted = (hashlib.md5(data).hexdigest(), hashlib.sha512(data).hexdigest(), zlib.crc32(data))
    assert row[5:] == wanted
    assert flows.warnings == []


def test_the_changelogs_expression_gives_the_hashes_of_the_last_release(flows):
    source = flows.given("src", "n as integer, s as string", (1, None))
    parts = r"concatWS('\u001f', iifNull(toString(n), '\u001e'), iifNull(toString(s), '\u001e'))"
    rows = flows.rows(source, f"src derive(h = md5({parts})) ~> hashed")
    assert rows[0][2] == hashlib.md5(b"1\x1f\x1e").hexdigest()


@pytest.mark.parametrize(
    ("hashed", "warns"), [("a, b", True), ("columns()", True), ("a, '|', b", False), ("a", False)]
)
def test_validate_warns_of_values_that_run_together(flows, hashed, warns):
    steps = csv_source("a as string, b as string"), f"src derive(h = sha1({hashed})) ~> d"
    flows.define(*steps, file_sink("d", "json"))
    step = activity("Shape", "ExecuteDataFlow", dataflow=reference("DataFlow", "Flow"))
    flows.factory.pipeline("Main", [step])

    codes = [found["code"] for found in of_severity(validate(flows.factory), "warning")]
    assert codes == ["hash-collides"] * warns


def with_library(flows, *functions):
    lines = {"sources": [], "sinks": [], "scriptLines": functions}
    flows.factory.define("dataflow", "Own", {"type": "UDFLibrary", "typeProperties": lines})
    flows.libraries = [reference("DataFlow", "Own")]
    return flows.given("src", "n as integer", (3,), (None,))


def test_user_functions_call_each_other_and_take_lambdas(flows):
    source = with_library(
        flows,
        "twice(number) as double = i1 * 2,",
        "table(integer, string) as string[] = map([1, 2], i2 + toString(twice(#item * i1)))",
    )
    rows = flows.rows(source, "src derive(v = map([n], table(#item, '='))) ~> d")
    assert rows == [(3, [["=6.0", "=12.0"]]), (None, [[None, None]])]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ("f(integer) as integer = f(i1) + f(i1)", "call themselves"),
        ("f(integer) as integer = i2", "In the function 'f'"),
        ("f(integer, integer) as integer = i1", "takes 2"),
        ("f(integer) integer = i1", "syntax error"),
    ],
)
def test_a_faulty_user_function(flows, function, words):
    source = with_library(flows, function)
    assert words in flows.error(source, "src derive(v = f(n)) ~> d", file_sink("d", "json"))


def test_random_numbers_are_spread_and_the_same_for_every_reader(flows):
    source = flows.given("src", "n as integer", *((n,) for n in range(400)))
    rows = flows.rows(
        source,
        "src derive(r = random(5)) ~> drawn",
        "drawn select(mapColumn(m = n, q = r)) ~> again",
        "drawn, again join(n == m, joinType: 'inner') ~> both",
    )
    assert all(r == q and 0 <= r < 1 for _, r, _, q in rows)
    assert 160 < sum(r < 0.5 for _, r, _, _ in rows) < 240


def xml(text, shape, wanted):
    return pytest.param(text, shape, "'xml'", wanted, marks=pytest.mark.embedded_only)


@pytest.mark.parametrize(
    ("text", "shape", "options", "wanted"),
    [
        xml(
            "<a k='1'><b>2</b></a>",
            "(a as ({@k} as long, b as long[]))",
            {"a": {"@k": 1, "b": [2]}},
        ),
        xml("<a><b u='m'>2</b></a>", "(a as (b as long))", {"a": {"b": 2}}),
        xml("<a>", "(a as string)", None),
        ('{"a": 1}', "(a as long)", "'json', documentForm: 'arrayOfDocuments'", [{"a": 1}]),
        (
            "a,b\r\n1,x\r\n",
            "(a as long, b as string)",
            "'delimited', columnNamesAsHeader: true",
            {"a": 1, "b": "x"},
        ),
        (
            '"Red" oak,"a,b"',
            "(a as string, b as string)",
            "'delimited'",
            {"a": '"Red" oak', "b": "a,b"},
        ),
    ],
)
def test_parsing(flows, text, shape, options, wanted):
    source = flows.given("src", "s as string", (text,))
    assert flows.rows(source, f"src parse(v = s ? {shape}, format: {options}) ~> p") == [
        (text, wanted)
    ]
    assert flows.warned("became NULL") == (wanted is None)


def test_a_pattern_names_columns_by_its_groups(flows):
    source = flows.given("src", "old_a_1 as long, other as long", (1, 2))
    flows.rows(
        source, "src select(mapColumn(each(patternMatch(`old_(.)_(.)`), $2 + $1 = $$))) ~> s"
    )
    assert flows.columns == ["1a"]
