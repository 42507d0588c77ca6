"""Items are found, find one another, and are described in their own files."""

import json
from statistics import mean

import pytest
from adf import activity, declare, expression
from fabric_items import (
    SHOP,
    ZERO,
    copy,
    from_shop,
    id_of,
    into,
    lake_table,
    object_id_of,
)
from harness import CORPUS, Factory, only
from loopback import Reply
from validating import line_at, of_severity, verdicts

WORKSPACES = CORPUS.with_name("corpus-fabric")
ONE_ROW = from_shop("SELECT 1 AS id")


def give(text):
    value = [{"key": "answer", "value": {"type": "Expression", "content": text}}]
    return activity(
        "Give",
        "SetVariable",
        variableName="pipelineReturnValue",
        value=value,
        setSystemVariable=True,
    )


def invoke(pipeline_id, **settings):
    return activity("Call", "InvokePipeline", pipelineId=pipeline_id, workspaceId=ZERO, **settings)


def given_by(run):
    return only(run, "Give")["output"]["value"]["answer"]


def answer_of(space, text, *options, **properties):
    space.pipeline("Main", [give(text)], **properties)
    return given_by(space.run("Main", *options))


@pytest.mark.parametrize(
    "item_id",
    [
        id_of("Lake"),
        object_id_of("Lake").upper(),
        id_of("only its name is known"),
        "@pipeline().parameters.lake",
    ],
)
def test_each_way_to_name_a_lakehouse_leads_to_it(space, item_id):
    dataset = lake_table("t", item_id=item_id)
    if item_id != id_of("only its name is known"):
        dataset["linkedService"]["name"] = id_of("x").replace("-", "_")
    space.perform(
        copy(ONE_ROW, into(dataset)), parameters=declare(lake=("string", object_id_of("Lake")))
    )
    assert space.table("t") == [(1,)]


def test_an_item_goes_by_its_display_name_in_any_folder_and_encoding(space):
    content = json.dumps({"properties": {"activities": [give("@pipeline().PipelineName")]}})
    about = {"type": "DataPipeline", "displayName": "Load sales"}
    space.write("pipelines/old/item.metadata.json", about)
    space.write("pipelines/old/pipeline-content.json", content.encode("utf-16"))
    space.item("Report", "Board")
    assert given_by(space.run("load sales")) == "Load sales"


def test_a_factory_and_a_workspace_may_share_a_folder(space):
    space.define("pipeline", "Older", {"activities": []})
    space.pipeline("Newer", [], under="deep/down")
    assert list(verdicts(space.json("validate"))) == ["Older", "Newer"]


def test_copies_of_a_workspace_each_call_their_own(space):
    for stage in ("dev", "prod"):
        space.pipeline("Child", [give(f"@'{stage}'")], under=stage)
        space.pipeline("Main", [invoke(id_of("Child"))], under=stage)
    output = only(space.run("Main (prod)"), "Call")["output"]
    assert (
        output["properties"]["returnValue"] == output["pipelineReturnValue"] == {"answer": "prod"}
    )


def test_an_item_with_no_id_is_meant_by_an_activity_of_its_name(space):
    space.pipeline("Call", [give("@'found'")])
    space.pipeline("Main", [invoke(id_of("in the service"))])
    assert "holds no pipeline" in space.run("Main", status=1)["message"]

    about = {"type": "DataPipeline", "displayName": "Call"}
    space.write("Call.DataPipeline/.platform", {"metadata": about, "config": {"logicalId": ZERO}})
    assert only(space.run("Main"), "Call")["output"]["pipelineReturnValue"] == {"answer": "found"}


def test_ids_that_a_loop_gives_are_not_merged_by_a_stale_name(space):
    step = copy(ONE_ROW, into(lake_table("t", item_id="@item()")))
    space.perform(activity("Each", "ForEach", items=[id_of("a"), id_of("b")], activities=[step]))
    assert space.table("t", id_of("a")) == space.table("t", id_of("b")) == [(1,)]


def test_an_expression_chooses_a_pipeline_beside_a_broken_one(space):
    space.pipeline("Child", [give("@pipeline().Pipeline")])
    space.item("DataPipeline", "Broken", {"pipeline-content.json": "{"})
    call = invoke(expression("@pipeline().parameters.id"))
    space.pipeline("Main", [call], parameters=declare(id="string"))

    run = space.run("Main", id=object_id_of("Child"))
    assert only(run, "Call")["output"]["pipelineReturnValue"] == {"answer": object_id_of("Child")}
    assert "holds no pipeline" in space.run("Main", id=id_of("other"), status=1)["message"]


def test_what_cannot_run_is_a_need_by_its_name(space):
    space.pipeline("Elsewhere", [invoke(id_of("other"))])
    space.pipeline("Query", [activity("Refresh", "RefreshDataflow", dataflowId=id_of("q"))])
    report = space.json("validate")
    assert report["diagnostics"] == []
    assert id_of("other") in verdicts(report)["Elsewhere"]["needs"][0]
    assert "Dataflow Gen2" in verdicts(report)["Query"]["needs"][0]


def test_a_slip_is_shown_in_the_users_file(space):
    space.pipeline("Main", [copy(ONE_ROW, into(lake_table("t", shema="x")))])
    (found,) = of_severity(space.json("validate", status=1), "error")
    assert found["file"] == "Main.DataPipeline/pipeline-content.json"
    assert '"shema"' in line_at(space, found)


def test_a_notebook_is_found_by_its_id_and_checked(space):
    space.notebook("Good", "%run Shared")
    space.notebook("Shared", "x = 1")
    space.notebook("Scala", "%%spark\nval x = 1")
    space.item("Notebook", "Bare")
    for name in ("Good", "Scala", "Bare", "Absent"):
        step = activity("Work", "TridentNotebook", notebookId=object_id_of(name), workspaceId=ZERO)
        space.pipeline(f"Run{name}", [step])

    report = space.json("validate")
    needs = {name: " ".join(verdict["needs"]) for name, verdict in verdicts(report).items()}
    assert needs["RunGood"] == needs["RunBare"] == ""
    assert "Scala" in needs["RunScala"] and "not in the repository" in needs["RunAbsent"]
    assert [found["code"] for found in report["diagnostics"]] == ["notebook-without-code"]


def test_the_profile_chooses_the_value_set(space):
    variables = [{"name": "size", "type": "Integer", "value": 1}]
    overrides = {"name": "Prod", "variableOverrides": [{"name": "size", "value": "2"}]}
    files = {"variables.json": {"variables": variables}, "valueSets/Prod.json": overrides}
    space.item("VariableLibrary", "Settings", files)
    declared = {"any alias": {"libraryName": "settings", "variableName": "size", "type": "Int"}}

    def size(*options):
        text = "@pipeline().libraryVariables['any alias']"
        return answer_of(space, text, *options, libraryVariables=declared)

    assert (size(), size("--profile", "prod")) == (1, 2)
    space.write("weir.yaml", {"profiles": {"live": {"valueSet": "Prod"}}})
    assert (size(), size("--profile", "Prod"), size("--profile", "live")) == (1, 2, 2)
    space.write("weir.yaml", {"libraryVariables": {"Settings/size": 3}})
    assert size() == 3
    space.write("weir.yaml", {"valueSet": "Pord"})
    assert "Prod" in space.cli("run", "Main", status=2).stderr


def test_a_variable_with_no_library_is_asked_for(space):
    declared = {"v": {"libraryName": "Gone", "variableName": "v", "type": "String"}}
    space.pipeline("Main", [give("@pipeline().libraryVariables.v")], libraryVariables=declared)
    assert '"Gone/v": VALUE' in verdicts(space.json("validate"))["Main"]["needs"][0]
    assert "Gone/v" in space.cli("run", "Main", status=2).stderr


@pytest.mark.parametrize("kind", ["Office365Outlook", "Teams", "PBISemanticModelRefresh"])
def test_a_message_is_recorded_and_not_sent(space, kind):
    step = activity("Tell", kind) | {"typeProperties": {"inputs": {"To": "@{add(1, 1)}"}}}
    told = only(space.perform(step), "Tell")
    assert (told["input"], told["standIn"]) == ({"inputs": {"To": "2"}}, True)


def test_a_web_activity_takes_its_address_from_the_binding(space, server):
    server.respond = lambda _: Reply({"ok": True})
    step = activity("Ask", "WebActivity", relativeUrl="/orders?a=1", method="GET")
    step |= {"externalReferences": {"connection": SHOP}}
    assert f"{SHOP}: {{ url:" in space.perform(step, status=1)["message"]

    space.write("weir.yaml", {"linkedServices": {SHOP: {"url": f"{server.url}/v1"}}})
    assert only(space.run("Main"), "Ask")["output"]["ok"] is True
    assert server.requests[0].path.startswith("/v1/orders")


def test_init_says_what_uses_each_connection(space):
    space.pipeline("Main", [copy(ONE_ROW, into(lake_table("t")))])
    space.cli("init")
    text = (space.root / "weir.yaml").read_text()
    assert "# Used by Main.Move.source" in text and SHOP in text
    space.run("Main")
    assert (space.root / "data/Lake/Tables/t/_delta_log").is_dir()


@pytest.mark.parametrize(
    ("configuration", "expected"),
    [
        ({"type": "Cron", "interval": 1500}, ["03-01T22:59", "03-02T23:59"]),
        ({"type": "Daily", "times": ["14:30", "02:00"]}, ["03-02T01:00", "03-02T13:30"]),
        (
            {"type": "Weekly", "times": ["02:00"], "weekdays": ["Monday"]},
            ["03-04T01:00", "03-11T01:00"],
        ),
        (
            {
                "type": "Monthly",
                "times": ["02:00"],
                "recurrence": 2,
                "occurrence": {
                    "occurrenceType": "OrdinalWeekday",
                    "weekIndex": "Second",
                    "weekday": "Friday",
                },
            },
            ["03-08T01:00", "05-10T00:00"],
        ),
    ],
)
def test_a_schedule_is_a_trigger(space, configuration, expected):
    span = {"startDateTime": "2030-03-01T23:59:00", "endDateTime": "2031-01-01T00:00:00"}
    zone = {"localTimeZoneId": "W. Europe Standard Time"}
    schedules = [{"enabled": True, "configuration": configuration | span | zone}]
    space.notebook("Tidy", "x = 1")
    space.write("Tidy.Notebook/.schedules", {"schedules": schedules})

    shown = space.cli(
        "triggers", "next", "Tidy schedule", "--after", "2030-01-01T00:00:00Z", "--json"
    )
    times = [part[5:16] for part in shown.stdout.split('"') if part.startswith("203")]
    assert times[:2] == expected


@pytest.mark.skipif(not WORKSPACES.is_dir(), reason="needs corpus-fabric beside WEIR_CORPUS")
def test_most_pipelines_of_real_workspaces_are_runnable(tmp_path):
    shares = []
    for folder in (path for path in WORKSPACES.iterdir() if path.is_dir()):
        with Factory(folder).start("--state", str(tmp_path), "validate", "--json") as process:
            found = json.loads(process.communicate()[0])["pipelines"]
        shares.append(mean(verdict["runnable"] for verdict in found))
    assert mean(shares) >= 0.65
