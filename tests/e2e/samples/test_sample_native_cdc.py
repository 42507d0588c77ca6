"""samples/native-cdc: change data capture carries every version of a row to the sink."""

import pytest
from harness import Factory, only
from incremental_loads import add_new_rows, execute, ran, refusing, rerun, sql_after

SEEDED = {1: "4.20", 2: "2.10", 3: "5.50"}
CHANGED = {1: "4.60", 2: "2.10", 4: "1.30"}
HISTORY = ["2:4.20", "2:2.10", "2:5.50", "4:4.40", "4:4.60", "1:5.50", "2:1.30"]


@pytest.fixture
def bakery(tmp_path):
    loaded = Factory.from_sample("native-cdc", tmp_path / "bakery")
    assert loaded.run("LoadPrices")["warnings"] == []
    return loaded


def prices(bakery):
    rows = bakery.rows("ls_warehouse", "SELECT item_id, CONCAT(price, '') AS price FROM ods.prices")
    return {row["item_id"]: row["price"] for row in rows}


def history(bakery):
    query = (
        "SELECT CONCAT(operation, ':', price) AS c FROM ods.price_history ORDER BY lsn, position"
    )
    return [row["c"] for row in bakery.rows("ls_warehouse", query)]


def test_each_change_arrives_once(bakery):
    assert prices(bakery) == SEEDED
    add_new_rows(bakery, "ls_source")

    assert only(bakery.run("LoadPrices"), "CopyChanges")["output"]["rowsCopied"] == 4
    assert not ran(bakery.run("LoadPrices"), "CopyChanges")
    assert (prices(bakery), history(bakery)) == (CHANGED, HISTORY)


def test_a_changed_key_is_a_delete_and_an_insert(bakery):
    execute(bakery, "UPDATE dbo.prices SET item_id = item_id + 1", "ls_source")

    bakery.run("LoadPrices")

    assert prices(bakery) == {key + 1: price for key, price in SEEDED.items()}


def test_a_change_during_a_run_arrives_with_the_next(bakery):
    add_new_rows(bakery, "ls_source")
    delete = "DELETE dbo.prices WHERE item_id = 2"
    with sql_after(bakery, "LoadPrices", "FindWindow", delete, "ls_source"):
        bakery.run("LoadPrices")
    assert prices(bakery) == CHANGED

    bakery.run("LoadPrices")
    assert set(prices(bakery)) == {1, 4}


@pytest.mark.parametrize("table", ["ods.price_history", "ods.prices"])
def test_an_overtaken_rerun_changes_nothing(bakery, table):
    add_new_rows(bakery, "ls_source")
    with refusing(bakery, table, service="ls_warehouse"):
        failed = bakery.run("LoadPrices", status=1)
    assert prices(bakery) == SEEDED
    execute(bakery, "UPDATE dbo.prices SET price = 9 WHERE item_id = 1", "ls_source")
    bakery.run("LoadPrices")

    rerun(bakery, failed)

    assert (prices(bakery), history(bakery)) == (CHANGED | {1: "9.00"}, [*HISTORY, "4:9.00"])


def test_changes_that_were_cleaned_up_unread_fail_the_run(bakery):
    add_new_rows(bakery, "ls_source")
    clean = """DECLARE @last binary(10) = sys.fn_cdc_get_max_lsn();
        EXEC sys.sp_cdc_cleanup_change_table 'dbo_prices', @last"""
    execute(bakery, clean, "ls_source")

    assert "no longer has every change" in bakery.run("LoadPrices", status=1)["message"]
    assert prices(bakery) == SEEDED
