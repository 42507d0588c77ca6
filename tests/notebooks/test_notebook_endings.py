"""A timeout, a cancel and a killed weir leave no process behind."""

import json
import signal
from pathlib import Path

import pytest
from adf import define
from serving import wait_for
from workspace import LAKE, Workspace

BUSY = f"""
import os, pathlib, subprocess, time
sleeper = subprocess.Popen(["sleep", "1000"])
java = sc._jvm.java.lang.ProcessHandle.current().pid()
folder = dbutils.widgets.get("folder")
print("working")

def endless(n):
    pathlib.Path(folder, "new").write_text(str([own, sleeper_id, os.getpid(), java]))
    pathlib.Path(folder, "new").rename(pathlib.Path(folder, "ids"))
    time.sleep(1000)

own, sleeper_id = os.getpid(), sleeper.pid
spark.range(0, 1, 1, 1).select(udf(endless)("id").alias("v")).write.save("{LAKE}/never")
"""


def is_gone(process):
    state = Path(f"/proc/{process}/stat")
    return not state.exists() or state.read_text().split()[2] == "Z"


def busy(space, **settings):
    return space.databricks("Busy", BUSY, baseParameters={"folder": str(space.root)}, **settings)


def test_a_timeout_ends_the_notebook_and_its_jobs_and_spark_goes_on(tmp_path):
    space = Workspace(tmp_path)
    space.then(space.databricks("Warm", f"spark.range(1).write.save('{LAKE}/warm')"))
    space.then(busy(space, policy={"timeout": "0.00:00:20"}))
    left = f"""
        import json, os
        *ended, java = json.load(open("{tmp_path}/ids"))
        running = [pid for pid in ended if os.path.exists(f"/proc/{{pid}}/cwd")]
        dbutils.notebook.exit(json.dumps([running, os.path.exists(f"/proc/{{java}}/cwd"),
                                          sc.parallelize(range(4)).sum()]))
        """
    space.then(space.databricks("After", left))
    space.perform()

    assert (space.step("Busy")["status"], space.printed("Busy")) == ("TimedOut", "working\n")
    assert space.result("After") == [[], True, 6]
    assert not list(space.lake.glob("raw/never/_delta_log/*.json"))


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_process_outlives_weir(tmp_path, sent, status):
    space = Workspace(tmp_path)
    define(space, busy(space))
    with space.start("run", "Main", "--allow-commands") as weir:
        try:
            wait_for((tmp_path / "ids").exists, seconds=300)
            weir.send_signal(sent)
            assert weir.wait(60) == status
        finally:
            weir.kill()
    ids = json.loads((tmp_path / "ids").read_text())
    wait_for(lambda: all(map(is_gone, ids)), lambda: f"{[p for p in ids if not is_gone(p)]} run")
