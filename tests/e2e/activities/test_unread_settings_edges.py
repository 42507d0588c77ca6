"""Settings that could slip past unread, and places where `run` and `validate` could disagree."""

import pytest
from adf import (
    activity,
    copy,
    declare,
    define,
    define_stores,
    execute,
    expression,
    fail,
    lookup,
    reference,
    table_dataset,
    wait,
)
from copying import csv_rows, from_csv, from_file, open_lake, to_binary, to_json, tree
from file_activities import at
from refusing import assert_valid, run_failure
from validating import line_at, of_severity, validate, verdicts


@pytest.fixture
def lake(factory):
    lake = open_lake(factory)
    lake.put("a.csv", "id\n1\n")
    factory.define("dataset", "Folder", at())
    factory.define("dataset", "From", from_csv()[0])
    factory.define("dataset", "To", to_json()[0])
    return lake


def delete(**store):
    return activity("Tidy", "Delete", dataset=reference("Dataset", "Folder"), storeSettings=store)


def assert_not_loaded(factory, key):
    (found,) = of_severity(validate(factory), "error")
    assert f'"{key}"' in line_at(factory, found)
    assert found["message"] in factory.run("Main", status=2)["error"]["message"]


def move(**settings):
    return copy("Move", "From", from_csv()[1], "To", to_json()[1], **settings)


@pytest.mark.parametrize("declared", [("String", ""), "String"], ids=["empty", "null"])
def test_a_misspelt_filter_that_comes_out_blank_deletes_nothing(lake, declared):
    step = delete(wildcardFile="@pipeline().parameters.pattern")
    define(lake.factory, step, parameters=declare(pattern=declared))
    assert "wildcardFile" in run_failure(lake.factory)


@pytest.mark.parametrize("first", [None, "*"])
def test_a_filter_is_not_hidden_by_its_name_in_another_case(lake, first):
    define(lake.factory, delete(wildcardFileName=first, wildcardFilename="*.tmp"))
    with lake.factory.start("run", "Main") as process:
        process.communicate()
    assert list(tree(lake.inbox)) == ["a.csv"]


def test_a_misspelt_key_of_a_switchs_case(factory):
    cases = [{"value": "a", "activites": [fail("Stop")]}]
    define(factory, activity("Choose", "Switch", on="a", cases=cases))
    assert_not_loaded(factory, "activites")


def test_a_misspelt_key_of_a_dependency(factory):
    edge = {"activity": "First", "dependencyCondition": ["Failed"]}
    define(factory, wait("First"), wait("Handler") | {"dependsOn": [edge]})
    assert_not_loaded(factory, "dependencyCondition")


def test_a_policy_that_no_run_reads_is_judged_alike(factory):
    define(factory, wait("Pause", policy={"retry": "often"}))
    is_runnable = verdicts(validate(factory))["Main"]["runnable"]
    factory.run("Main", status=0 if is_runnable else 1)


@pytest.mark.parametrize("translator", ['{"mapings": [1]}', "@json('{\"mapings\": [1]}')"])
def test_a_key_in_json_text_is_reported_in_its_activity(lake, translator):
    define(lake.factory, move(translator=translator))
    (found,) = of_severity(validate(lake.factory), "error")
    assert found["line"] > 4, "the activity starts at line 5"


@pytest.mark.parametrize("part", ["guid()", "utcNow('yyyyMMdd')", "rand(1, 9)"])
def test_chance_and_the_clock_are_known_only_to_a_run(lake, part):
    lake.factory.define("dataset", "To", to_json(expression(f"@{{{part}}}.json"))[0])
    define(lake.factory, move())
    assert_valid(lake.factory)
    writes = verdicts(validate(lake.factory))["Main"]["writes"]
    assert writes == [{"linkedService": "lake", "name": "raw/out/*.json"}]


def test_a_copys_log_names_a_file_by_its_path_in_the_store(lake):
    place = {"linkedServiceName": reference("LinkedService", "lake"), "path": "raw/logs"}
    log = {"copyActivityLogSettings": {"logLevel": "Info"}, "logLocationSettings": place}
    lake.copy(from_file("Binary"), to_binary(), logSettings=log)
    (file,) = (lake.root / "logs").rglob("*.csv")
    assert [row["OperationItem"] for row in csv_rows(file)] == ["raw/out/a.csv"]


def test_a_legacy_prefix_does_not_hide_a_wildcard(lake):
    place = {"bucketName": "raw", "prefix": "in/"}
    lake.factory.define(
        "dataset", "Folder", at() | {"type": "AmazonS3Object", "typeProperties": place}
    )
    define(lake.factory, delete(wildcardFileName="*.tmp"))
    assert "only one would count" in run_failure(lake.factory)


def test_validate_shows_no_path_that_comes_from_the_environment(lake):
    lake.factory.env["TOKEN"] = "hunter2"
    lake.factory.write("weir.yaml", {"globalParameters": {"key": "${TOKEN}"}})
    file = expression("@{pipeline().globalParameters.key}.json")
    lake.factory.define(
        "dataset",
        "To",
        to_json(expression("@dataset().file"))[0] | {"parameters": declare(file="String")},
    )
    step = move()
    step["outputs"][0]["parameters"] = {"file": file}
    define(lake.factory, step)
    writes = verdicts(validate(lake.factory))["Main"]["writes"]
    assert writes == [{"linkedService": "lake", "name": "raw/out/*.json"}]


def test_a_misspelt_query_is_named_when_the_dataset_has_no_table(factory):
    define_stores(factory)
    factory.define("dataset", "Table", table_dataset(""))
    source = {"type": "AzureSqlSource", "sqlReaderQuerry": "SELECT 1 AS n"}

    run = execute(factory, lookup("Read", source=source), status=1)

    assert "sqlReaderQuerry" in run["message"]


def test_a_dataset_may_have_its_name_beside_its_settings(factory):
    define_stores(factory)
    factory.write("dataset/Table.json", {"name": "Table", **table_dataset()})

    run = execute(factory, lookup("Read", "SELECT 1 AS n"))

    assert run["activityRuns"][0]["output"]["firstRow"] == {"n": 1}
