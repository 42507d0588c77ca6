"""The same data flow and Copy on the embedded engine and on a Spark cluster on this machine."""

import json
import os
import runpy
import time
from collections.abc import Callable
from pathlib import Path

import flows
from harness import Bench, expect, seconds

import notebooks

CLUSTER = Path(__file__).parents[1] / "tests" / "spark" / "cluster.py"
DIGEST = "SELECT count(*), sum(hash(COLUMNS(*))) FROM '{}/*.parquet'"


def wait_for(condition: Callable[[], object], explain: Callable[[], str], limit: int) -> None:
    deadline = time.monotonic() + limit
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(explain())
        time.sleep(0.2)


def on_both(bench: Bench, settings: object, title: str, pipeline: str, folder: str) -> None:
    configuration = bench.root / "weir.yaml"
    results = []
    for engine in ("embedded", "spark"):
        chosen = {kind: {"engine": engine} for kind in ("Copy", "ExecuteDataFlow")}
        whole = json.loads(configuration.read_text()) | {
            "dataFlows": settings,
            "activities": chosen,
        }
        configuration.write_text(json.dumps(whole))
        for file in (bench.root / "lake" / folder).glob("*.parquet"):
            file.unlink()
        taken = seconds(lambda: bench.run("run", pipeline))
        results.append((taken, flows.duckdb(bench, DIGEST.format(folder))))
    (embedded, rows), (spark, rows_on_spark) = results
    expect(f"{title}, on Spark", rows_on_spark, rows)
    print(
        f"{title}: embedded {embedded:.1f} s, Spark {spark:.1f} s, {spark / embedded:.0f} times",
        flush=True,
    )


def measure(bench: Bench, rows: int) -> None:
    if "WEIR_SPARK" not in os.environ:
        print("Spark: skipped; ask for it with ./dev bench spark")
        return
    (bench.root / "own").mkdir()
    notebooks.measure(Bench(bench.weir, bench.root / "own"), rows)

    flows.write_parquet(bench, "one", "SELECT 1 AS id")
    flows.define_flow(bench, "trivial", flows.TRIVIAL_SCRIPT, "one")
    towns = f"SELECT i AS number, 'town' || i % 977 AS town FROM range({flows.CUSTOMERS}) t(i)"
    flows.write_parquet(bench, "customers", towns)
    flows.define_flow(bench, "join", flows.JOIN_SCRIPT, "sales", "customers")
    (bench.root / "lake" / "text").mkdir()
    flows.duckdb(bench, f"COPY ({flows.sales(f'FROM range({rows})', 'note')}) TO 'text/rows.csv'")
    place = {"location": {"container": "text", "fileName": "rows.csv"}, "firstRowAsHeader": True}
    bench.dataset("Text", "DelimitedText", "lake", dict(place))
    bench.dataset("Columns", "Parquet", "lake", {"location": {"container": "columns"}})
    bench.copy("copy", "Text", "Columns")

    (bench.root / "cluster").mkdir()
    with runpy.run_path(str(CLUSTER))["Cluster"](bench.root / "cluster", wait_for) as cluster:
        os.environ.update(cluster.env)
        settings = cluster.settings()
        on_both(bench, settings, "A flow of one row", "trivial", "copied")
        for count in (5 * rows, 50 * rows):
            sales = bench.root / "lake" / "sales"
            sales.mkdir(exist_ok=True)
            flows.duckdb(
                bench,
                f"COPY ({flows.sales(f'FROM range({count})', 'note')}) TO 'sales/rows.parquet'",
            )
            on_both(bench, settings, f"Join and aggregate {count:,} rows", "join", "totals")
        on_both(bench, settings, f"Copy {rows:,} rows from CSV to Parquet", "copy", "columns")
