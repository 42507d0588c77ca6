"""The databases that the service `db` can be bound to, behind one face."""

import contextlib
import json
import os
import sqlite3
import uuid
from decimal import Decimal

import pytest
from adf import ENDLESS_DELAY, ENDLESS_QUERY, define_stores, numbers, table_dataset
from flows import Flows
from harness import Factory
from tds_server import run_tds_server

SQL_SERVER = os.environ.get("WEIR_TEST_ODBC")
ON_POSTGRES = ["postgres", "odbc"]
TYPED = ["tsql", *ON_POSTGRES, *(["sqlserver"] if SQL_SERVER else [])]
ALL = ["sqlite", *TYPED]


def on(kinds):
    """Runs a test with `db` bound to each of these."""
    return pytest.mark.parametrize("db", kinds, indirect=True)


class Engine(Flows):
    """`sql` and `select` go around weir wherever there is another client."""

    speaks_postgres = False
    endless = ENDLESS_DELAY

    def __init__(self, factory, kind, binding):
        super().__init__(factory)
        self.kind = kind
        define_stores(factory)
        self.bind(binding)

    def bind(self, binding, **settings):
        services = {"lake": {"folder": "data/lake"}, "db": binding}
        self.factory.write("weir.yaml", {"linkedServices": services, **settings})

    def either(self, tsql, postgres):
        return postgres if self.speaks_postgres else tsql

    def quoted(self, name):
        return '"' + name.replace('"', '""') + '"'

    def dataset(self, table):
        return table_dataset(table)

    def numbers(self, count, columns="n"):
        return numbers(count, columns)

    def select(self, query):
        reply = self.factory.cli("sql", "db", "--json", "-c", query).stdout
        rows = json.loads(reply, parse_float=Decimal)["resultSets"][-1]["rows"]
        return [tuple(row.values()) for row in rows]


class Sqlite(Engine):
    endless = ENDLESS_QUERY

    def __init__(self, factory):
        super().__init__(factory, "sqlite", {"sqlite": "shop.db"})

    def _connect(self):
        return contextlib.closing(sqlite3.connect(self.factory.root / "shop.db"))

    def dataset(self, table):
        return table_dataset() | {"typeProperties": {"table": table}}

    def sql(self, text):
        with self._connect() as connection:
            connection.executescript(text)

    def select(self, query):
        with self._connect() as connection:
            return connection.execute(query).fetchall()


class OnPostgres(Engine):
    speaks_postgres = True
    endless = "SELECT 1 AS n FROM pg_sleep(36000)"

    def __init__(self, factory, kind, database):
        super().__init__(factory, kind, database.binding(kind))
        self.database = database
        self.sql = database.sql
        self.select = database.rows

    def rebind(self, **changes):
        self.bind(self.database.but(**changes).binding(self.kind))

    def numbers(self, count, columns="n"):
        return f"SELECT {columns} FROM generate_series(0, {count - 1}) n"


@contextlib.contextmanager
def _on_sql_server(factory):
    engine = Engine(factory, "sqlserver", {"odbc": SQL_SERVER})
    name = f"weir_test_{uuid.uuid4().hex}"
    engine.sql(f"CREATE DATABASE {name}")
    engine.bind({"odbc": f"{SQL_SERVER.rstrip(';')};Database={name}"})
    yield engine
    engine.bind({"odbc": SQL_SERVER})
    engine.sql(f"DROP DATABASE {name}")


@contextlib.contextmanager
def _on_own_server(factory):
    """FreeTDS talking to `weir sql --listen`. This tries the ODBC path, but is no SQL Server."""
    served = Engine(Factory(factory.root.parent / "served"), "tsql", {"tsql": "data/shop.db"})
    with run_tds_server(served.factory) as server:
        engine = Engine(factory, "freetds", {"odbc": server.odbc})
        engine.sql, engine.select = served.sql, served.select
        yield engine


def open_engine(factory, request):
    kind = request.param
    if kind == "sqlserver":
        with _on_sql_server(factory) as engine:
            yield engine
    elif kind == "freetds":
        with _on_own_server(factory) as engine:
            yield engine
    elif kind in ON_POSTGRES:
        yield OnPostgres(factory, kind, request.getfixturevalue("database"))
    elif kind == "sqlite":
        yield Sqlite(factory)
    else:
        yield Engine(factory, kind, {"tsql": "data/shop.db"})
