"""A watermark load on a trigger loses and doubles nothing, wherever its daemon dies.

WEIR_CRASHES sets the number of kills at random moments. If it is set, the daemon is killed after
each write as well as before it.
"""

import contextlib
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time

import pytest
from adf import (
    call,
    chain,
    copy,
    declare,
    define,
    define_stores,
    expression,
    file_dataset,
    for_each,
    lookup,
    record,
    retries,
    returns,
    script,
    seen,
    sql_source,
    until,
    wait,
)
from copying import csv_rows, to_csv
from harness import Factory, only
from plain_http import send
from serving import (
    PATIENCE_SECONDS,
    ApiError,
    NeverReady,
    depends_on_itself,
    serve,
    target,
    tumbling,
    wait_for,
)

CRASHES = int(os.environ.get("WEIR_CRASHES", 15))
ROWS_PER_HOUR = 500
WHILE_IT_RETRIES = 1.2  # Seconds in which a run that waits for room tries the store again.
HOUR = "@{pipeline().parameters.hour}"


class Load:
    """Each hourly window copies the rows above the mark to a file, and then moves the mark."""

    def __init__(self, root, hours):
        self.factory = Factory(root)
        self.hours = hours
        self.out = root / "lake" / "raw" / "out"
        self.args = "--backfill", "--now", "2030-01-02T00:00:00Z"

    def create(self, retry_policy=None):
        factory = self.factory
        self.out.mkdir(parents=True)
        define_stores(factory)
        factory.write("weir.yaml", {"linkedServices": {"lake": {"folder": "lake"}}})
        factory.rows(
            "db",
            f"""CREATE TABLE Orders (id int PRIMARY KEY);
                CREATE TABLE Marks (mark int); INSERT Marks VALUES (0);
                WITH n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n
                           WHERE i < {self.hours * ROWS_PER_HOUR})
                INSERT Orders SELECT i FROM n OPTION (MAXRECURSION 0)""",
        )
        name = expression("@concat(dataset().hour, '.csv')")
        sink = file_dataset("DelimitedText", name, firstRowAsHeader=True)
        factory.define("dataset", "File", sink | {"parameters": declare(hour="String")})
        mark, newest = "@{activity('Mark').output.firstRow.mark}", f"{HOUR} * {ROWS_PER_HOUR}"
        rows = sql_source(f"SELECT id FROM Orders WHERE id > {mark} AND id <= {newest}")
        move = copy("Copy", "Table", rows, "File", to_csv()[1])
        move["outputs"][0]["parameters"] = {"hour": HOUR}
        advance = {"type": "NonQuery", "text": f"UPDATE Marks SET mark = {newest}"}
        define(
            factory,
            *chain(
                lookup("Mark", "SELECT mark FROM Marks"),
                move,
                script("Advance", advance, policy=retry_policy or {}),
            ),
            parameters=declare(hour="String"),
        )
        hour = target(hour="@formatDateTime(trigger().outputs.windowEndTime, 'HH')")
        end = f"2030-01-01T{self.hours:02}:00:00Z"
        windows = tumbling(hour, endTime=end, dependsOn=[depends_on_itself()])
        factory.define("trigger", "Hourly", windows)
        return self

    def copy_to(self, root):
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.factory.root, root)
        return Load(root, self.hours)

    def check_data(self):
        """Every file is whole, and the mark is not ahead of them. Gives the mark."""
        files = sorted(self.out.glob("*.csv"))
        ids = [int(row["id"]) for file in files for row in csv_rows(file)]
        assert ids == list(range(1, len(files) * ROWS_PER_HOUR + 1))
        (row,) = self.factory.rows("db", "SELECT mark FROM Marks")
        assert row["mark"] <= len(ids)
        return row["mark"]

    def has_ended(self, daemon):
        return len(daemon.events("runEnded")) == self.hours

    def finish(self):
        """Serves until the load is over, and checks that each window had exactly one run."""
        with serve(self.factory, *self.args) as daemon:
            runs = daemon.ended_runs(self.hours)
            assert [(run["parameters"]["hour"], run["status"]) for run in runs] == [
                (f"{hour + 1:02}", "Succeeded") for hour in range(self.hours)
            ]
            for run in runs:
                done = daemon.activities(run["runId"], Status="Succeeded")
                assert [entry["activityName"] for entry in done] == ["Mark", "Copy", "Advance"]
            daemon.wait_for(lambda: len(daemon.firings(Status="Succeeded")) == self.hours)
        assert self.check_data() == self.hours * ROWS_PER_HOUR
        # A kill just before its rename leaves a hidden draft, which no listing shows.
        files = sorted(name for name in os.listdir(self.out) if not name.startswith(".weir-"))
        assert files == [f"{hour + 1:02}.csv" for hour in range(self.hours)]


def serve_until_killed(load, env):
    """Whether the daemon died before the load was over."""
    with contextlib.suppress(NeverReady), serve(load.factory, *load.args, env=env) as daemon:
        daemon.wait_for(lambda: daemon.process.poll() is not None or load.has_ended(daemon))
        status = daemon.stop()
        assert status in (0, -signal.SIGKILL), daemon.log()
        return status != 0
    return True


def test_a_kill_at_each_write_in_turn(tmp_path, shim):
    pristine = Load(tmp_path / "pristine", hours=1).create(retries(1))
    for moment in itertools.count(1, step=1 if "WEIR_CRASHES" in os.environ else 2):
        print("moment", moment)
        load = pristine.copy_to(tmp_path / "load")
        was_killed = serve_until_killed(load, shim | {"FAULT_KILL_AT": str(moment)})
        load.check_data()
        load.finish()
        if not was_killed:
            break
    assert moment > 20


def test_kills_at_random_moments(tmp_path):
    pristine = Load(tmp_path / "pristine", hours=12).create(retries(CRASHES))
    chance = random.Random(6)
    kills = 0
    while kills < CRASHES:
        load = pristine.copy_to(tmp_path / "load")
        while kills < CRASHES and load.check_data() < load.hours * ROWS_PER_HOUR:
            with serve(load.factory, *load.args):
                time.sleep(chance.uniform(0, 0.05))
            kills += 1
        load.finish()


def test_nested_control_flow_survives_kill_after_kill(factory, steps, shim):
    """Every daemon dies at one of its first writes, so the run inches on through all of them."""
    count = "length(variables('seen'))"
    poll = chain(steps.get("Poll"), record(f"@{count}"))
    answer = returns(counted=("Expression", "@variables('seen')"))
    loop = until("Loop", f"@equals({count}, 2)", *poll)
    define(factory, *chain(loop, answer), name="Child", concurrency=2)
    define(factory, steps.get("Aside"), name="Aside")
    collect = record("@createArray(item(), activity('Call').output.pipelineReturnValue.counted)")
    body = chain(call("Call", "Child"), call("Spawn", "Aside", False), collect)
    define(factory, for_each("Each", "@range(0, 6)", *body, batchCount=3))
    factory.define("trigger", "Once", tumbling(endTime="2030-01-01T01:00:00Z"))
    args = "--backfill", "--now", "2030-01-02T00:00:00Z"

    chance = random.Random(6)
    for _ in range(CRASHES):
        env = shim | {"FAULT_KILL_AT": str(chance.randint(1, 12))}
        with contextlib.suppress(NeverReady, subprocess.TimeoutExpired):
            with serve(factory, *args, env=env) as daemon:
                daemon.process.wait(0.2)
    with serve(factory, *args) as daemon:
        runs = daemon.ended_runs(13)
    assert [run["status"] for run in runs] == ["Succeeded"] * 13
    assert sorted(seen(runs[0])) == [[item, [0, 1]] for item in range(6)]


def test_a_full_lake_fails_the_run_and_leaves_the_mark(tmp_path, shim):
    load = Load(tmp_path / "load", hours=2).create()
    flag = tmp_path / "full"
    flag.touch()
    env = shim | {"FAULT_FULL_FLAG": str(flag), "FAULT_FULL_BELOW": str(load.out)}
    with serve(load.factory, *load.args, env=env) as daemon:
        (run,) = daemon.ended_runs(1)
        assert run["status"] == "Failed" and "No space left" in run["message"]
        assert (load.check_data(), list(load.out.glob("*"))) == (0, [])
        flag.unlink()
        (window,) = daemon.wait_for(lambda: daemon.firings(Status="Failed"))
        daemon.call("POST", f"triggers/Hourly/triggerRuns/{window['triggerRunId']}/rerun")
        assert [run["status"] for run in daemon.ended_runs(3)][1:] == ["Succeeded"] * 2
    assert load.check_data() == 2 * ROWS_PER_HOUR


@pytest.fixture
def disk(factory, tmp_path, shim):
    """A file. While it exists, the factory's disk is full."""
    flag = tmp_path / "full"
    factory.env |= shim | {"FAULT_FULL_FLAG": str(flag), "FAULT_FULL_BELOW": str(factory.root)}
    return flag


def await_health(daemon, status):
    def is_reported():
        reply = send(f"{daemon.url}/healthz")
        return (reply.status == 200, json.loads(reply.body)["status"]) == (status == "ok", status)

    daemon.wait_for(is_reported)


def test_a_full_store_lets_no_effect_start_and_the_daemon_recovers(factory, steps, disk):
    define(factory, *chain(steps.post("Held"), steps.post("Next")), concurrency=1)
    steps.held.add("Held")
    with serve(factory) as daemon:
        first = daemon.create_run()
        steps.reached("Held")
        disk.touch()
        with pytest.raises(ApiError) as refusal:
            daemon.create_run()
        assert refusal.value.status == 503
        steps.held.clear()
        await_health(daemon, "failing")
        time.sleep(WHILE_IT_RETRIES)
        assert (daemon.events("runEnded"), steps.calls()) == ([], ["Held"])

        disk.unlink()
        assert daemon.finished(first)["status"] == "Succeeded"
        assert steps.calls() == ["Held", "Next"]
        await_health(daemon, "ok")
        assert daemon.finished(daemon.create_run())["status"] == "Succeeded"
        assert (len(daemon.runs()), daemon.stop()) == (2, 0)


@pytest.mark.parametrize("pace", [{"isSequential": True}, {"batchCount": 2}])
@pytest.mark.parametrize("in_children", [False, True], ids=["activities", "children"])
def test_a_loop_waits_for_room_and_does_each_item_once(factory, steps, disk, pace, in_children):
    load = steps.post("Load", "@{pipeline().parameters.n}")
    define(factory, load, name="Child", parameters=declare(n="Int"))
    child = call("Call", "Child", parameters={"n": expression("@item()")})
    body = child if in_children else steps.post("Load", "@{item()}")
    define(factory, for_each("Loop", "@range(0, 6)", body, **pace))
    steps.held |= {"1", "2"}
    with serve(factory) as daemon:
        run_id = daemon.create_run()
        steps.reached("1")
        disk.touch()
        steps.held.clear()
        await_health(daemon, "failing")
        time.sleep(WHILE_IT_RETRIES)
        assert set(steps.calls()) <= set("012")

        disk.unlink()
        assert daemon.finished(run_id)["status"] == "Succeeded"
        assert {run["status"] for run in daemon.runs()} == {"Succeeded"}
        await_health(daemon, "ok")
    assert sorted(steps.calls()) == list("012345")


def test_a_child_that_ends_on_a_full_disk_has_succeeded(factory, steps, disk):
    define(factory, *chain(steps.get("First"), wait("Rest", 2)), name="Child")
    define(factory, *chain(call("Call", "Child"), steps.post("Next")))
    with serve(factory) as daemon:
        run_id = daemon.create_run()
        (child,) = daemon.wait_for(lambda: daemon.runs(PipelineName="Child"))
        daemon.wait_for(lambda: daemon.activities(child["runId"], ActivityName="Rest"))
        disk.touch()
        time.sleep(2 + WHILE_IT_RETRIES)
        disk.unlink()
        assert [run["status"] for run in daemon.ended_runs(2)] == ["Succeeded"] * 2
        assert daemon.finished(run_id)["message"] == ""
    assert steps.calls() == ["First", "Next"]


def test_the_command_says_that_it_waits_for_room(factory, steps, disk):
    define(factory, *chain(steps.post("Held"), steps.post("Next")))
    steps.held.add("Held")
    with factory.start("run", "Main") as process:
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            steps.reached("Held")
            disk.touch()
            steps.held.clear()
            assert any("Waiting for room" in line for line in process.stderr)
            disk.unlink()
            assert process.wait() == 0
        finally:
            watchdog.cancel()
            process.kill()
    assert steps.calls() == ["Held", "Next"]


def test_a_daemon_that_is_killed_while_it_waits_for_room_repeats_no_effect(factory, steps, disk):
    define(factory, *chain(steps.post("Held"), steps.post("Next")))
    steps.held.add("Held")
    with serve(factory) as daemon:
        run_id = daemon.create_run()
        steps.reached("Held")
        disk.touch()
        steps.held.clear()
        await_health(daemon, "failing")
    disk.unlink()
    with serve(factory) as daemon:
        assert only(daemon.finished(run_id), "Held")["error"]["errorCode"] == "Interrupted"
    assert steps.calls() == ["Held"]


@pytest.mark.parametrize("has_run_before", [True, False])
def test_a_daemon_that_refused_a_run_is_failing_until_there_is_room(factory, disk, has_run_before):
    define(factory, wait("Rest"))
    if has_run_before:
        factory.run("Main")
    with serve(factory) as daemon:
        disk.touch()
        with pytest.raises(ApiError):
            daemon.create_run()
        await_health(daemon, "failing")
        disk.unlink()
        await_health(daemon, "ok")


def test_windows_that_come_due_on_a_full_disk_run_once_there_is_room(factory, steps, disk):
    define(factory, steps.post("Load"))
    with serve(factory, "--backfill", "--now", "2030-01-01T02:30:00Z") as daemon:
        disk.touch()
        factory.define("trigger", "Hourly", tumbling())
        wait_for(lambda: "disk is full" in daemon.log(), daemon.log)
        assert steps.calls() == []
        disk.unlink()
        assert [run["status"] for run in daemon.ended_runs(2)] == ["Succeeded"] * 2
    assert steps.calls() == ["Load"] * 2
