"""npm's tedious against `weir sql --listen`. The checks are in sdk/tedious_checks.mjs."""

import pytest
from harness import SDK, Factory
from served_shop import SAMPLES, checks_in, run_checks

CHECKS = SDK / "tedious_checks.mjs"

# tedious keeps a decimal in a double, and a time in a Date, which has milliseconds and no offset.
TOO_FINE = ["numeric(19,0)", "decimal(28,14)", "decimal(38,10)", "money"]
TOO_FINE += ["time(7)", "datetime2(7)", "datetimeoffset(7)"]
WRITABLE = [kind for kind in SAMPLES if kind not in TOO_FINE]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return run_checks(Factory(tmp_path_factory.mktemp("tedious")), "node", CHECKS)


@pytest.mark.parametrize("name", checks_in(CHECKS))
def test_tedious(report, name):
    report.assert_passed(name)


@pytest.mark.parametrize("kind", SAMPLES)
def test_tedious_reads(report, kind):
    report.assert_passed(f"reads {kind}")


@pytest.mark.parametrize("kind", WRITABLE)
def test_tedious_binds(report, kind):
    report.assert_wrote("binds", "bound", kind)


@pytest.mark.parametrize("kind", WRITABLE)
def test_tedious_bulk_loads(report, kind):
    report.assert_wrote("loads", "loaded", kind)
