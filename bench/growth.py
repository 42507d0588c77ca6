"""weir at the size of each other benchmark, and at ten times that.

Time should grow no more than tenfold, and a copy's memory should stay flat, under 300 MB.
"""

import os
import shutil
from collections.abc import Callable

import copies
import scheduling
from harness import Bench, Work, seconds, timed

FACTOR = 10


def once(bench: Bench, define: Callable[[Bench, int], Work], size: int) -> tuple[str, float, int]:
    """The title, time and peak memory of one run, in a factory with no earlier data or history."""
    shutil.rmtree(bench.root)
    bench.root.mkdir()
    work = define(Bench(bench.weir, bench.root), size)
    # Otherwise weir would wait while its input is written to disk.
    os.sync()
    time, peak = timed(work.run)
    work.check()
    return work.title, time, peak


def grow(bench: Bench, define: Callable[[Bench, int], Work], size: int) -> float:
    """Gives the time at the larger size, and leaves its data in place."""
    _, before, low = once(bench, define, size)
    title, after, high = once(bench, define, size * FACTOR)
    print(
        f"{title}: {after:.2f} s, {after / before:.1f} times the {before:.2f} s for {size:,},"
        f" peak {high} MB against {low} MB",
        flush=True,
    )
    return after


def measure(bench: Bench, rows: int) -> None:
    grow(bench, scheduling.chain, scheduling.CHAIN)
    grow(bench, scheduling.loop, rows // 40)
    ours = grow(bench, copies.from_csv, rows)
    polars = seconds(lambda: copies.convert(bench, copies.CSV, copies.POLARS))
    copies.check_agreement(bench, "Polars")
    print(f"  which is {ours / polars:.2f} times Polars", flush=True)
    grow(bench, copies.from_sql, rows)
    grow(bench, copies.small_files, rows // 200)
