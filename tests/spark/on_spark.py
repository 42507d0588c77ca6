"""A pytest plugin that sends every data flow of the tests it is given to a real Spark cluster."""

import json

import harness
import pytest
from cluster import LIMIT_SECONDS, QUICK_START, Cluster
from harness import Factory
from serving import wait_for


class Router:
    """Puts `settings` in the `dataFlows` of each factory, as weir starts on it."""

    def __init__(self, cluster, settings):
        self.cluster = cluster
        self.settings = settings

    def use_own_application(self, **conf):
        self.settings = self.cluster.settings(**conf)

    def route(self, factory):
        factory.env = self.cluster.env | factory.env
        file = factory.root / "weir.yaml"
        text = file.read_text() if file.exists() else ""
        if text.startswith("{"):
            file.write_text(json.dumps(json.loads(text) | {"dataFlows": self.settings}))
        else:
            text = text.partition("\ndataFlows:")[0]
            file.write_text(f"{text}\ndataFlows: {json.dumps(self.settings)}\n")

    def check(self, run):
        for entry in run["activityRuns"]:
            if entry["activityType"] == "ExecuteDataFlow" and entry["status"] == "Succeeded":
                assert entry["output"]["runStatus"]["engine"] == self.settings["engine"]
        return run


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    conf = {f"spark.{role}.extraJavaOptions": QUICK_START for role in ("driver", "executor")}
    with Cluster(tmp_path_factory.mktemp("spark"), wait_for, **conf) as running:
        yield running


@pytest.fixture(scope="session")
def shared_submit(cluster):
    return cluster.share_one_application()


@pytest.fixture(autouse=True)
def router(request, cluster, monkeypatch):
    if request.node.get_closest_marker("embedded_only"):
        pytest.skip("is about the embedded engine")
    settings = cluster.settings()
    if not request.node.get_closest_marker("own_application"):
        settings["submit"] = request.getfixturevalue("shared_submit")
    chosen = Router(cluster, settings)
    start, run = Factory.start, Factory.run
    monkeypatch.setattr(Factory, "start", lambda f, *args: chosen.route(f) or start(f, *args))
    monkeypatch.setattr(Factory, "run", lambda *args, **named: chosen.check(run(*args, **named)))
    monkeypatch.setattr(harness, "HANG_SECONDS", LIMIT_SECONDS)
    return chosen
