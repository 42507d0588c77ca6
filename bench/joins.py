"""Equality joins of many shapes beside a plain one, and a WHILE loop beside plain SQLite.

The plain join matches one unindexed int to another. A shape should take at most 4 times as long,
and the loop at most 5 times as long as SQLite takes over the same statements.
"""

import json
import statistics
import subprocess
from typing import NamedTuple

from harness import REPEATS, Bench, compare, expect, timed

MOST_ROWS = 200_000
MOST_INSERTS = 100_000
TARGET = 4

# A shape is stopped after this many times the plain join, since a quadratic one would take hours.
PATIENCE = 25
LEAST_PATIENCE_SECONDS = 2


class Shape(NamedTuple):
    """A script whose last result is a count, which should be `percent` of the rows of one side."""

    title: str
    sql: str
    percent: int = 50


def fill(table: str, first: int, rows: int) -> str:
    """Every column but `id` spells the same number. The rows are in no useful order."""
    return f"""
        CREATE TABLE {table} (
            id int NOT NULL PRIMARY KEY, n int, digits varchar(12), amount decimal(12, 2), f float,
            word nvarchar(20), moment datetime2(0), zoned datetimeoffset(0), digest binary(16));
        INSERT {table}
        SELECT ROW_NUMBER() OVER (ORDER BY HASHBYTES('MD5', CONCAT('{table}', value))),
            value, value, value, value, CONCAT('key-', value),
            DATEADD(second, value, '2030-01-01'), DATEADD(second, value, '2030-01-01'),
            HASHBYTES('MD5', CONCAT('', value))
        FROM GENERATE_SERIES({first}, {first + rows - 1});
    """


def prepare(bench: Bench, rows: int) -> None:
    """Half of the keys of `l` are also in `r`."""
    batches = [
        "ALTER DATABASE CURRENT SET CHANGE_TRACKING = ON",
        fill("l", 0, rows),
        fill("r", rows // 2, rows),
        "CREATE TABLE tracked (id int NOT NULL PRIMARY KEY)",
        "ALTER TABLE tracked ENABLE CHANGE_TRACKING",
        "INSERT tracked SELECT n FROM r",
        "SELECT STRING_AGG(CAST(n AS nvarchar(max)), ',') AS list INTO texts FROM r",
        "CREATE VIEW seen AS SELECT id, n + 0 AS n FROM r WHERE id > 0",
        "CREATE FUNCTION inlined() RETURNS TABLE AS RETURN SELECT n FROM r",
    ]
    bench.run("sql", "db", "-c", "\nGO\n".join(batches))


def count(source: str) -> str:
    return f"SELECT COUNT(*) AS found FROM {source}"


def on(condition: str) -> str:
    return count(f"l JOIN r ON {condition}")


def undone(change: str) -> str:
    return f"BEGIN TRAN; {change}; SELECT @@ROWCOUNT AS found; ROLLBACK"


PLAIN = Shape("Plain join", on("l.n = r.n"))


def kinds(rows: int) -> list[Shape]:
    matching = "FROM r WHERE r.n = l.n"
    latest = f"(SELECT TOP 1 r.id {matching} ORDER BY r.moment DESC) x"
    tree = (
        "WITH tree AS (SELECT n FROM l WHERE n = 0"
        " UNION ALL SELECT l.n FROM tree JOIN l ON l.n / 2 = tree.n AND l.n > 0)"
    )

    # A change writes one row in a hundred, so that its time is the join's. The test names both
    # sides, so that neither can be cut down beforehand.
    few = "(l.n + r.n) % 100 = 0"
    last = f"r.n >= {rows + rows // 2 - rows // 100}"
    return [
        Shape("LEFT JOIN", "SELECT COUNT(r.id) AS found FROM l LEFT JOIN r ON l.n = r.n"),
        Shape("RIGHT JOIN", "SELECT COUNT(l.id) AS found FROM l RIGHT JOIN r ON l.n = r.n"),
        Shape("FULL JOIN", count("l FULL JOIN r ON l.n = r.n"), 150),
        Shape("FULL JOIN on text", count("l FULL JOIN r ON l.word = r.word"), 150),
        Shape("Comma join", count("l, r WHERE l.n = r.n")),
        Shape("Three-way join", count("l JOIN r ON l.n = r.n JOIN l t ON t.n = r.n")),
        Shape("CROSS APPLY", count(f"l CROSS APPLY (SELECT r.id {matching}) x")),
        Shape("OUTER APPLY of TOP 1", f"SELECT COUNT(x.id) AS found FROM l OUTER APPLY {latest}"),
        Shape("Correlated MAX", count(f"l WHERE (SELECT MAX(r.id) {matching}) > 0")),
        Shape("Correlated COUNT", count(f"l WHERE (SELECT COUNT(*) {matching}) = 0")),
        Shape("EXISTS", count(f"l WHERE EXISTS (SELECT 1 {matching})")),
        Shape("NOT EXISTS", count(f"l WHERE NOT EXISTS (SELECT 1 {matching})")),
        Shape("EXISTS under OR", count(f"l WHERE l.id < 0 OR EXISTS (SELECT 1 {matching})")),
        Shape("NOT IN", count("l WHERE l.n NOT IN (SELECT n FROM r)")),
        Shape("Correlated IN", count(f"l WHERE l.f IN (SELECT r.f {matching})")),
        Shape("Recursive CTE", f"{tree} {count('tree')}", 100),
        Shape(
            "UPDATE … FROM", undone(f"UPDATE l SET f = 0 FROM l JOIN r ON l.n = r.n AND {few}"), 1
        ),
        Shape("DELETE … FROM", undone(f"DELETE l FROM l JOIN r ON l.n = r.n AND {few}"), 1),
        Shape(
            "MERGE",
            undone(
                f"MERGE l USING r ON l.n = r.n WHEN MATCHED AND {few} THEN UPDATE SET f = 0"
                f" WHEN NOT MATCHED AND {last} THEN INSERT (id, n) VALUES (-r.id, r.n)"
                f" WHEN NOT MATCHED BY SOURCE AND l.n < {rows // 100} THEN DELETE"
            ),
            3,
        ),
        Shape(
            "INSERT that reads its target",
            undone(
                "INSERT l (id, n) SELECT -r.id, r.n FROM r LEFT JOIN l ON l.n = r.n"
                " WHERE l.id IS NULL AND (ISNULL(l.n, 0) + r.n) % 50 = 0"
            ),
            1,
        ),
    ]


def keys() -> list[Shape]:
    return [
        Shape("Expressions", on("l.n + 1 = r.n + 1")),
        Shape("int to text", on("l.n = r.digits")),
        Shape("decimal to int", on("l.amount = r.n")),
        Shape("float to decimal", on("l.f = r.amount")),
        Shape("Text", on("l.word = r.word")),
        Shape("Text in another case", on("UPPER(l.word) = r.word + ' '")),
        Shape("datetime2 to datetimeoffset", on("l.moment = r.zoned")),
        Shape("datetimeoffset", on("l.zoned = r.zoned")),
        Shape("binary", on("l.digest = r.digest")),
        Shape("ISNULL", on("ISNULL(l.n, -1) = ISNULL(r.n, -1)")),
        Shape("Equal or both NULL", on("l.n = r.n OR (l.n IS NULL AND r.n IS NULL)")),
        Shape("IS NOT DISTINCT FROM", on("l.n IS NOT DISTINCT FROM r.n")),
        Shape("EXISTS of INTERSECT", on("EXISTS (SELECT l.n INTERSECT SELECT r.n)")),
        Shape("Either of two keys", on("l.n = r.n OR l.f = r.f")),
        Shape("A guarded CAST", on("ISNUMERIC(r.digits) = 1 AND l.n = CAST(r.digits AS int)")),
    ]


def sides(rows: int) -> list[Shape]:
    def to(side: str, key: str = "n") -> str:
        return f"SELECT COUNT(x.{key}) AS found FROM l LEFT JOIN {side} x ON x.{key} = l.n"

    halves = "(SELECT n FROM r WHERE id % 2 = 0 UNION ALL SELECT n FROM r WHERE id % 2 = 1)"
    listed = "DECLARE @list nvarchar(max) = (SELECT list FROM texts);"
    changes = "CHANGETABLE(CHANGES tracked, 0)"
    return [
        Shape("A view", to("seen")),
        Shape("UNION ALL", to(halves)),
        Shape("GROUP BY", to("(SELECT n, COUNT(*) AS size FROM r GROUP BY n)")),
        Shape("A CTE", f"WITH c AS (SELECT DISTINCT n FROM r) {to('c')}"),
        Shape("A table function", to("dbo.inlined()")),
        Shape("OPENJSON", listed + to("OPENJSON('[' + @list + ']')", "value")),
        Shape("STRING_SPLIT", listed + to("STRING_SPLIT(@list, ',')", "value")),
        Shape("GENERATE_SERIES", to(f"GENERATE_SERIES({rows // 2}, {rows * 3 // 2})", "value")),
        Shape("CHANGETABLE", to(changes, "id")),
        Shape(
            "RIGHT JOIN to CHANGETABLE",
            f"SELECT COUNT(l.id) AS found FROM l RIGHT JOIN {changes} c ON l.n = c.id",
        ),
    ]


def time_shape(bench: Bench, shape: Shape, rows: int, limit: float | None = None) -> float:
    """Runs a shape once, and checks its count."""
    command = [bench.weir, "-C", str(bench.root), "sql", "db", "--json", "-c", shape.sql]
    took, reply = timed(lambda: subprocess.check_output(command, timeout=limit))
    found = json.loads(reply)["resultSets"][-1]["rows"][0]["found"]
    expect(shape.title, found, rows * shape.percent // 100)
    return took


def meets_target(bench: Bench, shape: Shape, rows: int) -> bool:
    """Prints how a shape compares. It alternates with the plain join, so noise slows both alike."""
    times, ratios = [], []
    for _ in range(REPEATS):
        plain = time_shape(bench, PLAIN, rows)
        limit = max(PATIENCE * plain, LEAST_PATIENCE_SECONDS)
        try:
            times.append(time_shape(bench, shape, rows, limit))
        except subprocess.TimeoutExpired:
            outcome = f"stopped after {limit:.1f} s, over {limit / plain:.0f} times a plain join"
            print(f"{shape.title}: {outcome}", flush=True)
            return False
        ratios.append(times[-1] / plain)

    took, ratio = statistics.median(times), statistics.median(ratios)
    print(f"{shape.title}: {took:.2f} s, {ratio:.2f} times a plain join", flush=True)
    return ratio <= TARGET


def joins(bench: Bench, rows: int) -> None:
    prepare(bench, rows)
    print(
        f"{PLAIN.title}, {rows:,} rows a side: {time_shape(bench, PLAIN, rows):.2f} s", flush=True
    )

    shapes = [*kinds(rows), *keys(), *sides(rows)]
    slow = [shape.title for shape in shapes if not meets_target(bench, shape, rows)]
    print(f"Within {TARGET} times a plain join: {len(shapes) - len(slow)} of {len(shapes)} shapes")
    if slow:
        print(f"Slower: {'; '.join(slow)}")


def loop(bench: Bench, rows: int) -> None:
    """SQLite has no loops, so it is given each statement that the loop runs."""
    looped = (
        f"SET NOCOUNT ON; DECLARE @i int = 0; BEGIN TRAN; WHILE @i < {rows} BEGIN"
        " INSERT INTO counted VALUES (@i, 'row'); SET @i += 1; END; COMMIT"
    )
    inserts = "".join(f"INSERT INTO counted VALUES ({n}, 'row');\n" for n in range(rows))
    unrolled = bench.root / "unrolled.sql"
    unrolled.write_text(f"BEGIN;\n{inserts}COMMIT;\n")

    def recreate() -> None:
        columns = "id INTEGER NOT NULL PRIMARY KEY, note varchar(10)"
        sql = f"DROP TABLE IF EXISTS counted; CREATE TABLE counted ({columns})"
        for service in ("db", "plain"):
            bench.run("sql", service, "-c", sql)

    compare(
        f"WHILE loop of {rows:,} INSERTs",
        lambda: bench.run("sql", "db", "-c", looped),
        "plain SQLite",
        lambda: bench.run("sql", "plain", "-f", str(unrolled)),
        recreate,
    )
    for service in ("db", "plain"):
        expect(f"Rows in {service}", bench.rows(service, count("counted")), [[rows]])


def measure(bench: Bench, rows: int) -> None:
    # The expected counts are whole percentages.
    joins(bench, max(100, min(rows, MOST_ROWS) // 100 * 100))
    loop(bench, min(rows, MOST_INSERTS))
