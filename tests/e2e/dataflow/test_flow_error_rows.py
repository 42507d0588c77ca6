"""Sinks that go on past rows which a table rejects, or which fail an assert."""

import pytest
from adf import reference
from copying import csv_rows
from flows import table_sink

GO_ON = "errorHandlingOption: 'allErrors', transactionCommit: 'single'"
LOGGED = "outputRejectedData: true, rejectedData_fileSystem: 'raw', rejectedData_folderPath: 'bad'"
SERVICES = {
    "out": {
        "linkedService": reference("LinkedService", "db"),
        "rejectedDataLinkedService": reference("LinkedService", "lake"),
    }
}
ROWS = [(1, "twice"), (2, "fine"), (3, None), (4, "far too long"), (5, "no"), (6, "good")]


@pytest.fixture
def source(flows):
    flows.sql(
        "CREATE TABLE T (id int PRIMARY KEY, s varchar(5) NOT NULL CHECK (s <> 'no'));"
        "INSERT T VALUES (1, 'old')"
    )
    return flows.given("src", "id as integer, s as string", *ROWS)


def logged(flows):
    (file,) = (flows.root / "bad").glob("*.csv")
    return csv_rows(file)


def test_rejected_rows_are_written_out_and_the_rest_load(flows, source):
    sink = table_sink("src", GO_ON, LOGGED, "reportSuccessOnError: true")
    status = flows.run(source, sink, bindings=SERVICES)

    assert flows.sql("SELECT * FROM T ORDER BY 1") == [(1, "old"), (2, "fine"), (6, "good")]
    assert status["metrics"]["out"]["rowsWritten"] == 2
    assert flows.warned("rejected 4 rows", "raw/bad/")
    rows = logged(flows)
    assert [(row["id"], row["s"], row["Operation"]) for row in rows] == [
        (str(number), text or "", "INSERT") for number, text in ROWS if number not in (2, 6)
    ]
    assert "PRIMARY KEY" in rows[0]["ErrorMessage"]


def test_without_report_success_nothing_loads_and_the_rows_are_listed(flows, source):
    failed = flows.activity_run(
        source, table_sink("src", GO_ON, LOGGED), bindings=SERVICES, status=1
    )
    assert "rejected 4 rows" in failed["error"]["message"]
    assert flows.sql("SELECT * FROM T") == [(1, "old")]
    assert len(logged(flows)) == 4


def test_an_upsert_goes_on_too(flows, source):
    options = "upsertable: true, keys: ['id'], reportSuccessOnError: true"
    flows.run(source, "src alterRow(upsertIf(true())) ~> m", table_sink("m", GO_ON, options))
    assert flows.sql("SELECT * FROM T ORDER BY 1") == [(1, "twice"), (2, "fine"), (6, "good")]


def test_a_fault_of_no_row_still_fails(flows, source):
    sink = table_sink("src", GO_ON, "reportSuccessOnError: true, mapColumn(id, other = s)")
    assert "other" in flows.error(source, sink)


def test_rows_that_fail_an_assert_are_set_aside(flows, source):
    options = (
        "outputAssertFailedRows: true, assertFailure_fileSystem: 'raw',"
        " assertFailure_folderPath: 'bad', ignoreAssertFailedRows: true"
    )
    check = "src assert(expectTrue(id == 2 || id == 6, false, 'even')) ~> checked"
    flows.run(source, check, table_sink("checked", options), bindings=SERVICES)

    assert flows.sql("SELECT id FROM T ORDER BY 1") == [(1,), (2,), (6,)]
    assert [row["id"] for row in logged(flows)] == ["1", "3", "4", "5"]
    assert "even" in logged(flows)[0]["AssertErrors"]
