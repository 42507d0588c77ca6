"""A Copy job takes each row once, whatever happens to its run."""

import csv
import json
import os
import random
import shutil
import time

import pytest
from fabric_items import ON_SHOP, SHOP, id_of
from validating import verdicts

FROM_SHOP = {
    "type": "AzureSqlTable",
    "connectionSettings": {"type": "AzureSqlDatabase", **ON_SHOP},
}
ORDERS = {"datasetSettings": {"schema": "dbo", "table": "Orders"}}


def in_item(kind, name, service, **more):
    settings = {"artifactId": id_of(name), **more}
    return {"type": kind, "connectionSettings": {"type": service, "typeProperties": settings}}


def in_folder(folder, file=None):
    location = {"type": "LakehouseLocation", "folderPath": folder, "fileName": file}
    return {"datasetSettings": {"location": location, "firstRowAsHeader": True}}


def rows_of_files(space):
    files = space.place("Files/out").glob("*.csv")
    rows = (row for file in files for row in csv.DictReader(file.read_text().splitlines()))
    return sorted((int(row["id"]), int(row["mark"])) for row in rows)


FILES = in_item("DelimitedText", "Lake", "Lakehouse", rootFolder="Files")
DESTINATIONS = {
    "lakehouse": (
        in_item("LakehouseTable", "Lake", "Lakehouse"),
        ORDERS,
        lambda space: space.table("Orders"),
    ),
    "warehouse": (
        in_item("DataWarehouseTable", "House", "DataWarehouse"),
        ORDERS,
        lambda space: space.tuples("House", "SELECT * FROM Orders"),
    ),
    "files": (FILES, in_folder("out", "orders.csv"), rows_of_files),
}


def define(space, destination, mode="CDC", column="mark", source=None, job=None, **settings):
    """Gives a function that reads the destination."""
    shared, own, read = DESTINATIONS[destination]
    changes = {
        "readMethod": "SnapshotPlusIncremental",
        "columns": [{"name": column}] * bool(column),
    }
    table = {
        "source": (source or ORDERS) | {"changeDataSettings": changes},
        "destination": own | settings,
    }
    whole = {"jobMode": mode, "source": FILES if source else FROM_SHOP, "destination": shared}
    content = {"properties": whole | (job or {}), "activities": [{"id": "1", "properties": table}]}
    space.item("CopyJob", "Job", {"copyjob-content.json": content})
    return lambda: read(space)


@pytest.fixture
def shop(space):
    space.item("Warehouse", "House")
    define(space, "lakehouse")
    space.rows(
        SHOP, "CREATE TABLE Orders (id int PRIMARY KEY, mark int); INSERT Orders VALUES (1, 1)"
    )
    return lambda sql: space.rows(SHOP, sql)


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_a_watermark_takes_each_row_once_until_it_is_reset(space, shop, destination):
    rows = define(space, destination)
    space.run("Job")
    shop("INSERT Orders VALUES (2, 5)")
    space.run("Job")
    space.run("Job")
    assert rows() == [(1, 1), (2, 5)]
    assert space.cli("marks").stdout == "Job/Orders: mark up to 5\n"

    space.cli("marks", "Job", "--table", "orders", "--reset")
    space.run("Job")
    assert rows() == [(1, 1), (1, 1), (2, 5), (2, 5)]


@pytest.mark.parametrize("destination", ["lakehouse", "warehouse"])
def test_each_behaviour_of_a_batch(space, shop, destination):
    def rows_after(behaviour, **more):
        rows = define(space, destination, "Batch", writeBehavior=behaviour, **more)
        space.run("Job")
        return rows()

    assert rows_after("Append") + rows_after("Append") == [(1, 1)] * 3
    assert rows_after("Overwrite") == [(1, 1)]
    shop("UPDATE Orders SET mark = 2")
    assert rows_after("Upsert", upsertSettings={"keys": ["id"]}) == [(1, 2)]


@pytest.mark.parametrize("destination", ["lakehouse", "warehouse"])
def test_a_full_load_may_empty_the_destination_first(space, shop, destination):
    rows = define(space, destination, job={"fullLoadBehavior": "Truncate"})
    space.run("Job")
    shop("INSERT Orders VALUES (2, 2)")
    space.run("Job")
    assert rows() == [(1, 1), (2, 2)]
    space.cli("marks", "Job", "--reset")
    space.run("Job")
    assert rows() == [(1, 1), (2, 2)]


@pytest.mark.parametrize("destination", ["lakehouse", "warehouse"])
def test_captured_changes_are_merged_by_the_primary_key(space, shop, destination):
    shop(
        "EXEC sys.sp_cdc_enable_db; EXEC sys.sp_cdc_enable_table 'dbo', 'Orders', @role_name = NULL"
    )
    shop("INSERT Orders VALUES (2, 2), (3, 3)")
    rows = define(space, destination, column=None)
    space.run("Job")
    assert rows() == [(1, 1), (2, 2), (3, 3)]

    shop(
        "DELETE Orders WHERE id = 1; INSERT Orders VALUES (4, 4); "
        "UPDATE Orders SET mark += 10 WHERE id > 2"
    )
    space.run("Job")
    space.run("Job")
    assert rows() == [(2, 2), (3, 13), (4, 14)]


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_only_new_files_are_read_however_old_they_look(space, shop, destination):
    rows = define(space, destination, column=None, source=in_folder("in"))
    space.put("Files/in/a.csv", "id,mark\n1,1\n")
    space.run("Job")
    os.utime(space.put("Files/in/b.csv", "id,mark\n2,2\n"), (1, 1))
    space.run("Job")
    space.run("Job")
    assert [tuple(map(int, row)) for row in rows()] == [(1, 1), (2, 2)]


def test_a_day_is_held_back_until_it_is_over(space, shop):
    shop("DROP TABLE Orders; SELECT 1 AS id, CAST('2030-01-02' AS date) AS mark INTO Orders")
    space.run("Job", "--now", "2030-01-02T12:00:00Z")
    shop("INSERT Orders VALUES (2, '2030-01-02')")
    space.run("Job", "--now", "2030-01-03T12:00:00Z")
    assert [row[0] for row in space.table("Orders")] == [1, 2]


def test_text_is_compared_as_the_time_that_it_holds(space, shop):
    shop("DROP TABLE Orders; SELECT 1 AS id, CAST('2030-1-9' AS varchar(20)) AS mark INTO Orders")
    space.run("Job")
    shop("INSERT Orders VALUES (2, '2030-1-10')")
    space.run("Job")
    assert [row[0] for row in space.table("Orders")] == [1, 2]


def test_a_row_with_no_mark_fails_the_run_and_moves_nothing(space, shop):
    space.run("Job")
    shop("INSERT Orders VALUES (2, NULL), (3, 3)")
    assert "NULL in 'mark'" in space.run("Job", status=1)["message"]
    shop("UPDATE Orders SET mark = 2 WHERE id = 2")
    space.run("Job")
    assert space.table("Orders") == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_a_lost_mark_does_not_have_the_rows_copied_again(space, shop, destination):
    rows = define(space, destination)
    space.run("Job")
    shop("INSERT Orders VALUES (2, 2)")
    space.run("Job")
    shutil.rmtree(space.root / ".weir/default/marks")

    assert "has no mark" in space.run("Job", status=1)["message"]
    assert rows() == [(1, 1), (2, 2)]


def test_an_increment_may_not_overwrite(space, shop):
    define(space, "lakehouse", writeBehavior="Overwrite")
    assert "overwrites its destination" in verdicts(space.json("validate"))["Job"]["needs"][0]


@pytest.mark.parametrize("destination", DESTINATIONS)
@pytest.mark.parametrize("has_arrived", [True, False])
def test_a_crash_between_the_rows_and_the_mark(space, shop, destination, has_arrived):
    rows = define(space, destination)
    space.run("Job")
    (file,) = space.root.glob(".weir/default/marks/*.json")
    before = json.loads(file.read_text())
    shop("INSERT Orders VALUES (2, 2)")

    pending = {"pending": before["reached"] | {"value": "2"}, "receipt": 7}
    if has_arrived:
        space.run("Job")
        pending["receipt"] = json.loads(file.read_text())["receipt"]
    file.write_text(json.dumps(before | pending))

    space.run("Job")
    assert rows() == [(1, 1), (2, 2)]


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_kills_at_random_moments(space, shop, destination):
    rows = define(space, destination)
    started = time.monotonic()
    space.run("Job")
    usual = time.monotonic() - started

    chance = random.Random(destination)
    for number in range(2, 14):
        shop(f"INSERT Orders VALUES ({number}, {number})")
        with space.start("run", "Job") as process:
            time.sleep(usual * chance.uniform(0.4, 1.1))
            process.kill()
    space.run("Job")
    assert rows() == [(number, number) for number in range(1, 14)]
