"""Workers, drivers and masters that go away, and runs that are stopped."""

import json
import os
import signal
from pathlib import Path

import pyarrow.compute as pc
import pytest
from cluster import LIMIT_SECONDS, free_port
from copying import assert_mentions, parquet_bytes, tree
from deltalake import DeltaTable
from flows import file_sink, file_source
from harness import only

pytestmark = pytest.mark.own_application
SMALL_TASKS = {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": 12}


class Job:
    """A flow that writes `size` squared rows over a Delta table's one row."""

    def __init__(self, flows, router):
        self.flows = flows
        self.router = router
        self.cluster = router.cluster
        router.settings["engine"] = "embedded"
        flows.run(flows.given("old", "n as long", (-1,)), file_sink("old", "delta"))
        self.before = tree(flows.out)
        router.use_own_application(**SMALL_TASKS)

    def start(self, size):
        for name in "ab":
            self.flows.put(f"{name}.parquet", parquet_bytes({name: list(range(size))}))
        self.flows.define(
            *(
                file_source("parquet", f"{n} as long", f"fileName: '{n}.parquet'", name=n)
                for n in "ab"
            ),
            "a, b join(true(), joinType: 'cross') ~> pairs",
            f"pairs derive(n = a * {size} + b, id = uuid(), h = sha2(256, a, b)) ~> wide",
            "wide sort(desc(h, true)) ~> sorted",
            file_sink("sorted", "delta", "overwrite: true"),
        )
        self.weir = self.flows.factory.start("run", "Main", "--json")
        (self.application,) = self.cluster.until(self.cluster.running)

    def tasks(self):
        return self.cluster.tasks_started(self.application)

    def await_task(self):
        self.cluster.until(lambda: any(self.tasks().values()))

    def finish(self, status):
        try:
            printed, _ = self.weir.communicate(timeout=LIMIT_SECONDS)
        finally:
            self.weir.kill()
        assert self.weir.returncode == status, printed
        self.cluster.until(lambda: not self.cluster.running())
        return only(json.loads(printed), "Transform") if printed else None

    def children(self):
        lists = Path(f"/proc/{self.weir.pid}/task").glob("*/children")
        return [int(child) for file in lists for child in file.read_text().split()]

    def changed_nothing(self):
        return tree(self.flows.out) == self.before


@pytest.fixture
def job(flows, router):
    return Job(flows, router)


def test_a_worker_that_is_killed_changes_nothing_in_the_result(job, cluster):
    job.start(1000)
    doomed = cluster.workers.pop()
    folder = Path(doomed.args[doomed.args.index("--work-dir") + 1])

    def is_writing():
        logs = [log for log in job.tasks() if log.is_relative_to(folder)]
        return any("Saved output of task" in log.read_text() for log in logs)

    try:
        cluster.until(is_writing)
        assert job.weir.poll() is None and job.changed_nothing()
        cluster.kill(doomed)
        status = job.finish(0)["output"]["runStatus"]
    finally:
        cluster.kill(doomed)
        cluster.workers.append(cluster.start_worker())
        cluster.await_workers()
    assert (status["applicationId"], status["metrics"]["out"]["rowsWritten"]) == (
        job.application,
        10**6,
    )
    table = DeltaTable(job.flows.out).to_pyarrow_table()
    assert sorted(table["n"].to_pylist()) == list(range(10**6))
    assert pc.count_distinct(table["id"]).as_py() == 10**6


def test_a_lost_driver_fails_the_activity_and_leaves_the_table(job):
    job.start(100_000)
    job.await_task()
    (driver,) = job.children()
    os.kill(driver, signal.SIGKILL)
    assert_mentions(job.finish(1)["error"]["message"], "driver", "signal 9")
    assert job.changed_nothing()


def test_a_cancel_ends_the_application(job):
    job.start(100_000)
    job.await_task()
    job.weir.send_signal(signal.SIGINT)
    assert job.finish(130)["status"] == "Cancelled" and job.changed_nothing()


def test_the_application_ends_when_weir_is_killed(job):
    job.start(100_000)
    job.await_task()
    job.weir.kill()
    job.finish(-signal.SIGKILL)
    assert job.changed_nothing()


def test_a_timeout_ends_the_application(job):
    pipeline = job.flows.factory.root / "pipeline" / "Main.json"
    definition = json.loads(pipeline.read_text())
    definition["properties"]["activities"][0]["policy"] = {"timeout": "0.00:00:30"}
    pipeline.write_text(json.dumps(definition))
    job.start(100_000)
    assert job.finish(1)["status"] == "TimedOut" and job.changed_nothing()


def test_a_master_that_cannot_be_reached_is_named(job, flows, router):
    router.settings["master"] = f"spark://127.0.0.1:{free_port()}"
    message = flows.error(flows.given("new", "n as long", (1,)), file_sink("new", "delta"))
    assert_mentions(message, router.settings["master"], "Connection refused")


def test_a_staging_folder_that_is_not_shared_loses_no_row_in_silence(
    job, flows, router, monkeypatch
):
    """This path is another folder in each process."""
    monkeypatch.chdir(flows.factory.root)
    router.settings["staging"] = "/proc/self/cwd/staging"
    nothing = file_source("parquet", "a as long", "fileName: 'none'", "ignoreNoFilesFound: true")
    steps = (
        nothing,
        "src aggregate(n = count()) ~> one",
        file_sink("one", "delta", "overwrite: true"),
    )
    assert_mentions(flows.error(*steps), "What an executor wrote", "dataFlows.staging")
