"""Scans and inserts in embedded T-SQL, beside the same work through a `sqlite:` binding.

Both sides run in weir, on the same SQLite, so the ratio is the price of T-SQL's types and checks.
The target is 1.5. SQLite's text is NOCASE, its nearest match for SQL Server's default collation.
"""

import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import joins
from harness import Bench, compare

BASELINE = "plain SQLite"
COLUMNS = {
    "db": "id int NOT NULL PRIMARY KEY, quantity int NOT NULL, cents bigint NOT NULL,"
    " customer nvarchar(30) NOT NULL, town varchar(20) NOT NULL, stamp datetime2(7) NOT NULL",
    "plain": "id INTEGER NOT NULL PRIMARY KEY, quantity INTEGER NOT NULL, cents INTEGER NOT NULL,"
    " customer TEXT COLLATE NOCASE NOT NULL, town TEXT COLLATE NOCASE NOT NULL,"
    " stamp TEXT NOT NULL",
}
# A scan is repeated in one process, or starting weir would hide the difference.
SCANS_A_RUN = 10


def stamp(row: int) -> str:
    return f"{datetime(2026, 1, 1) + timedelta(seconds=row)}.1234567"


def write_csv(file: Path, rows: int) -> None:
    file.parent.mkdir(exist_ok=True)
    with file.open("w") as text:
        print("id,quantity,cents,customer,town,stamp", file=text)
        text.writelines(
            f"{n},{n % 50},{n * 31 % 99991},customer-{n * 7919 % 1000003},Town {n % 977},"
            f"{stamp(n)}\n"
            for n in range(rows)
        )


def check_agreement(bench: Bench, query: str) -> list[list[object]]:
    ours, theirs = (bench.rows(service, query) for service in COLUMNS)
    if ours != theirs:
        sys.exit(f"{query}\ngave {ours[:3]} in T-SQL and {theirs[:3]} in SQLite.")
    return ours


def insert(bench: Bench, title: str, table: str, rows: int, fill: Callable[[str], int]) -> None:
    def recreate() -> None:
        for service, columns in COLUMNS.items():
            sql = f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})"
            bench.run("sql", service, "-c", sql)

    compare(
        f"{title}, {rows:,} rows", lambda: fill("db"), BASELINE, lambda: fill("plain"), recreate
    )
    totals = "COUNT(*) AS n, SUM(quantity * cents) AS total, MAX(customer) AS a, MIN(town) AS b"
    if (written := check_agreement(bench, f"SELECT {totals} FROM {table}")[0][0]) != rows:
        sys.exit(f"{title} wrote {written} rows of {rows}.")


def scan(bench: Bench, title: str, query: str) -> None:
    check_agreement(bench, query)
    script = f"{query};\n" * SCANS_A_RUN
    compare(
        f"{title}, {SCANS_A_RUN} times",
        lambda: bench.run("sql", "db", "-c", script),
        BASELINE,
        lambda: bench.run("sql", "plain", "-c", script),
    )


def inserts(bench: Bench, rows: int) -> None:
    write_csv(bench.root / "lake" / "sales.csv", rows)
    settings = {"location": {"fileName": "sales.csv"}, "firstRowAsHeader": True}
    bench.dataset("csv", "DelimitedText", "lake", settings)
    for service in COLUMNS:
        bench.dataset(service, "AzureSqlTable", service, {"table": "sales"})
        bench.copy(service, "csv", service)
    insert(bench, "Copy from CSV", "sales", rows, lambda service: bench.run("run", service))

    # Without a filter, SQLite copies the stored records and never looks at a row's values.
    sql = "INSERT INTO archive SELECT * FROM sales WHERE quantity >= 0"
    insert(bench, "INSERT … SELECT", "archive", rows, lambda s: bench.run("sql", s, "-c", sql))


def scans(bench: Bench, rows: int) -> None:
    scan(
        bench,
        f"Filter and sum on numbers, {rows:,} rows",
        "SELECT COUNT(*) AS n, SUM(quantity * cents) AS total, MAX(cents) AS most"
        " FROM sales WHERE quantity > 10 AND cents < 80000",
    )
    scan(
        bench,
        f"Filter and MAX on text, {rows:,} rows",
        "SELECT COUNT(*) AS n, MAX(customer) AS most"
        " FROM sales WHERE town >= 'TOWN 5' AND customer <> 'CUSTOMER-7919'",
    )
    scan(
        bench,
        f"LIKE, {rows:,} rows",
        "SELECT COUNT(*) AS n FROM sales WHERE customer LIKE '%R-12%'",
    )
    for service in COLUMNS:
        bench.run("sql", service, "-c", "CREATE INDEX ix_stamp ON sales (stamp)")
    scan(
        bench,
        f"Indexed watermark range, {rows // 2:,} rows",
        "SELECT COUNT(*) AS n, SUM(cents) AS total FROM sales"
        f" WHERE stamp > '{stamp(rows // 4)}' AND stamp <= '{stamp(rows // 4 + rows // 2)}'",
    )


def measure(bench: Bench, rows: int) -> None:
    inserts(bench, rows)
    scans(bench, rows)
    joins.measure(bench, rows)
