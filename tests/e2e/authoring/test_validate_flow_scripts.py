"""`weir validate` tells a slip in a data flow's script from what only ADF or a run can follow."""

import json

import pytest
from adf import activity, declare, define, expression, reference
from copying import csv_rows
from flows import csv_sink, csv_source
from refusing import assert_valid, needs, run_failure
from validating import line_at, of_severity

SOURCE = csv_source("id as integer, name as string")


@pytest.fixture(autouse=True)
def people(flows):
    flows.put("a.csv", "id,name\n1,ada\n")


def define_caller(factory, passed=None, **pipeline):
    flow = reference("DataFlow", "Flow", **(passed or {}))
    define(factory, activity("Transform", "ExecuteDataFlow", dataflow=flow), **pipeline)


def add_library(factory, file):
    library = {"scriptLines": ["shout(string) as string = upper(i1)"]}
    factory.define("dataflow", "Library", {"type": "UDFLibrary", "typeProperties": library})

    flow = json.loads(file.read_text())
    flow["properties"]["typeProperties"]["udfLibraries"] = [reference("DataFlow", "Library")]
    factory.write(file, flow)


def only_error(factory):
    (found,) = of_severity(factory.json("validate", status=1), "error")
    return found


def assert_fault_of_the_flow(factory):
    """Both commands must give one message. Gives validate's diagnostic."""
    found = only_error(factory)
    assert found["file"] == "dataflow/Flow.json"
    assert [need.split(":")[0] for need in needs(factory)] == ["a fix"]
    assert found["message"] in run_failure(factory)
    return found


def written_rows(flows, **parameters):
    """Main must be valid. Gives the rows that a run of it writes."""
    assert_valid(flows.factory)
    flows.factory.run("Main", **parameters)
    (file,) = flows.out.glob("*.csv")
    return csv_rows(file)


@pytest.mark.parametrize(
    ("step", "words", "meant"),
    [
        ("src derive(loud = uppper(name)) ~> made", "There is no function 'uppper'", "upper"),
        ("src derve(loud = upper(name)) ~> made", "There is no transformation 'derve'", "derive"),
    ],
    ids=["function", "transformation"],
)
def test_a_misspelt_name_is_an_error_at_its_line(flows, step, words, meant):
    flows.define(SOURCE, step, csv_sink("made"))
    define(flows.factory)
    uncalled = only_error(flows.factory)
    assert words in uncalled["message"] and uncalled["hint"] == f"did you mean '{meant}'?"
    assert step in line_at(flows.factory, uncalled)

    define_caller(flows.factory)
    assert assert_fault_of_the_flow(flows.factory) == uncalled
    assert uncalled["hint"] in run_failure(flows.factory)


def test_an_unknown_function_is_a_fault_until_a_library_has_it(flows):
    file = flows.define(SOURCE, "src derive(loud = shout(name)) ~> made", csv_sink("made"))
    define_caller(flows.factory)
    assert "no function 'shout'" in assert_fault_of_the_flow(flows.factory)["message"]

    add_library(flows.factory, file)
    assert_valid(flows.factory)
    assert needs(flows.factory) == []


@pytest.mark.parametrize("drift", ["allowSchemaDrift: true", "allowSchemaDrift: false"])
def test_the_column_of_a_files_path_may_be_named_in_later_steps(flows, drift):
    flows.define(
        csv_source("id as integer, name as string", "rowUrlColumn: 'file'", drift),
        "src derive(ending = right(file, 5)) ~> made",
        "made select(mapColumn(id, ending)) ~> picked",
        csv_sink("picked"),
    )
    define(flows.factory)
    assert_valid(flows.factory)

    define_caller(flows.factory)
    assert written_rows(flows) == [{"id": "1", "ending": "a.csv"}]


def test_an_unpivot_may_have_only_drifted_columns(flows):
    flows.put("a.csv", "id,jan,feb\n1,10,20\n")
    flows.define(
        csv_source("id as integer", "allowSchemaDrift: true"),
        "src unpivot(output(month as string, sold as string), ungroupBy(id),"
        " lateral: true) ~> long",
        "long sort(asc(sold, true)) ~> sorted",
        csv_sink("sorted"),
    )
    define(flows.factory)
    assert_valid(flows.factory)

    define_caller(flows.factory)
    assert written_rows(flows) == [
        {"id": "1", "month": "jan", "sold": "10"},
        {"id": "1", "month": "feb", "sold": "20"},
    ]


# With no quotes, the default reads as a column, and a parameter has none to read.
UNQUOTED = "parameters{ region as string (north) }"
REQUIRED = "parameters{ region as string }"
BY_PARAMETER = pytest.mark.parametrize(
    "declared", [UNQUOTED, REQUIRED], ids=["wrong default", "no default"]
)


def define_regional_flow(flows, declared):
    flows.define(declared, SOURCE, "src derive(region = $region) ~> made", csv_sink("made"))


@BY_PARAMETER
def test_a_parameter_is_not_judged_while_nothing_calls_the_flow(flows, declared):
    define_regional_flow(flows, declared)
    define(flows.factory)
    assert_valid(flows.factory)


@BY_PARAMETER
@pytest.mark.parametrize(
    "value",
    ["'south'", expression("'@{pipeline().parameters.region}'")],
    ids=["literal", "computed"],
)
def test_a_parameter_that_is_passed_needs_no_default(flows, declared, value):
    define_regional_flow(flows, declared)
    define_caller(flows.factory, {"region": value}, parameters=declare(region="String"))
    assert written_rows(flows, region="south") == [{"id": "1", "name": "ada", "region": "south"}]


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        (UNQUOTED, "no column 'north'"),
        (REQUIRED, "The parameter 'region' has no value, and no default."),
    ],
    ids=["wrong default", "no default"],
)
@pytest.mark.parametrize("passed", [{}, {"region": ""}], ids=["left out", "blank"])
def test_a_parameter_that_is_not_passed_needs_a_sound_default(flows, declared, words, passed):
    define_regional_flow(flows, declared)
    define_caller(flows.factory, passed)
    assert words in assert_fault_of_the_flow(flows.factory)["message"]
