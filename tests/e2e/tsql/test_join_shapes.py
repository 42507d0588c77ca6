"""An equality join gives the right rows, whatever its kind, its keys and its sides.

Each statement runs twice on small random tables: as written, and with its condition inside an IIF,
where the optimiser cannot see it and so has to try every pair of rows. WEIR_JOIN_SEED picks other
tables and other combinations.
"""

import json
import os
import random
from collections import Counter
from dataclasses import dataclass

import pytest

SEED = int(os.environ.get("WEIR_JOIN_SEED", "1"))
ROWS = 14

# Tables

# Few values in each column, so that they repeat. Many are equal without being spelled alike.
COLUMNS = {
    "n": ("int", "0|1|2|3|4|-1"),
    "m": ("int", "0|1|2"),
    "big": ("bigint", "1|2|3|9007199254740992|9007199254740993"),
    "flag": ("bit", "0|1"),
    "digits": ("varchar(8)", "'1'|'01'|' 2'|'2 '|'3'|'-1'|'+4'|''"),
    "mixed": ("varchar(8)", "'1'|'02'|'3'|'x'|'n/a'"),
    "amount": ("decimal(9, 2)", "0|1|1.5|2|2.25|-1"),
    "wide": ("decimal(38, 10)", "0|1|1.5|2.25|2.0000000001|9007199254740993"),
    "f": ("float", "0|-0e0|1|1.5|2.25|9007199254740992"),
    "word": ("varchar(8)", "'a'|'A'|'a  '|' a'|'b'|'B '|''|' '"),
    "name": ("nvarchar(8)", "N'a'|N'A '|N'b'|N'é'|N'É'|N'e'|N''"),
    "fixed": ("char(4)", "'a'|'A'|'b'|''"),
    "born": ("date", "'2030-01-01'|'2030-01-02'|'2030-01-03'"),
    "spelled": ("varchar(20)", "'2030-01-01'|'20300101'|'20300102'|'2030-01-03'"),
    "old": ("datetime", "'2030-01-01'|'2030-01-01 12:00'|'2030-01-02 00:00:00.003'"),
    "moment": ("datetime2(3)", "'2030-01-01'|'2030-01-01 12:00'|'2030-01-02 00:00:00.003'"),
    "zoned": (
        "datetimeoffset(0)",
        "'2030-01-01 12:00 +00:00'|'2030-01-01 14:00 +02:00'|'2030-01-01 12:00 +02:00'"
        "|'2029-12-31 19:00 -05:00'",
    ),
    "bytes": ("varbinary(4)", "0x|0x00|0x01|0x0100|0x010000|0x0001|0x02"),
    "padded": ("binary(4)", "0x00|0x01|0x0001|0x02"),
}
NAMES = ", ".join(COLUMNS)
DECLARED = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
INDEXED = ["n", "n, m", "digits", "amount", "f", "word", "name", "born", "moment", "zoned", "bytes"]


def random_rows(rng):
    def value(choices):
        return "NULL" if rng.random() < 0.2 else rng.choice(choices.split("|"))

    # One INSERT for each row, or VALUES would give the literals of a column one type.
    for row in range(1, ROWS + 1):
        yield f"({row}, {', '.join(value(choices) for _, choices in COLUMNS.values())})"


def schema(rng):
    batches = [
        "ALTER DATABASE CURRENT SET CHANGE_TRACKING = ON",
        f"CREATE TABLE heap (id int NOT NULL, {DECLARED})",
        f"CREATE TABLE other (id int NOT NULL, {DECLARED})",
        f"CREATE TABLE keyed (id int NOT NULL PRIMARY KEY, {DECLARED})",
        *(f"CREATE INDEX ix{i} ON keyed ({columns})" for i, columns in enumerate(INDEXED)),
        "ALTER TABLE keyed ENABLE CHANGE_TRACKING",
        "CREATE VIEW seen AS SELECT * FROM other WHERE id <> 2",
        "CREATE VIEW stacked AS SELECT * FROM heap WHERE id < 8"
        " UNION ALL SELECT * FROM keyed WHERE id >= 8",
        "CREATE FUNCTION inlined(@least int) RETURNS TABLE AS"
        " RETURN SELECT * FROM other WHERE id >= @least",
        f"CREATE FUNCTION gathered(@least int) RETURNS @found TABLE (id int, {DECLARED}) AS"
        " BEGIN INSERT @found SELECT * FROM keyed WHERE id >= @least; RETURN END",
    ]
    for table in ("heap", "other", "keyed"):
        batches.append("\n".join(f"INSERT {table} VALUES {row}" for row in random_rows(rng)))
    batches.append("DELETE keyed WHERE id = 4")
    return "\nGO\n".join(batches)


# Sides


@dataclass(frozen=True)
class Side:
    """Something to join, in which `id` tells rows apart.

    A side that lacks the tables' columns has just one key, `number`.
    """

    source: str
    id: str = "id"
    number: str | None = None


COMMON = "WITH shared AS (SELECT * FROM other WHERE id <> 5)"
JSON_ROWS = json.dumps([{"id": i, "v": v} for i, v in enumerate([1, 2, None, 2, 0, 9])])
TABLES = [Side("heap"), Side("keyed")]
WIDE_SIDES = [
    *TABLES,
    Side("other"),
    Side("seen"),
    Side("stacked"),
    Side("shared"),
    Side("dbo.inlined(2)"),
    Side("dbo.gathered(2)"),
    Side("(SELECT * FROM keyed WHERE id < 6 UNION ALL SELECT * FROM other WHERE id >= 6)"),
    Side(f"(SELECT MIN(id) AS id, {NAMES} FROM other GROUP BY {NAMES})"),
    Side("(SELECT TOP 9 * FROM other ORDER BY id DESC)"),
    Side(f"(SELECT ROW_NUMBER() OVER (ORDER BY id DESC) AS id, {NAMES} FROM other)"),
]
NARROW_SIDES = [
    Side("(SELECT MIN(id) AS id, COUNT(*) AS size FROM other GROUP BY n)", number="size"),
    Side("OPENJSON('[1, 2, null, 2, \"03\", 9]')", id="[key]", number="value"),
    Side(f"OPENJSON('{JSON_ROWS}') WITH (id int, v int)", number="v"),
    Side("STRING_SPLIT('1,2,02, 3,9', ',', 1)", id="ordinal", number="value"),
    Side("GENERATE_SERIES(0, 5)", id="value", number="value"),
    Side("CHANGETABLE(CHANGES keyed, 0)", number="id"),
]

# Keys

KEYS = [
    *((f"l.{name}", f"r.{name}") for name in COLUMNS),
    ("l.id", "r.id"),
    ("l.n", "r.id"),
    ("l.n + 1", "r.n * 2"),
    ("l.n % 2", "ABS(r.m)"),
    ("l.n", "r.big"),
    ("l.flag", "r.n"),
    ("l.n", "r.digits"),
    ("l.digits", "r.n"),
    ("CAST(l.n AS varchar(8))", "r.digits"),
    ("l.n", "TRY_CAST(r.mixed AS int)"),
    ("l.n", "CASE WHEN r.mixed NOT LIKE '%[^0-9]%' THEN CAST(r.mixed AS int) END"),
    ("l.amount", "r.n"),
    ("l.n", "r.amount"),
    ("l.amount", "r.wide"),
    ("l.wide", "r.big"),
    ("l.f", "r.amount"),
    ("l.f", "r.big"),
    ("l.n", "r.f"),
    ("l.word", "r.name"),
    ("l.fixed", "r.word"),
    ("UPPER(l.word)", "LTRIM(r.word)"),
    ("CONCAT(l.word, l.m)", "CONCAT(r.word, r.m)"),
    ("l.word COLLATE Latin1_General_CS_AS", "r.word"),
    ("l.word", "r.word COLLATE Latin1_General_BIN"),
    ("l.born", "r.moment"),
    ("l.born", "r.spelled"),
    ("l.born", "CAST(r.old AS date)"),
    ("DATEADD(day, 1, l.born)", "r.born"),
    ("l.old", "r.moment"),
    ("l.moment", "r.zoned"),
    ("l.bytes", "r.padded"),
    ("l.padded", "r.bytes"),
    ("HASHBYTES('MD5', l.word)", "HASHBYTES('MD5', r.word)"),
    ("ISNULL(l.n, -1)", "ISNULL(r.n, -1)"),
    ("ISNULL(l.word, '')", "ISNULL(r.word, '')"),
    ("COALESCE(l.n, l.m)", "r.amount"),
]

# Ways to say that the keys `a` and `b` match. `{rid}` is the right side's id.
FORMS = [
    "{a} = {b}",
    "{b} = {a}",
    "({a} = {b} OR ({a} IS NULL AND {b} IS NULL))",
    "(({b} IS NULL AND {a} IS NULL) OR {b} = {a})",
    "({a} = {b} OR {b} IS NULL)",
    "{a} IS NOT DISTINCT FROM {b}",
    "EXISTS (SELECT {a} INTERSECT SELECT {b})",
    "NOT EXISTS (SELECT {a} EXCEPT SELECT {b})",
    "({a} = {b} OR l.id = {rid})",
    "{a} = {b} AND l.m <> 1",
    "{a} = {b} AND {rid} <> 3",
    "{a} = {b} AND l.id <= {rid}",
    "{a} = {b} AND l.id % 2 = {rid} % 2",
]

# Converting all of a column to build an index must not meet the text that these keep out.
GUARDED = [
    "r.mixed NOT LIKE '%[^0-9]%' AND l.n = CAST(r.mixed AS int)",
    "ISNUMERIC(r.mixed) = 1 AND l.n = r.mixed",
    "r.m <> 0 AND l.n = 4 / r.m",
]

# These look up each row of the right side, and may work out its key before they test the guard.
# SQL Server promises no order either.
UNGUARDED_KINDS = ["merge", "merge, insert", "insert, not exists"]

# Kinds

PAIRS = "{common} SELECT l.id AS a, {rid} AS b FROM {left} l"
LEFT_IDS = "{common} SELECT l.id FROM {left} l"
QUERIES = {
    "inner": PAIRS + " JOIN {right} r ON {on}",
    "left": PAIRS + " LEFT JOIN {right} r ON {on}",
    "right": PAIRS + " RIGHT JOIN {right} r ON {on}",
    "full": PAIRS + " FULL JOIN {right} r ON {on}",
    "comma": PAIRS + ", {right} r WHERE {on}",
    "left, unmatched": PAIRS + " LEFT JOIN {right} r ON {on} WHERE {rid} IS NULL",
    "full, filtered": PAIRS + " FULL JOIN {right} r ON {on} WHERE ISNULL(l.m, 1) = 1",
    "three-way": "{common} SELECT l.id AS a, {rid} AS b, t.id AS c FROM {left} l"
    " JOIN {right} r ON {on} JOIN other t ON {third}",
    "three-way outer": "{common} SELECT l.id AS a, {rid} AS b, t.id AS c FROM {left} l"
    " LEFT JOIN {right} r ON {on} FULL JOIN other t ON {third}",
    "nested": "{common} SELECT l.id AS a, {rid} AS b, t.id AS c FROM other t"
    " LEFT JOIN ({left} l JOIN {right} r ON {on}) ON {third}",
    "cross apply": "{common} SELECT l.id, x.b FROM {left} l"
    " CROSS APPLY (SELECT {rid} AS b FROM {right} r WHERE {on}) x",
    "outer apply": "{common} SELECT l.id, x.b FROM {left} l"
    " OUTER APPLY (SELECT {rid} AS b FROM {right} r WHERE {on}) x",
    "apply top": "{common} SELECT l.id, x.b FROM {left} l"
    " OUTER APPLY (SELECT TOP 1 {rid} AS b FROM {right} r WHERE {on} ORDER BY {rid} DESC) x",
    "apply count": "{common} SELECT l.id, x.b FROM {left} l"
    " CROSS APPLY (SELECT COUNT(*) AS b FROM {right} r WHERE {on}) x",
    "scalar": "{common} SELECT l.id, (SELECT MAX({rid}) FROM {right} r WHERE {on}) AS b,"
    " (SELECT COUNT(*) FROM {right} r WHERE {on}) AS c FROM {left} l",
    "exists": LEFT_IDS + " WHERE EXISTS (SELECT 1 FROM {right} r WHERE {on})",
    "not exists": LEFT_IDS + " WHERE NOT EXISTS (SELECT 1 FROM {right} r WHERE {on})",
    "exists, or": LEFT_IDS + " WHERE l.m = 0 OR EXISTS (SELECT 1 FROM {right} r WHERE {on})",
    "in": LEFT_IDS + " WHERE l.m IN (SELECT {rid} % 3 FROM {right} r WHERE {on})",
    "not in": LEFT_IDS
    + " WHERE l.m NOT IN (SELECT NULLIF({rid} % 4, 3) FROM {right} r WHERE {on})",
    "recursive": "{common}, walk AS (SELECT *, 0 AS depth FROM heap WHERE id < 6 UNION ALL"
    " SELECT t.*, l.depth + 1 FROM walk l JOIN {right} r ON {on} JOIN heap t ON t.id = {rid}"
    " WHERE l.depth < 2) SELECT id, depth FROM walk",
}

# The target is also under several of the right sides, so these often read what they are changing.
MERGE = "{common} MERGE {left} l USING {right} r ON {on}"
CHANGES = {
    "update": "{common} UPDATE l SET n = ISNULL(l.n, 0) + 1 FROM {left} l JOIN {right} r ON {on}",
    "update, outer": "{common} UPDATE l SET m = 9 FROM {left} l LEFT JOIN {right} r ON {on}"
    " WHERE {rid} IS NULL",
    "update, scalar": "{common} UPDATE l SET n = (SELECT COUNT(*) FROM {right} r WHERE {on})"
    " FROM {left} l",
    "delete": "{common} DELETE l FROM {left} l JOIN {right} r ON {on}",
    "delete, not exists": "{common} DELETE l FROM {left} l"
    " WHERE NOT EXISTS (SELECT 1 FROM {right} r WHERE {on})",
    # Only one source row may update a row of the target.
    "merge": MERGE + " WHEN MATCHED AND {rid} = 3 THEN UPDATE SET n = 7"
    " WHEN NOT MATCHED THEN INSERT (id, n) VALUES ({rid} + 100, 1)"
    " WHEN NOT MATCHED BY SOURCE THEN DELETE",
    "merge, insert": MERGE + " WHEN NOT MATCHED THEN INSERT (id, n) VALUES ({rid} + 100, 1)",
    "insert, not exists": "{common} INSERT {left} (id, n, word) SELECT {rid} + 100, 1, 'a'"
    " FROM {right} r WHERE NOT EXISTS (SELECT 1 FROM {left} l WHERE {on})",
    "insert, join": "{common} INSERT {left} (id, n, word)"
    " SELECT l.id * 100 + {rid}, l.n, l.word FROM {left} l JOIN {right} r ON {on}",
}


def conditions(kind, rng):
    """Gives (right side, condition), so that every key, form and side has its turn."""

    def matching(side, key, form):
        return side, form.format(a=key[0], b=key[1], rid=f"r.{side.id}")

    for key in KEYS:
        yield matching(rng.choice(WIDE_SIDES), key, FORMS[0])
        yield matching(rng.choice(WIDE_SIDES), key, rng.choice(FORMS[1:]))
    for form in FORMS:
        yield matching(rng.choice(TABLES), ("l.n", "r.n"), form)
    for side in WIDE_SIDES:
        yield matching(side, ("l.n", "r.n"), FORMS[0])
    for side in NARROW_SIDES:
        for form in (FORMS[0], rng.choice(FORMS[1:])):
            yield matching(side, (rng.choice(["l.n", "l.id"]), f"r.{side.number}"), form)
    if kind not in UNGUARDED_KINDS:
        for guarded in GUARDED:
            yield rng.choice(TABLES), guarded


def hidden(condition):
    return f"IIF({condition}, 1, 0) = 1"


def statements(kind, rng):
    """Gives each statement of a kind as (written, hidden). Each returns one result set."""
    template, lefts = QUERIES.get(kind), WIDE_SIDES
    if kind in CHANGES:
        template = f"BEGIN TRAN; {CHANGES[kind]}; SELECT id, n, m FROM {{left}}; ROLLBACK"
        lefts = TABLES

    for right, on in conditions(kind, rng):
        rid = f"r.{right.id}"
        third = rng.choice([f"t.n = {rid}", "t.word = l.word", "t.amount = l.n"])
        left = rng.choice(lefts).source
        parts = {"common": COMMON, "left": left, "right": right.source, "rid": rid}
        yield (
            template.format(**parts, on=on, third=third),
            template.format(**parts, on=hidden(on), third=hidden(third)),
        )


def results(factory, batches):
    """The rows that each batch gives, in no order."""
    script = factory.write("script.sql", "\nGO\n".join(["SET NOCOUNT ON", *batches]))
    reply = factory.json("sql", "db", "-f", str(script))
    return [Counter(tuple(row.values()) for row in found["rows"]) for found in reply["resultSets"]]


def assert_alike(factory, rng, pairs):
    factory.write("weir.yaml", {"linkedServices": {"db": {"tsql": "joins.db"}}})
    results(factory, [schema(rng)])

    written, plodding = zip(*pairs, strict=True)
    expected = results(factory, plodding)
    for sql, found, rows in zip(written, results(factory, written), expected, strict=True):
        assert found == rows, f"With WEIR_JOIN_SEED={SEED}: {sql}"

    # Conditions that never held, or always did, would prove nothing.
    assert len({frozenset(rows.items()) for rows in expected}) > len(expected) // 8


@pytest.mark.parametrize("kind", [*QUERIES, *CHANGES])
def test_a_join_gives_what_trying_every_pair_gives(factory, kind):
    rng = random.Random(f"{SEED} {kind}")
    assert_alike(factory, rng, list(statements(kind, rng)))


def test_in_gives_what_exists_gives(factory):
    rng = random.Random(SEED)
    pairs = []
    for a, b in KEYS:
        left, right = (rng.choice(WIDE_SIDES).source for _ in range(2))
        start = f"{COMMON} SELECT l.id FROM {left} l WHERE"
        keys = f"(SELECT {b} FROM {right} r WHERE r.id < 6)"
        any_row = f"EXISTS (SELECT 1 FROM {right} r WHERE r.id < 6 AND"
        equal = hidden(f"{a} = {b}")
        perhaps_equal = hidden(f"{a} = {b} OR {a} IS NULL OR {b} IS NULL")
        pairs.append((f"{start} {a} IN {keys}", f"{start} {any_row} {equal})"))
        pairs.append((f"{start} {a} NOT IN {keys}", f"{start} NOT {any_row} {perhaps_equal})"))
    assert_alike(factory, rng, pairs)
