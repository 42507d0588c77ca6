"""Runs weir on a scratch factory, and times it beside a baseline."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

REPEATS = 3
SHORT_TURNS = 9  # For work of under a second, where noise weighs more.
PLAIN = "plain.db"


class Bench:
    """A scratch factory with a folder `lake`, embedded T-SQL `db` and plain SQLite `plain`."""

    def __init__(self, weir: str, root: Path) -> None:
        self.weir = weir
        self.root = root
        bindings = {
            "lake": {"folder": "lake"},
            "db": {"tsql": "bench.db"},
            "plain": {"sqlite": PLAIN},
        }
        (root / "weir.yaml").write_text(json.dumps({"linkedServices": bindings}))

    def define(self, folder: str, name: str, properties: dict[str, object]) -> None:
        (self.root / folder).mkdir(exist_ok=True)
        definition = {"name": name, "properties": properties}
        (self.root / folder / f"{name}.json").write_text(json.dumps(definition))

    def dataset(self, name: str, kind: str, service: str, settings: dict[str, object]) -> None:
        reference = {"referenceName": service}
        properties = {"type": kind, "linkedServiceName": reference, "typeProperties": settings}
        self.define("dataset", name, dict(properties))

    def copy(
        self, name: str, source: str, sink: str, reading: object = None, translator: object = None
    ) -> None:
        activity = {
            "name": "Copy",
            "type": "Copy",
            "inputs": [{"referenceName": source}],
            "outputs": [{"referenceName": sink}],
            "typeProperties": {"source": reading or {}, "sink": {}, "translator": translator},
        }
        self.define("pipeline", name, {"activities": [activity]})

    def run(self, *arguments: str) -> int:
        """Runs weir, and gives its peak memory in MB."""
        command = [self.weir, "-C", str(self.root), *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return usage.ru_maxrss // 1024

    def rows(self, service: str, sql: str) -> list[list[object]]:
        """The values of the last result set."""
        command = [self.weir, "-C", str(self.root), "sql", service, "--json", "-c", sql]
        result_sets = json.loads(subprocess.check_output(command))["resultSets"]
        return [list(row.values()) for row in result_sets[-1]["rows"]]


class Work(NamedTuple):
    """A pipeline with its data in place. `run` gives the peak memory, and `check` may follow it."""

    title: str
    run: Callable[[], int]
    check: Callable[[], object]


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: found {found!r}, and expected {expected!r}.")


def peer(program: str, *arguments: object) -> str:
    """Runs Python in the environment of bench/environment.yml, and gives what it prints."""
    command = [os.environ["PEERS_PYTHON"], "-c", program, *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def seconds(work: Callable[[], object]) -> float:
    return timed(work)[0]


def alternate(
    ours: Callable[[], int],
    theirs: Callable[[], object],
    prepare: Callable[[], object] = lambda: None,
    turns: int = REPEATS,
) -> tuple[float, float, int]:
    """Gives weir's median time, the median ratio of the times, and weir's peak memory.

    The sides alternate, so that a busy machine slows both alike. `prepare` runs before each pair,
    and is not timed.
    """
    results = []
    for _ in range(turns):
        prepare()
        mine, peak = timed(ours)
        results.append((mine, mine / seconds(theirs), peak))
    times, ratios, peaks = zip(*results, strict=True)
    return statistics.median(times), statistics.median(ratios), max(peaks)


def compare(
    title: str,
    ours: Callable[[], int],
    name: str,
    theirs: Callable[[], object],
    prepare: Callable[[], object] = lambda: None,
    turns: int = REPEATS,
) -> None:
    mine, ratio, peak = alternate(ours, theirs, prepare, turns)
    print(f"{title}: {mine:.2f} s, {ratio:.2f} times {name}, peak {peak} MB", flush=True)
