"""Sources that read only what is new since their last successful run."""

import pytest
from flows import csv_source, table_sink
from losses import allow

BY_MARK = "enableCdc: true, mode: 'read', waterMarkColumn: 'changed'"
NATIVE = "enableNativeCdc: true, netChanges: true"
EVERYTHING = "updateable: true, upsertable: true, deletable: true, keys: ['id']"


def table_source(options, table="S"):
    place = f"format: 'table', store: 'sqlserver', schemaName: 'dbo', tableName: '{table}'"
    return f"source(output(id as integer), {place}, {options}) ~> src"


def load(flows, source, **options):
    """The ids that one run adds."""
    flows.sql("DROP TABLE IF EXISTS T; CREATE TABLE T (id int)")
    flows.run(source, table_sink("src", "mapColumn(id)"), **options)
    return [number for (number,) in flows.sql("SELECT id FROM T ORDER BY id")]


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("datetime2(7)", "'2030-01-02 03:04:05.0000001'", "'2030-01-02 03:04:05.0000002'"),
        ("datetime", "'2030-01-02 03:04:05.003'", "'2030-01-02 03:04:05.007'"),
        ("datetimeoffset", "'2030-01-02 23:00 +14:00'", "'2030-01-01 22:00 -12:00'"),
        ("bigint", "9007199254740992", "9007199254740993"),
        ("decimal(9, 2)", "9.5", "10.25"),
        ("float", "0.1", "0.30000000000000004"),
        ("binary(8)", "0x00000000000000FF", "0x0000000000000100"),
    ],
)
def test_each_row_past_the_watermark_is_read_once(flows, kind, first, second):
    flows.sql(f"CREATE TABLE S (id int, changed {kind}); INSERT S VALUES (1, {first})")
    source = table_source(BY_MARK)
    assert load(flows, source) == [1]
    assert load(flows, source) == []
    flows.sql(f"INSERT S VALUES (2, {second})")
    assert load(flows, source) == [2]
    assert load(flows, source) == []


@pytest.fixture
def changing(flows):
    flows.sql("CREATE TABLE S (id int PRIMARY KEY, changed int); INSERT S VALUES (1, 10)")
    return flows


def test_a_failed_run_leaves_the_mark(changing):
    changing.sql("CREATE TABLE T (id int CHECK (id < 0))")
    changing.error(table_source(BY_MARK), table_sink("src", "mapColumn(id)"))
    assert load(changing, table_source(BY_MARK)) == [1]


def test_the_first_load_can_be_skipped(changing):
    source = table_source(BY_MARK + ", skipInitialLoad: true")
    assert load(changing, source) == []
    changing.sql("INSERT S VALUES (2, 11)")
    assert load(changing, source) == [2]


def test_another_table_or_another_key_has_a_mark_of_its_own(changing):
    changing.sql("SELECT * INTO Other FROM S")
    keyed = {"continuationSettings": {"customizedCheckpointKey": "again"}}
    assert load(changing, table_source(BY_MARK)) == [1]
    assert load(changing, table_source(BY_MARK, "Other")) == [1]
    assert load(changing, table_source(BY_MARK), settings=keyed) == [1]
    assert load(changing, table_source(BY_MARK), settings=keyed) == []


def test_a_new_row_with_no_watermark_is_a_loss(changing):
    changing.sql("INSERT S VALUES (2, NULL)")
    assert load(changing, table_source(BY_MARK)) == [1, 2]
    changing.sql("INSERT S VALUES (3, NULL)")
    assert "watermark-null" in changing.error(
        table_source(BY_MARK), table_sink("src", "mapColumn(id)")
    )
    allow(changing.factory, "watermark-null")
    assert load(changing, table_source(BY_MARK)) == []


def test_a_crash_while_committing_is_asked_about(changing):
    load(changing, table_source(BY_MARK))
    (mark,) = changing.factory.root.rglob("checkpoints/*.json")
    pending = mark.rename(mark.with_suffix(".pending"))

    assert pending.name in changing.error(table_source(BY_MARK), table_sink("src", "mapColumn(id)"))
    pending.rename(mark)
    assert load(changing, table_source(BY_MARK)) == []


def test_new_and_changed_files_are_read_whatever_their_times(flows):
    source = csv_source("id as integer", "enableCdc: true, mode: 'read'")
    flows.put("a.csv", "id\n1\n", modified="2030-01-02")
    assert load(flows, source) == [1]
    assert load(flows, source) == []
    flows.put("b.csv", "id\n2\n", modified="2020-01-01")
    assert load(flows, source) == [2]
    flows.put("a.csv", "id\n3\n", modified="2030-01-03")
    assert load(flows, source) == [3]


CAPTURE = "EXEC sys.sp_cdc_enable_db; EXEC sys.sp_cdc_enable_table 'dbo', 'S', @role_name = NULL"


def test_captured_changes_keep_a_copy_the_same(changing):
    changing.sql(f"INSERT S VALUES (2, 20); {CAPTURE}")
    for change in [
        "PRINT 'the first load'",
        "UPDATE S SET changed = 11 WHERE id = 1; DELETE S WHERE id = 2; INSERT S VALUES (3, 30)",
        "PRINT 'nothing new'",
        "INSERT S VALUES (4, 40); DELETE S WHERE id = 4; UPDATE S SET id = 5 WHERE id = 3",
    ]:
        changing.sql(change)
        changing.run(table_source(NATIVE), table_sink("src", EVERYTHING))
        assert changing.sql("SELECT * FROM T ORDER BY 1") == changing.sql(
            "SELECT * FROM S ORDER BY 1"
        )


@pytest.mark.parametrize(
    "later", ["DELETE S WHERE id = 4", "UPDATE S SET changed = 41 WHERE id = 4"]
)
def test_several_changes_to_a_key_are_not_applied_out_of_order(changing, later):
    every_change = table_source("enableNativeCdc: true"), table_sink("src", EVERYTHING)
    changing.sql(CAPTURE)
    changing.run(*every_change)
    changing.sql(f"INSERT S VALUES (4, 40); {later}")
    assert "netChanges" in changing.error(*every_change)

    changing.run(table_source(NATIVE), table_sink("src", EVERYTHING))
    assert changing.sql("SELECT * FROM T ORDER BY 1") == changing.sql("SELECT * FROM S ORDER BY 1")


def test_changes_that_were_cleaned_away_are_a_loss(changing):
    steps = table_source(NATIVE), table_sink("src", EVERYTHING)
    assert "sp_cdc_enable_table" in changing.error(*steps)
    changing.sql(CAPTURE)
    changing.run(*steps)
    changing.sql(
        "INSERT S VALUES (2, 0); INSERT S VALUES (3, 0);"
        "DECLARE @last binary(10) = sys.fn_cdc_get_max_lsn();"
        "EXEC sys.sp_cdc_cleanup_change_table 'dbo_S', @last"
    )
    assert "changes-expired" in changing.error(*steps)
