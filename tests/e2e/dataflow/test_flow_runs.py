"""A data flow as an activity: its output, refusals and limits, and `weir peek` of its steps."""

import pyarrow.parquet as pq
import pytest
from adf import declare, expression, file_dataset, reference
from copying import assert_mentions, parquet_bytes, tree
from flows import csv_sink, file_sink, file_source, table_sink


@pytest.fixture
def src(flows):
    return flows.given("src", "id as integer, s as string", (1, "a"), (2, "b"), (3, "c"))


def test_metrics_count_rows_for_each_sink_that_wrote_some(flows, src):
    status = flows.run(
        src,
        flows.given("ids", "ref as integer", (1,), (2,), (8,), (9,)),
        "src, ids exists(id == ref, negate: false) ~> known",
        "src filter(false()) ~> none",
        csv_sink("src", name="files"),
        table_sink("known", name="table"),
        csv_sink("none", name="empty"),
    )
    metrics = status["metrics"]
    assert all(entry.pop("sinkProcessingTime") >= 0 for entry in metrics.values())
    assert metrics == {
        "files": {"rowsWritten": 3, "sources": {"src": {"rowsRead": 3}}},
        "table": {"rowsWritten": 2, "sources": {"src": {"rowsRead": 3}, "ids": {"rowsRead": 4}}},
    }
    assert tree(flows.factory.root / ".weir/default/scratch") == {}


@pytest.mark.parametrize(
    ("step", "name"),
    [
        ("src call(output(x as string)) ~> t", "call"),
        ("src sort(asc(id, true), sideways: true) ~> t", "sideways"),
        ("src, src join(fuzzyCompare(s, s, 80.0), matchType: 'fuzzy') ~> t", "fuzzy"),
        (file_source("cdm", name="t"), "cdm"),
    ],
)
def test_what_is_not_built_is_refused_by_name_before_any_write(flows, src, step, name):
    early = table_sink("src", "saveOrder: 1", name="early")
    message = flows.error(src, early, step, csv_sink("t", "saveOrder: 2"))
    assert_mentions(message, "Unsupported", name)
    assert flows.sql("SELECT name FROM sys.tables") == []


@pytest.mark.parametrize(
    ("sink", "name"),
    [
        (file_sink("src", "excel"), "xcel"),
        (csv_sink("src", "sideways: true"), "sideways"),
    ],
)
def test_a_refused_sink_stops_the_sinks_before_it(flows, src, sink, name):
    early = csv_sink("src", "saveOrder: 1", name="early")
    assert_mentions(flows.error(src, early, sink), "Unsupported", name)


def test_a_rest_source_is_refused_without_a_request(flows, server):
    service = {"type": "RestService", "typeProperties": {"url": server.url}}
    flows.factory.define("linkedService", "api", service)
    dataset = {"type": "RestResource", "linkedServiceName": reference("LinkedService", "api")}
    flows.factory.define("dataset", "Api", dataset)
    bindings = {"src": {"dataset": reference("Dataset", "Api")}}
    message = flows.error("source() ~> src", csv_sink("src"), bindings=bindings)
    assert_mentions(message, "Unsupported", "REST")
    assert server.requests == []


def test_a_fault_in_the_script_names_its_step_and_the_way_out(flows, src):
    message = flows.error(src, "src derive(x = upper(idd)) ~> shout", csv_sink("shout"))
    assert_mentions(message, "DFExecutorUserError", "Job failed due to reason", "'shout'", "'id'")


@pytest.mark.embedded_only
def test_work_larger_than_the_memory_limit_spills(flows):
    """The rows and their sort keys come to over 300 MB."""
    flows.configure(dataFlows={"memoryLimit": "200MB"})
    count = 1000
    flows.run(
        flows.given("A", "a as long", *((n,) for n in range(count))),
        flows.given("B", "b as long", *((n,) for n in range(count))),
        "A, B join(true(), joinType: 'cross') ~> pairs",
        "pairs select(mapColumn(n = b * 1000 + a)) ~> numbers",
        "numbers derive(s = lpad(toString(n), 160, '0')) ~> s",
        "s sort(desc(s, true)) ~> sorted",
        file_sink("sorted", "parquet"),
    )
    (file,) = flows.out.glob("*.parquet")
    assert pq.read_table(file, columns=["n"])["n"].to_pylist() == list(range(count**2))[::-1]


@pytest.mark.embedded_only
def test_a_timeout_stops_a_long_flow_and_leaves_nothing(flows):
    flows.put("a.parquet", parquet_bytes({"n": list(range(10_000))}))
    run = flows.activity_run(
        *(file_source("parquet", "n as long", name=name) for name in "ABC"),
        "A, B join(true(), joinType: 'cross') ~> pairs",
        "pairs, C join(true(), joinType: 'cross') ~> triples",
        "triples aggregate(top = max((A@n + B@n) % (C@n + 1))) ~> top",
        csv_sink("top"),
        settings={"policy": {"timeout": "0.00:00:01"}},
        status=1,
    )
    assert run["status"] == "TimedOut" and run["durationInMs"] < 10_000
    assert tree(flows.out) == tree(flows.factory.root / ".weir/default/scratch") == {}


@pytest.fixture
def peek(flows):
    dataset = file_dataset(
        "DelimitedText", expression("@dataset().file"), "in", firstRowAsHeader=True
    )
    flows.factory.define("dataset", "Text", dataset | {"parameters": declare(file="String")})
    flows.put("a.csv", "id,s\n1,a\n2,b\nx,c\n")
    flows.define(
        "parameters{ low as integer (0), note as string ('none') }",
        "source(output(id as integer, s as string), purgeFiles: true) ~> src",
        "src derive(note = $note) ~> noted",
        "noted split(id > $low, disjoint: false) ~> parts@(high, rest)",
        "noted derive(x = soundex(s)) ~> broken",
        csv_sink("parts@high", "mapColumn(s)"),
        bindings={"src": {"dataset": reference("Dataset", "Text")}},
    )
    return ("peek", "Flow", "-p", "src.file=a.csv", "--step")


def test_peek_shows_a_step_with_its_types(flows, peek):
    assert flows.factory.json(*peek, "noted", "-n", "1") == {
        "columns": [
            {"name": "id", "type": "integer"},
            {"name": "s", "type": "string"},
            {"name": "note", "type": "string"},
        ],
        "rows": [{"id": 1, "s": "a", "note": "none"}],
    }
    shown = flows.factory.cli(*peek, "src")
    assert_mentions(shown.stdout, "NULL", "(3 rows shown)")
    assert_mentions(shown.stderr, "1 value", "'id'")


def test_peek_takes_parameters_as_plain_values(flows, peek):
    note = "it's {s} \\ --"
    shown = flows.factory.json(*peek, "parts@high", "-p", "low=1", "-p", f"note={note}")
    assert shown["rows"] == [{"id": 2, "s": "b", "note": note}]


def test_peek_of_a_sink_changes_nothing(flows, peek):
    before = tree(flows.root)
    assert flows.factory.json(*peek, "out")["rows"] == [{"s": "a"}, {"s": "b"}]
    assert tree(flows.root) == before


@pytest.mark.parametrize(("step", "words"), [("notd", "'noted'"), ("parts", "high, rest")])
def test_peek_helps_with_a_wrong_step(flows, peek, step, words):
    assert_mentions(flows.factory.cli(*peek, step, status=1).stderr, words)


def test_peek_of_a_flow_needs_a_step(flows, peek):
    assert_mentions(flows.factory.cli("peek", "Flow", status=2).stderr, "--step")
