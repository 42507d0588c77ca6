"""Drives `weir sql --listen` with pymssql. See run_checks in served_shop.py.

Usage: python pymssql_checks.py PORT PASSWORD SAMPLES, with the Python of servers.yml.
"""

import sys
import uuid
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pymssql

PORT, PASSWORD, SAMPLES = sys.argv[1:]


def connect(**settings):
    defaults = {"user": "weir", "password": PASSWORD, "autocommit": True, "timeout": 20}
    return pymssql.connect("127.0.0.1", port=PORT, **defaults | settings)


def rows(db, sql, *parameters):
    cursor = db.cursor()
    cursor.execute(sql, parameters or None)
    return cursor.fetchall() if cursor.description else None


def items(**settings):
    """What a new connection sees."""
    with connect(**settings) as db:
        return rows(db, "SELECT list FROM items")[0][0]


def expect(found, expected):
    assert found == expected, f"found {found!r:.200}, and expected {expected!r:.200}"


def expect_error(number, action):
    try:
        action()
    except pymssql.Error as error:
        assert str(number) in str(error), error
    else:
        raise AssertionError(f"expected error {number}")


def check(name):
    """Runs the function that it decorates, at once."""

    def run(body):
        problem = ""
        try:
            with connect() as db:
                rows(db, "EXEC dbo.start_over")
                body(db)
        except Exception as error:
            problem = repr(error)
        print(f"{name}\t{problem}", flush=True)

    return run


@check("each kind of encryption")
def _(db):
    for encryption in ("off", "request", "require"):
        expect(items(encryption=encryption), "pen,ink")


@check("a wrong user")
def _(db):
    expect_error(18456, lambda: items(user="sa"))


@check("writes and reads")
def _(db):
    cursor = db.cursor()
    cursor.executemany("INSERT orders VALUES (%d, %s)", [(3, "it's"), (4, "Zoë 世界 🌊")])
    cursor.execute("DELETE orders WHERE id < %d", (3,))
    expect(cursor.rowcount, 2)
    expect(items(), "it's,Zoë 世界 🌊")


@check("several results")
def _(db):
    cursor = db.cursor(as_dict=True)
    cursor.execute("SELECT * FROM orders WHERE id = 1; PRINT 'between'; SELECT 2 AS n")
    expect(cursor.fetchall(), [{"id": 1, "item": "pen"}])
    expect(cursor.fetchall() if cursor.nextset() else None, [{"n": 2}])


@check("an error leaves the connection usable")
def _(db):
    expect_error(2627, lambda: rows(db, "INSERT orders VALUES (1, 'again')"))
    expect(rows(db, "SELECT 1"), [(1,)])


@check("rows that are left unread")
def _(db):
    cursor = db.cursor()
    cursor.execute("SELECT value FROM GENERATE_SERIES(1, 200000)")
    expect(cursor.fetchone(), (1,))
    expect(rows(db, "SELECT 2"), [(2,)])


@check("a procedure with output parameters")
def _(db):
    rows(db, "CREATE PROCEDURE twice @n int, @result int OUTPUT AS SET @result = @n * 2 RETURN 7")
    cursor = db.cursor()
    expect(cursor.callproc("twice", (21, pymssql.output(int))), (21, 42))
    expect(cursor.returnvalue, 7)


@check("commit and rollback with autocommit off")
def _(db):
    with connect(autocommit=False) as other:
        rows(other, "INSERT orders VALUES (3, 'cap')")
        expect(items(), "pen,ink")
        other.commit()

        # pymssql has already begun its next transaction, which must not hold up a writer.
        rows(db, "INSERT orders VALUES (4, 'nib')")

        rows(other, "DELETE orders")
        other.rollback()
    expect(items(), "pen,ink,cap,nib")


@check("a bulk load")
def _(db):
    # Over FreeTDS 1.5 this driver sends all text as empty, so the other drivers' loads test that.
    db.cursor().execute("CREATE TABLE squares (n int, square bigint)")
    db.bulk_copy("squares", [(n, n * n) for n in range(2500)], batch_size=1000)
    expect(rows(db, "SELECT COUNT(*) FROM squares WHERE square = n * n"), [(2500,)])


PARSERS = {
    "bit": lambda text: text == "1",
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], int),
    **dict.fromkeys(["decimal", "numeric", "money", "smallmoney"], Decimal),
    **dict.fromkeys(["real", "float"], float),
    **dict.fromkeys(["binary", "varbinary", "image"], bytes.fromhex),
    "uniqueidentifier": uuid.UUID,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    **dict.fromkeys(
        ["smalldatetime", "datetime", "datetime2", "datetimeoffset"], datetime.fromisoformat
    ),
}


def check_reading(number, kind, *samples):
    parse = PARSERS.get(kind.partition("(")[0], str)

    @check(f"reads {kind}")
    def _(db):
        found = rows(db, f"SELECT v FROM filled_{number} ORDER BY id")
        expect([value for (value,) in found], [*map(parse, samples), None])


for number, line in enumerate(Path(SAMPLES).read_text(encoding="utf-8").split("\n")):
    check_reading(number, *line.split("\t"))
