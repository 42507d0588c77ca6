"""Copies: into Parquet from CSV and from the embedded database, and of many small files."""

import functools
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from harness import PLAIN, SHORT_TURNS, Bench, Work, compare, expect, peer, timed

COLUMNS = [f"c{number}" for number in range(7)]
CSV, OURS, THEIRS = "lake/in.csv", "lake/out.parquet", "theirs.parquet"
QUERY = "SELECT * FROM t"

# Each runs in a process of its own: a child's peak memory starts at its parent's.
WRITE_CSV = """
import sys, duckdb
duckdb.sql(f'''
    SELECT n AS c0, 'customer-' || n * 7919 % 1000003 AS c1, 'Street ' || n % 977 || ', Town' AS c2,
        printf('%d.%02d', n % 9973, n % 100) AS c3,
        make_date(2024, n % 12 + 1, n % 28 + 1) AS c4, n % 2 AS c5,
        printf('%016x', n * 2654435761) AS c6
    FROM range({sys.argv[2]}) numbers(n)
''').write_csv(sys.argv[1], header=True)
"""
# It prints the time of its work alone, without Python's start.
POLARS = """
import sys, time, polars
source, target = sys.argv[1:]
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
POLARS_TEXT = (
    'polars.scan_csv(source, infer_schema=False).sink_parquet(target, compression="snappy")'
)
POLARS_TYPED = """
types = dict(c0=polars.Int64, c3=polars.Decimal(12, 2), c4=polars.Date, c5=polars.Int32)
polars.scan_csv(source, infer_schema=False, schema_overrides=types).sink_parquet(
    target, compression="snappy"
)
"""
POLARS_BACK = """
polars.scan_parquet(source).sink_csv(target, quote_style="always", line_terminator="\\r\\n")
"""
TYPES: dict[str, dict[str, object]] = {
    "c0": {"type": "Int64"},
    "c3": {"type": "Decimal", "precision": 12, "scale": 2},
    "c4": {"type": "Date"},
    "c5": {"type": "Int32"},
}
DUCKDB = """
import sys, duckdb
duckdb.read_csv(sys.argv[1], all_varchar=True).write_parquet(sys.argv[2], compression="snappy")
"""
PANDAS_CSV = """
import sys, pandas
pandas.read_csv(sys.argv[1], dtype=str).to_parquet(sys.argv[2], compression="snappy")
"""
PANDAS_SQL = f"""
import sys, pandas, sqlite3
rows = pandas.read_sql_query({QUERY!r}, sqlite3.connect(sys.argv[1]))
rows.to_parquet(sys.argv[2], compression="snappy")
"""
AGGREGATE = """
import sys, duckdb
duckdb.execute("SET enable_progress_bar = false")
print(*duckdb.read_parquet(sys.argv[1]).aggregate(sys.argv[2]).fetchall()[0])
"""


def python(program: str, *arguments: str | Path) -> str:
    return subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)


def check_rows(bench: Bench, rows: int) -> None:
    expect("Rows in Parquet", int(python(AGGREGATE, bench.root / OURS, "count(*)")), rows)


def check_agreement(bench: Bench, name: str) -> None:
    digest = f"count(*), sum(hash({', '.join(COLUMNS)}))"
    ours, theirs = (python(AGGREGATE, bench.root / file, digest) for file in (OURS, THEIRS))
    expect(f"weir's count and digest, against those of {name}", ours, theirs)


def convert(bench: Bench, source: str, program: str) -> None:
    peer(program, bench.root / source, bench.root / THEIRS)


def define_csv(bench: Bench, rows: int) -> None:
    file = bench.root / CSV
    file.parent.mkdir(exist_ok=True)
    python(WRITE_CSV, file, str(rows))
    settings = {"location": {"fileName": file.name}, "firstRowAsHeader": True}
    bench.dataset("csv", "DelimitedText", "lake", settings)


def to_parquet(bench: Bench, title: str, dataset: str, rows: int) -> Work:
    bench.dataset("parquet", "Parquet", "lake", {"location": {"fileName": Path(OURS).name}})
    bench.copy("ToParquet", dataset, "parquet")
    return Work(title, lambda: bench.run("run", "ToParquet"), lambda: check_rows(bench, rows))


def from_csv(bench: Bench, rows: int) -> Work:
    define_csv(bench, rows)
    megabytes = (bench.root / CSV).stat().st_size >> 20
    return to_parquet(bench, f"CSV to Parquet, {rows:,} rows, {megabytes} MB", "csv", rows)


def fill_table(bench: Bench, service: str) -> None:
    """Loads the CSV file into a new table, whose dataset is named for the service."""
    columns = ", ".join(f"{name} varchar(40)" for name in COLUMNS)
    bench.run("sql", service, "-c", f"CREATE TABLE t ({columns})")
    bench.dataset(service, "AzureSqlTable", service, {"table": "t"})
    bench.copy("Fill", "csv", service)
    bench.run("run", "Fill")


def from_sql(bench: Bench, rows: int) -> Work:
    define_csv(bench, rows)
    fill_table(bench, "db")
    return to_parquet(bench, f"Embedded SQL to Parquet, {rows:,} rows", "db", rows)


def small_files(bench: Bench, count: int) -> Work:
    lake = bench.root / "lake"
    for folder in range(min(count, 100)):
        (lake / "small" / str(folder)).mkdir(parents=True)
    for number in range(count):
        (lake / f"small/{number % 100}/{number}.txt").write_text(f"{number}\n" * 200)
    for name in ("small", "ours"):
        bench.dataset(name, "Binary", "lake", {"location": {"folderPath": name}})
    bench.copy("Files", "small", "ours", {"storeSettings": {"recursive": True}})
    return Work(
        f"Byte copy of {count:,} small files",
        lambda: bench.run("run", "Files"),
        lambda: subprocess.check_call(["diff", "-rq", "small", "ours"], cwd=lake),
    )


def beside_peer(bench: Bench, work: Work, name: str, source: str, program: str) -> None:
    theirs = functools.partial(convert, bench, source, program)
    compare(work.title, work.run, name, theirs, turns=1 if name == "pandas" else SHORT_TURNS)
    work.check()
    check_agreement(bench, name)


def beside_polars(bench: Bench, work: Work, program: str, source: str, target: str) -> None:
    ratios, times, peaks = [], [], []
    for _ in range(SHORT_TURNS):
        os.sync()  # Otherwise weir would wait while Polars' file is written to disk.
        mine, peak = timed(work.run)
        theirs = float(peer(POLARS.format(program), bench.root / source, bench.root / target))
        ratios.append(mine / theirs)
        times.append(mine)
        peaks.append(peak)
    mine, ratio = statistics.median(times), statistics.median(ratios)
    print(f"{work.title}: {mine:.2f} s, {ratio:.2f} times Polars, peak {max(peaks)} MB", flush=True)
    work.check()


def text_beside_polars(bench: Bench, work: Work) -> None:
    beside_polars(bench, work, POLARS_TEXT, CSV, THEIRS)
    check_agreement(bench, "Polars")


def back_beside_polars(bench: Bench, rows: int) -> None:
    """From the Parquet file that weir has just made."""
    ours, theirs = bench.root / "lake/back.csv", bench.root / "theirs.csv"
    settings = {"location": {"fileName": ours.name}, "firstRowAsHeader": True}
    bench.dataset("back", "DelimitedText", "lake", settings)
    bench.copy("Back", "parquet", "back")

    def check() -> None:
        # Polars quotes the header too.
        with ours.open("rb") as mine, theirs.open("rb") as other:
            mine.readline(), other.readline()
            digests = [hashlib.file_digest(file, "md5").digest() for file in (mine, other)]
        expect("weir's rows, against those of Polars", *digests)

    work = Work(f"Parquet to CSV, {rows:,} rows", lambda: bench.run("run", "Back"), check)
    beside_polars(bench, work, POLARS_BACK, OURS, theirs.name)


def typed_beside_polars(bench: Bench, rows: int) -> None:
    mappings = [
        {"source": {"name": name}, "sink": {"name": name, **TYPES.get(name, {})}}
        for name in COLUMNS
    ]
    bench.copy("Typed", "csv", "parquet", translator={"mappings": mappings})
    title = f"CSV to typed Parquet, {rows:,} rows"
    work = Work(title, lambda: bench.run("run", "Typed"), lambda: check_agreement(bench, "Polars"))
    beside_polars(bench, work, POLARS_TYPED, CSV, THEIRS)


def beside_scan(bench: Bench, work: Work) -> None:
    """Compiles scan.c against the SQLite that weir links."""
    tools, scan = Path(os.environ["WEIR_ENV"]), bench.root / "scan"
    compiler, source = tools / "bin/x86_64-conda-linux-gnu-gcc", Path(__file__).with_name("scan.c")
    sqlite = f"-I{tools}/include", f"-L{tools}/lib", f"-Wl,-rpath,{tools}/lib", "-lsqlite3"
    subprocess.check_call([compiler, "-O2", "-o", scan, source, *sqlite])
    totals: set[str] = set()
    compare(
        work.title,
        work.run,
        "a bare SQLite scan",
        lambda: totals.add(subprocess.check_output([scan, bench.root / PLAIN, QUERY], text=True)),
        turns=SHORT_TURNS,
    )
    size = f"count(*), sum(strlen(concat({', '.join(COLUMNS)})))"
    expect("The scan's rows and bytes", totals, {python(AGGREGATE, bench.root / OURS, size)})


def beside_cp(bench: Bench, work: Work) -> None:
    lake = bench.root / "lake"

    def clear() -> None:
        for name in ("ours", "theirs"):
            shutil.rmtree(lake / name, ignore_errors=True)
        os.sync()

    compare(
        work.title,
        work.run,
        "cp -r and sync",
        lambda: subprocess.run("cp -r small theirs && sync", shell=True, cwd=lake, check=True),
        clear,
        SHORT_TURNS,
    )
    work.check()


def measure(bench: Bench, rows: int) -> None:
    work = from_csv(bench, rows)
    text_beside_polars(bench, work)
    back_beside_polars(bench, rows)
    typed_beside_polars(bench, rows)
    for name, program in {"DuckDB": DUCKDB, "pandas": PANDAS_CSV}.items():
        beside_peer(bench, work, name, CSV, program)
    work = from_sql(bench, rows)
    fill_table(bench, "plain")
    beside_scan(bench, work)
    beside_peer(bench, work, "pandas", PLAIN, PANDAS_SQL)
    beside_cp(bench, small_files(bench, rows // 200))
