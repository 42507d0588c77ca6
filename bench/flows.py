"""Data flows, beside the same work written by hand for DuckDB and for `deltalake`.

Each side is a whole process. The targets are 1.1 for the join and 1.0 for the merge.

DELTALAKE_PYTHON is the interpreter of bench/deltalake.yml, which has an optimised `deltalake`.
"""

import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from copies import python
from harness import Bench, compare, expect, seconds

CUSTOMERS = 100_000
STARTS = 9
STEPS = 200

# Each runs in a process of its own: a child's peak memory starts at its parent's.
DUCKDB = """
import os, sys, duckdb
os.chdir(sys.argv[1])
print(duckdb.execute({sql!r}).fetchall())
"""
DELTALAKE_WRITE = """
import sys, deltalake, pyarrow.parquet
deltalake.write_deltalake(sys.argv[1], pyarrow.parquet.read_table(sys.argv[2]))
"""
DELTALAKE_MERGE = """
import sys, deltalake, pyarrow.parquet
changes = pyarrow.parquet.read_table(sys.argv[2])
merge = deltalake.DeltaTable(sys.argv[1]).merge(changes, "t.id = s.id", "s", "t")
merge.when_matched_update_all().when_not_matched_insert_all().execute()
"""
DELTALAKE_DIGEST = """
import sys, deltalake, duckdb
files = deltalake.DeltaTable(sys.argv[1]).file_uris()
digest = "SELECT count(*), sum(hash(id, customer, quantity, cents, note)) FROM read_parquet(?)"
print(*duckdb.execute(digest, [files]).fetchall()[0])
"""

JOIN_SCRIPT = """
source(output(id as long, customer as long, quantity as integer, cents as long, note as string),
    format: 'parquet', fileSystem: 'sales') ~> sales
source(output(number as long, town as string),
    format: 'parquet', fileSystem: 'customers') ~> customers
sales, customers join(customer == number, joinType: 'inner') ~> joined
joined aggregate(groupBy(town),
    orders = count(), total = sum(quantity * cents), most = max(cents)) ~> totals
totals sink(format: 'parquet', fileSystem: 'totals') ~> out
"""
JOIN_SQL = """
COPY (
    SELECT town, count(*) AS orders, sum(quantity * cents)::BIGINT AS total, max(cents) AS most
    FROM 'sales/*.parquet' JOIN 'customers/*.parquet' ON customer = number
    GROUP BY town
) TO 'totals.parquet'
"""
MERGE_SCRIPT = """
source(format: 'parquet', fileSystem: 'changes') ~> changes
changes alterRow(upsertIf(true())) ~> marked
marked sink(format: 'delta', fileSystem: 'delta', folderPath: 'ours',
    insertable: false, upsertable: true, keys: ['id']) ~> out
"""
TRIVIAL_SCRIPT = """
source(format: 'parquet', fileSystem: 'one') ~> one
one sink(format: 'parquet', fileSystem: 'copied') ~> out
"""


def duckdb(bench: Bench, sql: str) -> str:
    return python(DUCKDB.format(sql=sql), bench.root / "lake")


def write_parquet(bench: Bench, folder: str, query: str) -> Path:
    file = bench.root / "lake" / folder / "rows.parquet"
    file.parent.mkdir(parents=True)
    duckdb(bench, f"COPY ({query}) TO '{folder}/{file.name}'")
    return file


def sales(ids: str, note: str) -> str:
    return (
        f"SELECT id, id * 7919 % {CUSTOMERS} AS customer, (id % 50)::INT AS quantity,"
        f" id * 31 % 99991 AS cents, '{note}-' || id * 2654435761 % 1000003 AS note"
        f" FROM ({ids}) ids(id)"
    )


def define_flow(bench: Bench, name: str, script: str, *sources: str) -> None:
    """Defines a pipeline of the same name to run it."""
    lake = {"linkedService": {"referenceName": "lake"}}
    settings = {
        "sources": [{"name": source, **lake} for source in sources],
        "sinks": [{"name": "out", **lake}],
        "script": script,
    }
    bench.define("dataflow", name, {"type": "MappingDataFlow", "typeProperties": settings})
    activity = {
        "name": "Flow",
        "type": "ExecuteDataFlow",
        "typeProperties": {"dataflow": {"referenceName": name}},
    }
    bench.define("pipeline", name, {"activities": [activity]})


def start_up(bench: Bench) -> None:
    write_parquet(bench, "one", "SELECT 1 AS id")
    define_flow(bench, "Trivial", TRIVIAL_SCRIPT, "one")
    times = [seconds(lambda: bench.run("run", "Trivial")) for _ in range(STARTS)]
    print(f"A flow of one row: {statistics.median(times):.2f} s", flush=True)


def long_flow(bench: Bench) -> None:
    write_parquet(bench, "ten", "SELECT range AS id FROM range(10)")
    for name, length in (("Short", 1), ("Long", STEPS)):
        # Each step reads what the last one made, and every fourth is a filter.
        steps = [
            f"s{n} filter(id >= 0) ~> s{n + 1}"
            if n % 4 == 3
            else f"s{n} derive(id = id + 1) ~> s{n + 1}"
            for n in range(length)
        ]
        source = "source(output(id as long), format: 'parquet', fileSystem: 'ten') ~> s0"
        sink = f"s{length} sink(format: 'parquet', fileSystem: '{name}', truncate: true) ~> out"
        define_flow(bench, name, "\n".join([source, *steps, sink]), "s0")

    compare(
        f"A flow of {STEPS} steps on ten rows",
        lambda: bench.run("run", "Long"),
        "a flow of one step",
        lambda: bench.run("run", "Short"),
        turns=STARTS,
    )
    least = duckdb(bench, "SELECT min(id), count(*) FROM 'Long/*.parquet'").strip()
    expect("The long flow's rows", least, f"[({STEPS * 3 // 4}, 10)]")


def join_and_aggregate(bench: Bench, rows: int) -> None:
    write_parquet(bench, "sales", sales(f"FROM range({rows})", "sale"))
    customers = f"SELECT range AS number, 'Town ' || range % 977 AS town FROM range({CUSTOMERS})"
    write_parquet(bench, "customers", customers)
    define_flow(bench, "Join", JOIN_SCRIPT, "sales", "customers")
    compare(
        f"Join and aggregate, {rows:,} rows",
        lambda: bench.run("run", "Join"),
        "the same SQL in DuckDB",
        lambda: duckdb(bench, JOIN_SQL),
        lambda: shutil.rmtree(bench.root / "lake" / "totals", ignore_errors=True),
    )
    ours, theirs = (
        duckdb(bench, f"FROM '{files}' ORDER BY town")
        for files in ("totals/*.parquet", "totals.parquet")
    )
    if ours != theirs:
        sys.exit(f"The flow gave {ours[:200]} and DuckDB gave {theirs[:200]}.")


def merge(bench: Bench, rows: int) -> None:
    """Half of the changes update rows all over the table, and half are new."""
    half = rows // 40
    ids = f"SELECT range * 40 FROM range({half}) UNION ALL FROM range({rows}, {rows + half})"
    changes = write_parquet(bench, "changes", sales(ids, "changed"))
    start, ours, theirs = (
        bench.root / "lake" / "delta" / name for name in ("start", "ours", "theirs")
    )
    first_rows = write_parquet(bench, "first", sales(f"FROM range({rows})", "sale"))
    python(DELTALAKE_WRITE, start, first_rows)
    define_flow(bench, "Merge", MERGE_SCRIPT, "changes")
    baseline = os.environ.get("DELTALAKE_PYTHON", sys.executable)

    def restore() -> None:
        for table in (ours, theirs):
            shutil.rmtree(table, ignore_errors=True)
            shutil.copytree(start, table)

    compare(
        f"Merge of {2 * half:,} rows into {rows:,}",
        lambda: bench.run("run", "Merge"),
        "deltalake",
        lambda: subprocess.check_call([baseline, "-c", DELTALAKE_MERGE, theirs, changes]),
        restore,
    )
    mine, other = (python(DELTALAKE_DIGEST, table).split() for table in (ours, theirs))
    if mine != other or int(mine[0]) != rows + half:
        sys.exit(f"The count and digest are {mine} after weir and {other} after deltalake.")


def measure(bench: Bench, rows: int) -> None:
    start_up(bench)
    long_flow(bench)
    join_and_aggregate(bench, rows * 5)
    merge(bench, rows)
