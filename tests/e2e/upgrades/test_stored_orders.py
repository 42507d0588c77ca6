"""A database of format 1 whose values now sort or compare in another way.

Its archive holds the script that made it.
"""

import tarfile
from pathlib import Path

import pytest
from harness import Factory


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/format-1-orders.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Factory(tmp_path)


def column(old, query):
    return [value for row in old.rows("db", query) for value in row.values()]


def error_number(old, sql):
    return str(old.json("sql", "db", "-c", sql, status=1)["error"]["code"])


def test_letters_take_their_new_places_in_an_index(old):
    assert column(old, "SELECT n FROM streets ORDER BY name, n") == [13, 14, 16, 17, 11, 12, 15]
    for name, found in (("łódź", [13]), ("Øst", [16]), ("zug", [15])):
        assert column(old, f"SELECT n FROM streets WHERE name = N'{name}'") == found


@pytest.mark.parametrize(
    ("table", "key", "twin", "other"),
    [("streets", "name", "N'STRASSE'", "N'Bern'"), ("codes", "code", "0x010000", "0x03")],
)
def test_keys_that_are_now_equal_both_stay_and_no_third_joins_them(old, table, key, twin, other):
    count = f"SELECT COUNT(*) FROM {table} WHERE {key} = {twin}"
    assert column(old, count) == [2]

    old.rows("db", f"UPDATE {table} SET n = n + 100; INSERT {table} VALUES ({other}, 0)")
    assert error_number(old, f"INSERT {table} VALUES ({twin}, 0)") == "2627"
    assert error_number(old, f"UPDATE {table} SET {key} = {twin} WHERE n = 0") == "2627"
    assert error_number(old, f"INSERT {table} VALUES ({other}, 0)") == "2627"
    assert column(old, count) == [2]


def test_bytes_are_as_they_were_and_a_padded_hash_is_found(old):
    bodies = "SELECT CONVERT(varchar(20), body, 1) FROM hashes ORDER BY id"
    assert column(old, bodies) == ["0x00FF0000", "0x", "0xC328"]

    old.rows("db", "EXEC add_hash 'a'; EXEC add_hash 'c'")
    assert column(old, "SELECT id FROM hashes ORDER BY changed") == [1, 2, 3, 4]


def test_changes_keys_and_history_go_on(old):
    old.rows("db", "DELETE codes WHERE code = 0x0200; UPDATE rates SET tag = 0x03")

    changed = "SELECT SYS_CHANGE_OPERATION FROM CHANGETABLE(CHANGES codes, 2) AS c"
    assert column(old, changed) == ["D"]
    assert column(old, "SELECT COUNT(*) FROM uses") == [0]
    assert column(old, "SELECT CAST(tag AS int) FROM old_rates ORDER BY tag") == [256, 512]
    assert column(old, "SELECT COUNT(*) FROM long_streets") == [2]


def test_columns_that_could_hold_only_null_take_values(old):
    old.rows("db", "UPDATE places SET notes = '<a>7</a>', spot = geography::Point(1, 2, 4326)")

    read = "SELECT notes.value('(/a)[1]', 'int') AS a, spot.Long AS b, twice FROM places"
    assert column(old, f"{read} WHERE label = 'A'") == [7, 2, 4]
