"""A standalone Spark master and two workers, on loopback."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

HERE = Path(__file__).parent
LIMIT_SECONDS = 300
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"


def spark_environment():
    prefix = Path(os.environ["WEIR_SPARK"])
    return {
        "JAVA_HOME": str(prefix / "lib" / "jvm"),
        "SPARK_HOME": str(next(prefix.glob("lib/python3.*/site-packages/pyspark"))),
        "PYSPARK_PYTHON": str(prefix / "bin" / "python"),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    """Each worker has two cores, and an application takes one of each worker's."""

    def __init__(self, folder, wait_for, **conf):
        self.folder = Path(folder)
        self.wait_for = wait_for
        self.env = spark_environment()
        self.programs = Path(self.env["SPARK_HOME"]) / "bin"
        self.processes = []
        self.page = free_port()
        self.master = f"spark://127.0.0.1:{free_port()}"
        self.conf = {
            "spark.cores.max": 2,
            "spark.executor.cores": 1,
            "spark.executor.memory": "1g",
            "spark.ui.enabled": "false",
            **conf,
        }

    def __enter__(self):
        try:
            port = self.master.rpartition(":")[2]
            self.start_daemon("master.Master", self.page, "--port", port)
            self.workers = [self.start_worker() for _ in range(2)]
            self.await_workers()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)

    def start(self, *command, **env):
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                command,
                env=os.environ | self.env | env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def start_daemon(self, name, page, *arguments):
        return self.start(
            self.programs / "spark-class",
            f"org.apache.spark.deploy.{name}",
            *("--host", "127.0.0.1", "--webui-port", str(page), *arguments),
            SPARK_DAEMON_JAVA_OPTS=f"{QUICK_START} -Dspark.master.rest.enabled=false",
            SPARK_LOCAL_DIRS=str(self.folder / f"local{len(self.processes)}"),
        )

    def start_worker(self):
        work = self.folder / f"work{len(self.processes)}"
        arguments = ("--cores", "2", "--memory", "6g", "--work-dir", work, self.master)
        return self.start_daemon("worker.Worker", free_port(), *arguments)

    def await_workers(self):
        self.until(lambda: self.status().get("aliveworkers") == 2)

    def kill(self, process):
        """With what it started, as when its machine goes down."""
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def until(self, condition):
        return self.wait_for(condition, self.logs, LIMIT_SECONDS)

    def logs(self):
        return "\n".join(log.read_text()[-2000:] for log in sorted(self.folder.glob("*.log")))

    def status(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{self.page}/json/", timeout=30) as page:
                return json.load(page)
        except (OSError, ValueError):
            return {}

    def running(self):
        """The ids of the applications that weir has started and not ended."""
        return [app["id"] for app in self.status()["activeapps"] if app["name"] == "weir"]

    def tasks_started(self, application):
        logs = self.folder.glob(f"work*/{application}/*/stderr")
        return {log: re.findall(r"Running task .*", log.read_text()) for log in logs}

    def settings(self, **conf):
        """weir.yaml's `dataFlows`."""
        submit = str(self.programs / "spark-submit")
        conf = self.conf | conf
        return {"engine": "spark", "master": self.master, "submit": submit, "conf": conf}

    def share_one_application(self):
        """A `submit` that hands weir's driver to an application which is running already."""
        address = self.folder / "shared.socket"
        options = [f"--conf={key}={value}" for key, value in self.conf.items()]
        self.start(
            self.programs / "spark-submit",
            *(f"--master={self.master}", "--name=shared", "--conf=spark.log.level=WARN"),
            *("--conf=spark.sql.shuffle.partitions=4", "--driver-memory=2g", *options),
            *(HERE / "shared_application.py", "serve", address),
        )
        self.until(address.exists)
        submit = self.folder / "submit"
        script = f'exec "{sys.executable}" "{HERE}/shared_application.py" submit "{address}" "$@"'
        submit.write_text(f"#!/bin/sh\n{script}\n")
        submit.chmod(0o755)
        return str(submit)
