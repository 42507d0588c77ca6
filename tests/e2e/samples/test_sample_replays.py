"""Each sample's run, exported through the management API, replays as it was."""

import json
import re

import pytest
from exports import replay
from harness import REPOSITORY, Factory
from loopback import Reply
from serving import serve

ONLY_WEIRS = {"expression", "on", "items", "inputs", "outputs", "linkedServiceName"}
NEED_SPARK = {"fabric", "medallion"}
SAMPLES = {
    "cdc": ["Scheduled"],
    "cdc-logging": ["Scheduled_Logging"],
    "cdc-multitables": ["Scheduled_Multitables"],
    "change-tracking": ["SyncMembers"],
    "control-table": ["LoadStock"],
    "deltalake": ["Deltalake"],
    "metadata-driven": ["LoadTables"],
    "native-cdc": ["LoadPrices"],
    "postgres": ["LoadOrders"],
    "rest": ["RestAPI"],
    "router": ["Upload", "Router"],
    "scd2": ["LoadCustomers"],
    "schema": ["Schema_lookup"],
    "watermark": ["LoadSales"],
}


def export(sample, daemon, run_id):
    run = daemon.call("GET", f"pipelineruns/{run_id}")
    activities = daemon.activities(run_id)
    sample.write(f"night/{run_id}.json", run)
    sample.write(f"night/{run_id}-activities.json", {"value": activities})

    for entry in activities:
        if entry["activityType"] == "ExecutePipeline" and entry["output"]:
            export(sample, daemon, entry["output"]["pipelineRunId"])


def in_azures_shape(entry):
    """Without what only weir's API says: a container's input, and an iteration's number."""
    given = {k: v for k, v in (entry["input"] or {}).items() if k not in ONLY_WEIRS}
    iteration = entry["iteration"]
    lane = "" if iteration is None else f"hash{iteration}"
    return entry | {"input": given, "iteration": None, "iterationHash": lane}


def test_no_sample_is_left_out():
    assert set(SAMPLES) | NEED_SPARK == {
        file.parent.name for file in REPOSITORY.glob("samples/*/weir.yaml")
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_it_replays_alike_and_shows_an_edit(name, tmp_path, server):
    sample = Factory.from_sample(name, tmp_path / name)
    sample.env["API_PORT"] = str(server.server_port)
    server.respond = lambda _: Reply({"data": []})
    with serve(sample) as daemon:
        for pipeline in SAMPLES[name]:
            run = daemon.finished(daemon.create_run(pipeline))
        export(sample, daemon, run["runId"])

    replayed = replay(sample)
    assert (replayed["status"], replayed["differences"]) == (run["status"], [])
    assert run["status"] == "Succeeded"

    for file in sample.root.glob("night/*-activities.json"):
        entries = json.loads(file.read_text())["value"]
        sample.write(file, {"value": [in_azures_shape(entry) for entry in reversed(entries)]})
    assert replay(sample)["differences"] == []

    for file in sample.root.glob("pipeline/*.json"):
        marked = r'\g<0>"edited": true, '
        file.write_text(re.sub(r'"(source|dataflow)":\s*\{(?=\s*"[tr])', marked, file.read_text()))
    assert "edited" in json.dumps(replay(sample, status=1)["differences"])
