"""pymssql, and so FreeTDS, against `weir sql --listen`. The checks are in pymssql_checks.py."""

import pytest
from harness import Factory
from served_shop import HERE, SAMPLES, checks_in, run_checks
from store_servers import program

CHECKS = HERE / "pymssql_checks.py"

# Python's times stop at microseconds.
READABLE = [kind for kind in SAMPLES if not kind.endswith("(7)")]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return run_checks(Factory(tmp_path_factory.mktemp("pymssql")), program("python"), CHECKS)


@pytest.mark.parametrize("name", checks_in(CHECKS))
def test_pymssql(report, name):
    report.assert_passed(name)


@pytest.mark.parametrize("kind", READABLE)
def test_pymssql_reads(report, kind):
    report.assert_passed(f"reads {kind}")
