"""weir at the size of each other benchmark, and at ten times that.

Time should grow no more than tenfold, and a copy's memory should stay flat, under 128 MB.
"""

import os
import shutil
from collections.abc import Callable

import copies
import scheduling
from harness import Bench, Work, timed

FACTOR = 10


def once(bench: Bench, define: Callable[[Bench, int], Work], size: int) -> tuple[Work, float, int]:
    """The work, time and peak memory of one run, in a factory with no earlier data or history."""
    shutil.rmtree(bench.root)
    bench.root.mkdir()
    work = define(Bench(bench.weir, bench.root), size)
    # Otherwise weir would wait while its input is written to disk.
    os.sync()
    time, peak = timed(work.run)
    work.check()
    return work, time, peak


def grow(bench: Bench, define: Callable[[Bench, int], Work], size: int) -> Work:
    """Gives the work of the larger size, and leaves its data in place."""
    _, before, low = once(bench, define, size)
    work, after, high = once(bench, define, size * FACTOR)
    print(
        f"{work.title}: {after:.2f} s, {after / before:.1f} times the {before:.2f} s for {size:,},"
        f" peak {high} MB against {low} MB",
        flush=True,
    )
    return work


def measure(bench: Bench, rows: int) -> None:
    grow(bench, scheduling.chain, scheduling.CHAIN)
    grow(bench, scheduling.loop, rows // 40)
    copies.text_beside_polars(bench, grow(bench, copies.from_csv, rows))
    grow(bench, copies.from_sql, rows)
    grow(bench, copies.small_files, rows // 200)
