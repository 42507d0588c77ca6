"""Microsoft's JDBC driver against `weir sql --listen`. The checks are in JdbcChecks.java."""

import os
from pathlib import Path

import pytest
from harness import Factory
from served_shop import HERE, SAMPLES, checks_in, run_checks
from store_servers import program

CHECKS = HERE / "JdbcChecks.java"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    driver = Path(os.environ["WEIR_JDBC"], "mssql-jdbc.jar")
    quick_start = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    java = [program("java"), *quick_start, "-Dstdout.encoding=UTF-8", "-cp", driver]
    return run_checks(Factory(tmp_path_factory.mktemp("jdbc")), *java, CHECKS)


@pytest.mark.parametrize("name", checks_in(CHECKS))
def test_jdbc(report, name):
    report.assert_passed(name)


@pytest.mark.parametrize("kind", SAMPLES)
def test_jdbc_reads(report, kind):
    report.assert_passed(f"reads {kind}")


@pytest.mark.parametrize("kind", SAMPLES)
def test_jdbc_binds(report, kind):
    report.assert_wrote("binds", "bound", kind)


@pytest.mark.parametrize("kind", SAMPLES)
def test_jdbc_bulk_loads(report, kind):
    report.assert_wrote("loads", "loaded", kind)
