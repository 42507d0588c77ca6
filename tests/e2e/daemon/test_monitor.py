"""The routes behind the monitor, where a browser's test would not reach."""

import urllib.error
import urllib.parse
import urllib.request

import pytest
from adf import (
    chain,
    declare,
    define,
    expression,
    fail,
    for_each,
    set_variable,
    wait,
)
from harness import Factory
from serving import serve, view


def refusal(*args, **settings):
    with pytest.raises(urllib.error.HTTPError) as caught:
        view(*args, **settings)
    return caught.value.code


def previews(daemon, run, path):
    (attempt,) = view(daemon, f"runs/{run}/activity", path=path)["attempts"]
    return {
        label: view(daemon, f"runs/{run}/rows", ordinal=attempt["ordinal"], sink=index)
        for index, label in enumerate(attempt["written"])
    }


def test_only_the_link_or_the_token_signs_in(factory):
    define(factory, wait("Rest"))
    with serve(factory) as daemon:
        (serving,) = daemon.wait_for(lambda: daemon.events("serving"))
        code = serving["link"].partition("#code=")[2]

        key = view(daemon, "session", {"code": code}, key="")["key"]

        assert view(daemon, "factory", key=key)["pipelines"] == ["Main"]
        assert daemon.token not in (code, key)
        assert refusal(daemon, "session", {"code": code[:-1]}, key="") == 401
        for route in ("factory", "overview", "runs", "events", "pipelines/Main"):
            assert refusal(daemon, route, key=code) == 401


def test_the_link_expires_after_an_hour_and_a_session_does_not(factory, shim):
    define(factory, wait("Rest"))
    later = factory.root / "later"
    with serve(factory, env=shim | {"FAULT_LATER_FLAG": str(later)}) as daemon:
        (serving,) = daemon.wait_for(lambda: daemon.events("serving"))
        code = {"code": serving["link"].partition("#code=")[2]}
        key = view(daemon, "session", code, key="")["key"]

        later.touch()

        assert refusal(daemon, "session", code, key="") == 401
        assert view(daemon, "factory", key=key)["pipelines"] == ["Main"]
        assert view(daemon, "session", {"code": daemon.token}, key="")["key"] == key


def test_a_variable_that_began_as_a_secret_stays_masked_in_an_iteration(factory):
    variables = {"held": {"type": "String", "defaultValue": "@pipeline().parameters.key"}}
    loop = for_each("Each", "@range(0, 1)", wait("Rest"))
    define(factory, loop, parameters=declare(key="SecureString"), variables=variables)
    run = factory.run("Main", key="correct-horse-battery")["runId"]
    with serve(factory) as daemon:
        asked = {"text": "@toUpper(variables('held'))", "in": "/Each[0]"}

        assert view(daemon, f"runs/{run}/evaluate", asked)["value"] == "**********"


def test_the_overview_tells_a_handled_failure_from_a_failure(factory):
    define(factory, fail("Break"), wait("Mend", after={"Break": "Failed"}), name="Handled")
    define(factory, fail("Break"), name="Broken")
    runs = {name: factory.run(name, status=name == "Broken") for name in ("Handled", "Broken")}
    with serve(factory) as daemon:
        overview = view(daemon, "overview")

        assert [run["runId"] for run in overview["handled"]] == [runs["Handled"]["runId"]]
        assert [run["runId"] for run in overview["failed"]] == [runs["Broken"]["runId"]]


def test_the_runs_come_in_pages_with_none_missed(factory):
    define(factory, wait("Rest"))
    define(factory, wait("Rest"), name="Other")
    with serve(factory) as daemon:
        wanted = []
        for _ in range(51):
            wanted.insert(0, daemon.create_run("Main"))
            daemon.create_run("Other")

        first = view(daemon, "runs", pipeline="main")
        second = view(daemon, "runs", pipeline="main", cursor=first["cursor"])

        assert [run["runId"] for run in first["runs"] + second["runs"]] == wanted
        assert second["cursor"] is None


def test_an_expression_sees_the_chosen_iteration(factory):
    body = set_variable("Keep", "last", expression("@string(mul(item(), 2))"))
    loop = for_each("Each", "@range(0, 12)", body, isSequential=True)
    define(factory, *chain(wait("Before"), loop), variables=declare(last="String"))
    run = factory.run("Main")["runId"]
    text = "@{item()} @{activity('Keep').output.value} @{activity('Before').status}"
    with serve(factory) as daemon:
        seen = [
            view(daemon, f"runs/{run}/evaluate", {"text": text, "in": f"/Each[{n}]"})["value"]
            for n in (1, 10)
        ]

    assert seen == ["1 2 Succeeded", "10 20 Succeeded"]


@pytest.mark.parametrize("sample", ["deltalake", "scd2"])
def test_the_sinks_of_a_data_flow_are_previewed(sample, tmp_path):
    factory = Factory.from_sample(sample, tmp_path / sample)
    (file,) = (
        file
        for file in (factory.root / "pipeline").iterdir()
        if "ExecuteDataFlow" in file.read_text()
    )
    run = factory.run(file.stem)
    (flow,) = (a for a in run["activityRuns"] if a["activityType"] == "ExecuteDataFlow")
    with serve(factory) as daemon:
        listed = view(daemon, f"runs/{run['runId']}/activities")["activities"]
        (path,) = (one["path"] for one in listed if one["name"] == flow["activityName"])

        shown = previews(daemon, run["runId"], path)

    for sink, metrics in flow["output"]["runStatus"]["metrics"].items():
        assert len(shown[sink]["rows"]) >= metrics["rowsWritten"] > 0
