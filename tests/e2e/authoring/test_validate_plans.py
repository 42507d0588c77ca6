"""`weir validate` refuses what a run would refuse from the definition alone, and nothing else."""

import json

import pytest
from adf import (
    activity,
    call,
    chain,
    copy,
    declare,
    define,
    expression,
    for_each,
    lookup,
    reference,
    script,
    web,
)
from copying import (
    behaving,
    from_csv,
    from_file,
    from_json,
    from_sql,
    json_lines,
    open_lake,
    tabular,
    to_binary,
    to_csv,
    to_file,
    to_json,
    to_parquet,
    to_table,
)
from file_activities import at
from flows import csv_sink, csv_source, table_sink
from refusing import assert_need_in_both, assert_valid, needs, run_failure, with_key
from sql_activities import procedure
from validating import line_at, of_severity, validate, verdicts

BYTES = from_file("Binary", "a.csv")
MOVING = {"deleteFilesAfterCompletion": True}
LAKE = {"lake": {"folder": "data/lake"}}


@pytest.fixture
def lake(factory):
    lake = open_lake(factory)
    lake.put("a.csv", "id\n1\n")
    return lake


def move(factory, source, sink, **settings):
    factory.define("dataset", "From", source[0])
    factory.define("dataset", "To", sink[0])
    return copy("Move", "From", source[1], "To", sink[1], **settings)


def case(words, source=None, sink=None, **settings):
    return pytest.param(words, source or from_csv(), sink or to_csv(), settings, id=words)


@pytest.mark.parametrize(
    ("words", "source", "sink", "settings"),
    [
        case("only to and from another Binary", BYTES),
        case("cannot be merged", BYTES, behaving("MergeFiles", to_binary())),
        case("copyBehavior", sink=behaving("Shuffle", to_csv())),
        case("deleteFilesAfterCompletion", from_csv(store=MOVING), to_json()),
        case("cannot have a file name", sink=to_csv(writing={"maxRowsPerFile": 5})),
        case("has a wildcard", sink=to_csv("*.csv")),
        case("fileExtension", from_sql("SELECT 1 AS id"), to_file("DelimitedText", None)),
        case("quoteAllText", from_sql("SELECT 1 AS id"), to_csv(writing={"quoteAllText": False})),
        case("quoteChar", from_csv(quoteChar="''")),
        case("modifiedDatetimeStart", from_csv(store={"modifiedDatetimeStart": "soon"})),
        case("range", from_file("Excel", "a.xlsx", range="B2:")),
        case("reads an ordinal", from_json(), translator=tabular(({"ordinal": 1}, "id"))),
        case("sqlWriterTableType", sink=to_table(sqlWriterStoredProcedureName="Add")),
        case("tableOption", sink=to_table(tableOption="replace")),
        case("parallelCopies", parallelCopies=-1),
        case("retry", policy={"retry": "often"}),
    ],
)
def test_a_wrong_copy_is_an_error_with_the_words_of_the_run(lake, words, source, sink, settings):
    define(lake.factory, move(lake.factory, source, sink, **settings))
    (found,) = of_severity(lake.factory.json("validate", status=1), "error")
    assert words in found["message"] and found["message"] in run_failure(lake.factory)


@pytest.mark.parametrize(
    ("words", "source", "sink", "settings"),
    [
        case("Iceberg", from_file("Iceberg", "a")),
        case("Excel", sink=to_file("Excel", "a.xlsx")),
        case("lz4", from_csv(compressionCodec="lz4")),
        case("validationMode", from_file("Xml", "a.xml", reading={"validationMode": "xsd"})),
        case("array index", sink=to_json(), translator=tabular(("id", {"path": "$['a'][0]"}))),
        case(
            "typeConversion",
            translator=tabular(typeConversion=False, typeConversionSettings={"culture": "de-DE"}),
        ),
    ],
)
def test_an_unsupported_copy_is_a_need_with_the_words_of_the_run(
    lake, words, source, sink, settings
):
    define(lake.factory, move(lake.factory, source, sink, **settings))
    assert_need_in_both(lake.factory, words)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("source", from_csv()[1]),
        ("sink", to_json()[1]),
        ("translator", tabular(("id", "id"))),
        ("translator.mappings", tabular(("id", "id"))["mappings"]),
        ("translator.typeConversion", True),
        ("source.storeSettings", {"wildcardFileName": "a*"}),
        ("source.storeSettings.recursive", False),
        ("source.storeSettings.deleteFilesAfterCompletion", False),
        ("source.storeSettings.modifiedDatetimeStart", "2001-01-01T00:00:00Z"),
        ("source.formatSettings.skipLineCount", 0),
        ("sink.storeSettings.copyBehavior", "MergeFiles"),
        ("sink.formatSettings.filePattern", "setOfObjects"),
        ("skipErrorFile.dataInconsistency", False),
        ("enableSkipIncompatibleRow", True),
        ("parallelCopies", 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_setting_that_only_a_run_knows_is_not_judged(lake, path, value):
    factory = lake.factory
    given = expression("@pipeline().parameters.given.value")
    step = with_key(move(factory, from_csv(), to_json()), f"typeProperties.{path}", given)
    define(factory, step, name="Child", parameters=declare(given="Object"))
    define(factory, call("Call", "Child", parameters={"given": {"value": value, "of": "Main"}}))

    assert_valid(factory)
    factory.run("Main")
    assert json_lines(lake.out / "rows.json") == [{"id": "1"}]


@pytest.mark.parametrize(
    ("path", "placeholder", "value"),
    [
        ("source.storeSettings.modifiedDatetimeStart", "yyyy-MM-dd", "2001-01-01T00:00:00Z"),
        ("sink.storeSettings.copyBehavior", "<behaviour>", "MergeFiles"),
        ("translator", "TODO", '{"type": "TabularTranslator"}'),
    ],
)
def test_a_default_may_be_a_mere_placeholder(lake, path, placeholder, value):
    given = expression("@pipeline().parameters.given")
    step = with_key(move(lake.factory, from_csv(), to_json()), f"typeProperties.{path}", given)
    define(lake.factory, step, parameters=declare(given=("String", placeholder)))

    assert_valid(lake.factory)
    assert placeholder in run_failure(lake.factory)
    lake.factory.run("Main", given=value)


def test_a_loop_over_unknown_items_is_not_judged(lake):
    body = activity("Pause", "Wait", waitTimeInSeconds=expression("@item().seconds"))
    loop = for_each("Loop", "@pipeline().parameters.items", body, batchCount="@rand(1, 5)")
    define(lake.factory, loop, parameters=declare(items="Array"))
    assert_valid(lake.factory)


def test_all_the_needs_of_one_activity_are_listed_with_its_hosts(lake):
    factory = lake.factory
    service = {"url": "https://api.example.com", "authenticationType": "ManagedServiceIdentity"}
    factory.define("linkedService", "api", {"type": "RestService", "typeProperties": service})
    factory.define("linkedService", "db", {"type": "SapBW", "typeProperties": {}})
    rest = {"type": "RestResource", "linkedServiceName": reference("LinkedService", "api")}
    sink = to_table(allowCopyCommand=True, copyCommandSettings={"defaultValues": [{"a": 1}]})
    define(factory, move(factory, (rest, {"type": "RestSource"}), sink))

    verdict = verdicts(factory.json("validate"))["Main"]
    assert verdict["hosts"] == ["api.example.com"]
    for words in ("ManagedServiceIdentity", "a binding", "defaultValues"):
        assert sum(words in need for need in verdict["needs"]) == 1, verdict["needs"]


@pytest.mark.parametrize(
    ("words", "source", "sink", "settings"),
    [
        case("not files in a store", from_sql("SELECT 1 AS id")),
        case("Json", sink=to_json()),
        case("maxRowsPerFile", sink=to_file("Parquet", None, {"maxRowsPerFile": 5})),
        case("compress", from_csv(compressionCodec="gzip"), to_parquet()),
    ],
)
def test_what_spark_would_refuse_of_a_copy(lake, words, source, sink, settings):
    define(lake.factory, move(lake.factory, source, sink, **settings))
    assert_valid(lake.factory)

    spark = {"dataFlows": {"master": "local[1]"}, "activities": {"Copy": {"engine": "spark"}}}
    lake.factory.write("weir.yaml", {"linkedServices": LAKE, **spark})
    assert "Spark" in assert_need_in_both(lake.factory, words)


SOURCE = csv_source("id as integer")
TRANSFORM = activity("Transform", "ExecuteDataFlow", dataflow=reference("DataFlow", "Flow"))
WRONG_STEPS = [
    "src derive(twice = id * * 2) ~> wrong",
    "src derive(twice = missing * 2) ~> wrong",
    "nowhere filter(id > 1) ~> wrong",
]


def flow_error(factory, name="Flow"):
    """The line that the only error points to, which must be in the flow's own file."""
    (found,) = of_severity(factory.json("validate", status=1), "error")
    assert found["file"] == f"dataflow/{name}.json"
    return line_at(factory, found)


@pytest.mark.parametrize("is_called", [True, False])
@pytest.mark.parametrize("step", WRONG_STEPS)
def test_a_wrong_script_is_an_error_at_its_line_in_the_flow(flows, step, is_called):
    flows.define(SOURCE, step, csv_sink("wrong"))
    define(flows.factory, *([TRANSFORM] if is_called else []))
    assert step in flow_error(flows.factory)
    assert [need.split(":")[0] for need in needs(flows.factory)] == ["a fix"] * is_called


def test_a_script_in_one_text_is_wrong_at_the_line_of_that_text(flows):
    file = flows.define(SOURCE, WRONG_STEPS[1], csv_sink("wrong"))
    flow = json.loads(file.read_text())
    settings = flow["properties"]["typeProperties"]
    settings["script"] = "\n".join(settings.pop("scriptLines"))
    flows.factory.write(file, flow)
    define(flows.factory, TRANSFORM)
    assert '"script"' in flow_error(flows.factory)


@pytest.mark.parametrize("step", WRONG_STEPS)
def test_a_wrong_flowlet_is_an_error_in_its_own_file(flows, step):
    parts = "input(output(id as integer), order: 0) ~> src", step, "wrong output() ~> result"
    flows.define(*parts, name="Part", kind="Flowlet")
    use = "src compose(composition: 'Part') ~> used@(result)"
    bindings = {"used": {"flowlet": reference("DataFlow", "Part")}}
    flows.define(SOURCE, use, csv_sink("used@result"), bindings=bindings)
    define(flows.factory, TRANSFORM)
    assert step in flow_error(flows.factory, "Part")


def test_a_function_that_weir_lacks_is_a_need_of_the_caller_and_no_error(flows):
    flows.define(SOURCE, "src derive(x = fuzzyCompare('a', 'b', 80)) ~> near", csv_sink("near"))
    define(flows.factory)
    assert_valid(flows.factory)

    define(flows.factory, TRANSFORM)
    report = flows.factory.json("validate")
    (need,) = verdicts(report)["Main"]["needs"]
    assert need.startswith("a feature: In the data flow 'Flow'") and "fuzzy joins" in need
    assert report["diagnostics"] == []


def accesses(factory):
    verdict = verdicts(validate(factory))["Main"]
    return [
        [(entry["linkedService"], entry["name"]) for entry in verdict[key]]
        for key in ("reads", "writes")
    ]


def test_a_copy_reads_the_tables_of_its_query_and_writes_those_of_its_script(lake):
    query = "WITH o AS (SELECT * FROM sales.Orders) SELECT 'FROM Text' AS t FROM o, Items -- , No"
    sink = to_table("Loaded", preCopyScript="DELETE s FROM stage.Old s; SELECT 1 AS n INTO #own")
    define(lake.factory, move(lake.factory, from_sql(query), sink))
    assert accesses(lake.factory) == [
        [("db", "Items"), ("db", "sales.Orders"), ("db", "stage.Old")],
        [("db", "dbo.Loaded"), ("db", "stage.Old")],
    ]


def test_a_move_writes_its_source_and_an_unknown_name_is_a_star(lake):
    sink = to_binary(expression("@{pipeline().RunId}.bin"))
    define(lake.factory, move(lake.factory, from_file("Binary", "a.csv", store=MOVING), sink))
    assert accesses(lake.factory) == [
        [("lake", "raw/in/a.csv")],
        [("lake", "raw/in/a.csv"), ("lake", "raw/out/*.bin")],
    ]


def test_what_other_activities_read_and_write(lake):
    lake.factory.define("dataset", "Old", at(folder="old"))
    steps = chain(
        lookup("Read"),
        script("Note", "INSERT Log SELECT * FROM Marks"),
        procedure("etl.Finish"),
        activity("Tidy", "Delete", dataset=reference("Dataset", "Old")),
        web("Ask", "https://api.example.com/a?sig=hidden"),
        web("Tell", "https://api.example.com/b", "POST", body="{}"),
    )
    define(lake.factory, *steps)
    assert accesses(lake.factory) == [
        [(None, "https://api.example.com"), ("db", "Marks"), ("db", "dbo.Orders")],
        [
            (None, "https://api.example.com"),
            ("db", "Log"),
            ("db", "etl.Finish"),
            ("lake", "raw/old"),
        ],
    ]


def test_a_flow_reads_its_sources_and_writes_its_sinks(flows):
    flows.define(SOURCE, table_sink("src"))
    define(flows.factory, TRANSFORM)
    assert accesses(flows.factory) == [[("lake", "raw/in")], [("db", "dbo.T")]]
