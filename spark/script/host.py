"""Keeps one Spark application for weir, and serves each of its activities on a thread.

usage: spark-submit host.py FOLDER

weir writes a line to the pipe FOLDER/invitations for each client. It names a folder with two more
pipes, `requests` and `answers`, which carry one JSON object on each line. A client is gone when its
requests end, and the application ends when the invitations do.
"""

import contextlib
import importlib
import json
import os
import queue
import socket
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any

from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "dataflow" / "spark" / "script"), str(ROOT / "notebooks")]

# Each has a class `Work`, which is made from the session and the name of its jobs' group.
MODULES = {"flow": "driver", "notebook": "weir_notebooks.hosting"}
IDLE_SECONDS = 600  # After that, a daemon gives the memory and the cluster's cores back.
POOLS = 32  # Spark shares the cores fairly between pools, and never forgets one.


def check_master(master: str) -> None:
    """Spark itself would try for a minute, and then not say why it failed."""
    if not master.startswith("spark://"):
        return
    faults = []
    for address in master.removeprefix("spark://").split(","):
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=15).close()
            return
        except (OSError, ValueError) as fault:
            faults.append(str(fault))
    raise ConnectionError(f"The master {master} cannot be reached: {'; '.join(faults)}")


def cause_of(fault: Exception) -> str:
    """The innermost of the messages in a Java stack trace."""
    text = fault.getMessage() if isinstance(fault, PySparkException) else ""
    lines = (text or str(fault)).splitlines() or [type(fault).__name__]
    causes = [line.removeprefix("Caused by: ") for line in lines if line.startswith("Caused by: ")]
    causes += [line[2:] for line in lines if line.startswith(": ") and not causes]
    return (causes or lines)[-1 if causes else 0]


def open_pipe(path: Path) -> IO[bytes]:
    """Without waiting, in case weir is gone already."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return open(descriptor, "rb")


class Host:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.spark: Any = None
        self.clients: set[Path] = set()
        self.served = 0
        self.last_used = time.monotonic()

    def session(self, master: str) -> Any:
        with self.lock:
            if self.spark is None:
                check_master(master)
                self.spark = SparkSession.builder.getOrCreate()
            return self.spark

    def accept(self, folder: Path) -> None:
        self.clients.add(folder)
        self.served += 1
        threading.Thread(target=self.serve, args=(folder, self.served), daemon=True).start()

    def serve(self, folder: Path, number: int) -> None:
        try:
            with contextlib.suppress(FileNotFoundError):
                Client(self, folder, number).serve()
        finally:
            self.last_used = time.monotonic()
            self.clients.discard(folder)

    def watch(self) -> None:
        """Ends an application that is idle, or that its master has dropped."""
        while self.clients or time.monotonic() - self.last_used < IDLE_SECONDS:
            time.sleep(1)
            if self.spark and not self.clients and self.spark._jsc.sc().isStopped():
                break
        end_application()


class Client:
    def __init__(self, host: Host, folder: Path, number: int) -> None:
        self.host = host
        self.folder = folder
        self.number = number
        self.group = folder.name
        self.work: Any = None
        self.is_busy = False
        self.requests: queue.Queue[bytes] = queue.Queue()

    def start(self, work: str, name: str, master: str) -> str:
        spark = self.host.session(master)
        context = spark.sparkContext
        context.setJobGroup(self.group, name, interruptOnCancel=True)
        context.setLocalProperty("spark.scheduler.pool", f"weir-{self.number % POOLS}")
        self.work = importlib.import_module(MODULES[work]).Work(spark, self.group)
        return str(context.applicationId)

    def listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self.requests.put(line)
        self.requests.put(b"")
        if self.is_busy and self.host.spark:
            self.host.spark._jsc.sc().cancelJobGroupAndFutureJobs(self.group)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        self.is_busy = True
        try:
            return {"value": getattr(self.work or self, request.pop("do"))(**request)}
        except Exception as fault:
            return {"error": cause_of(fault)[:2000]}
        finally:
            self.is_busy = False

    def serve(self) -> None:
        with open(self.folder / "answers", "r+b", buffering=0) as answers:
            pipe = open_pipe(self.folder / "requests")
            threading.Thread(target=self.listen, args=(pipe,), daemon=True).start()
            while (line := self.requests.get()).endswith(b"\n"):
                answers.write(json.dumps(self.answer(json.loads(line))).encode() + b"\n")
            if self.work:
                self.work.close()
            answers.write(b"\n")


def end_application() -> None:
    try:
        if context := SparkContext._active_spark_context:
            context.stop()
    finally:
        os._exit(0)


def serve(host: Host, folder: Path) -> None:
    with open_pipe(folder / "invitations") as invitations:
        for name in invitations:
            host.accept(folder / name.decode().strip())


if __name__ == "__main__":
    only = Host()
    threading.Thread(target=only.watch, daemon=True).start()
    with contextlib.suppress(FileNotFoundError):
        serve(only, Path(sys.argv[1]))
    end_application()
