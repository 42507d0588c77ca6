"""Many trivial activities, beside as many trivial tasks in Luigi."""

import contextlib
import sqlite3
from collections.abc import Sequence

from harness import SHORT_TURNS, Bench, Work, alternate, compare, expect, peer

CHAIN = 100
LUIGI_ITEMS = 2000
LOOP_LIMIT = 100_000

# Each task is done in memory, and Luigi keeps no history.
LUIGI = """
import sys, luigi
count, chained, done = int(sys.argv[1]), sys.argv[2] == "chain", set()
class Step(luigi.Task):
    n = luigi.IntParameter()
    def requires(self):
        return [Step(self.n - 1)] if chained and self.n > 0 else []
    def complete(self):
        return self.n in done
    def run(self):
        done.add(self.n)
tasks = [Step(count - 1)] if chained else [Step(n) for n in range(count)]
luigi.build(tasks, local_scheduler=True, log_level="ERROR")
sys.exit(len(done) != count)
"""


def in_turn(kind: str, settings: Sequence[object]) -> list[dict[str, object]]:
    """An activity for each of the settings, which waits for the one before it."""
    return [
        {
            "name": f"{kind}{n}",
            "type": kind,
            "dependsOn": [{"activity": f"{kind}{n - 1}", "dependencyConditions": ["Succeeded"]}]
            if n
            else [],
            "typeProperties": properties,
        }
        for n, properties in enumerate(settings)
    ]


def rests(count: int) -> list[dict[str, object]]:
    return in_turn("Wait", [{"waitTimeInSeconds": 0}] * count)


def check_history(bench: Bench, expected: int) -> None:
    with contextlib.closing(sqlite3.connect(bench.root / ".weir/default/runs.db")) as store:
        (done,) = store.execute(
            "SELECT count(*) FROM activity_runs WHERE status = 'Succeeded'"
            " AND run_id = (SELECT id FROM runs ORDER BY sequence DESC)"
        ).fetchone()
    expect("Activities in the history", done, expected)


def pipeline(bench: Bench, title: str, activities: object, runs: int) -> Work:
    bench.define("pipeline", "Steps", {"activities": activities})
    return Work(title, lambda: bench.run("run", "Steps"), lambda: check_history(bench, runs))


def chain(bench: Bench, length: int) -> Work:
    return pipeline(bench, f"A chain of {length:,} activities", rests(length), length)


def loop(bench: Bench, items: int) -> Work:
    """Shares the items among as few loops as ADF's limit allows."""
    ranges = [f"@range(0, {min(left, LOOP_LIMIT)})" for left in range(items, 0, -LOOP_LIMIT)]
    loops = [
        {"items": {"type": "Expression", "value": value}, "activities": rests(1)}
        for value in ranges
    ]
    return pipeline(bench, f"ForEach over {items:,}", in_turn("ForEach", loops), items + len(loops))


def measure(bench: Bench, rows: int) -> None:
    work = chain(bench, CHAIN)
    compare(work.title, work.run, "Luigi", lambda: peer(LUIGI, CHAIN, "chain"), turns=SHORT_TURNS)
    work.check()
    tasks = min(LUIGI_ITEMS, rows // 40)
    for items in (rows // 40, rows // 20):
        work = loop(bench, items)
        time, ratio, peak = alternate(work.run, lambda: peer(LUIGI, tasks, "apart"))
        work.check()
        print(
            f"{work.title}: {items / time:,.0f} a second,"
            f" {items / tasks / ratio:.0f} times Luigi's rate, peak {peak} MB",
            flush=True,
        )
