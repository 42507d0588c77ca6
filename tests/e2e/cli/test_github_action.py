import os
import subprocess
from pathlib import Path

import pytest
from harness import REPOSITORY, WEIR, Factory


@pytest.fixture
def factory(tmp_path):
    Factory.from_sample("watermark", tmp_path / "my factory")
    return tmp_path / "my factory"


def act(script, factory, **inputs):
    runner = factory.parent
    env = {
        **os.environ,
        "PATH": f"{Path(WEIR).parent}:{os.environ['PATH']}",
        "RUNNER_TEMP": str(runner),
        "GITHUB_PATH": str(runner / "path"),
        "GITHUB_STEP_SUMMARY": str(runner / "summary.md"),
        "WEIR_FACTORY": factory.name,
        "WEIR_STRICT": "false",
        "WEIR_REPORTS": "reports",
        **inputs,
    }
    command = [REPOSITORY / "packaging" / "action" / script]
    return subprocess.run(command, cwd=runner, env=env, capture_output=True, text=True)


def verdicts(factory):
    lines = (factory.parent / "summary.md").read_text().splitlines()
    return [line.removeprefix("### weir ") for line in lines if line and not line.startswith(" ")]


def test_a_sound_factory_passes_all_three_and_leaves_reports(factory):
    assert act("check.sh", factory).returncode == 0
    assert verdicts(factory) == ["validate passed", "try passed", "test passed"]
    assert sorted(os.listdir(factory.parent / "reports")) == ["test.xml", "try.xml"]


@pytest.mark.parametrize(("strict", "verdict"), [("true", "failed"), ("false", "passed")])
def test_a_failure_fails_the_job_and_stops_no_later_check(factory, strict, verdict):
    pipeline = factory / "pipeline" / "LoadSales.json"
    pipeline.write_text(pipeline.read_text().replace("ChangedAt > ", "ChangedAt >= "))

    assert act("check.sh", factory, WEIR_STRICT=strict).returncode == 1
    assert verdicts(factory) == [f"validate {verdict}", "try passed", "test failed"]


def test_a_factory_without_cases_passes(factory):
    (factory / "tests").rename(factory.parent / "elsewhere")

    assert act("check.sh", factory).returncode == 0
    assert verdicts(factory) == ["validate passed", "try passed"]


def test_a_package_is_never_fetched_by_name(factory):
    result = act("install.sh", factory, WEIR_WHEEL="weir")

    assert result.returncode == 2
    assert ".whl" in result.stderr
