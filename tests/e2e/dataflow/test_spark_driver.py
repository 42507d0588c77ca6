"""How weir starts, talks to and ends Spark's driver, with a script in place of spark-submit."""

import json
import signal
import sys
from pathlib import Path

import pytest
from copying import (
    assert_mentions,
    from_csv,
    from_sql,
    to_binary,
    to_csv,
    to_json,
    to_parquet,
    tree,
)
from flows import file_sink
from serving import wait_for

SUBMIT = """#!{python}
import json, os, pathlib, sys
folder = pathlib.Path(sys.argv[-1])
seen = pathlib.Path({seen!r})
note = dict(argv=sys.argv, pid=os.getpid(), mode=folder.stat().st_mode & 0o777, requests=[])
note["properties"] = pathlib.Path(sys.argv[2]).read_text()
folder /= open(folder / "invitations").readline().strip()
with open(folder / "answers", "w", buffering=1) as answers:
    for line in open(folder / "requests"):
        request = json.loads(line)
        note["requests"].append(request)
        seen.with_suffix(".new").write_text(json.dumps(note))
        seen.with_suffix(".new").rename(seen)
        if request["do"] in ("start", "read"):
            print(json.dumps(dict(value="app-1")), file=answers)
        else:
            {then}
"""
FAILS = """print(json.dumps(dict(error="no room for hunter2-secret")), file=answers)"""


class Submit:
    def __init__(self, flows):
        self.flows = flows
        self.file = flows.factory.root / "seen.json"
        self.steps = (flows.given("src", "n as long", (1,)), file_sink("src", "parquet"))

    def configure(self, then=FAILS, activities=None, **settings):
        script = SUBMIT.format(python=sys.executable, seen=str(self.file), then=then)
        self.flows.factory.write("bin/submit", script).chmod(0o755)
        usual = {"engine": "spark", "master": "spark://localhost:1", "submit": "bin/submit"}
        self.flows.configure(dataFlows=usual | settings, activities=activities)

    def error(self, **options):
        return self.flows.error(*self.steps, **options)

    def seen(self):
        return json.loads(self.file.read_text())

    def is_gone(self):
        state = Path(f"/proc/{self.seen()['pid']}/stat")
        return not state.exists() or state.read_text().split()[2] == "Z"


@pytest.fixture
def submit(flows):
    return Submit(flows)


def test_settings_go_in_a_private_file_and_a_secret_is_masked(submit):
    submit.flows.factory.env["KEY"] = "hunter2-secret"
    conf = {"spark.hadoop.fs.azure.account.key.x": "${KEY}", "spark.a b": "c=d\nspark.master=e\\"}
    submit.configure(conf=conf | {"spark.cores.max": 2})
    message = submit.error()
    assert "no room for" in message and "hunter2" not in message
    seen = submit.seen()
    assert seen["mode"] == 0o700 and "hunter2" not in " ".join(seen["argv"])
    assert set(seen["properties"].splitlines()) >= {
        "spark.hadoop.fs.azure.account.key.x=hunter2-secret",
        r"spark.a\ b=c\=d\nspark.master\=e" + "\\\\",
        "spark.cores.max=2",
        r"spark.master=spark\://localhost\:1",
    }
    assert seen["requests"][0]["name"] == "weir Main/Transform"


def test_spark_is_given_the_files_and_the_plan_and_the_staging_folder(submit):
    submit.configure(staging="shared")
    submit.error()
    _, read, keep = submit.seen()["requests"]
    staging = submit.flows.factory.root / "shared"
    assert read["schema"] == "`n` BIGINT" and read["files"][0].startswith(f"file://{staging}/")
    assert f"FROM {read['view']} AS stored" in keep["sql"] and "ORDER BY" in keep["sql"]
    assert keep["folder"].startswith(f"file://{staging}/") and list(staging.iterdir()) == []


@pytest.mark.parametrize(
    ("then", "cause"),
    [("sys.exit('JAVA_HOME is not set')", "JAVA_HOME"), ("os.kill(os.getpid(), 9)", "signal 9")],
)
def test_a_lost_driver_fails_the_flow_with_the_cause(submit, then, cause):
    submit.configure(then)
    assert_mentions(submit.error(), "Spark's driver", cause)


@pytest.mark.parametrize("then", ["pass", "__import__('time').sleep(1000)"])
def test_a_timeout_ends_the_driver_whether_or_not_it_listens(submit, then):
    submit.configure(then)
    policy = {"policy": {"timeout": "0.00:00:03"}}
    assert (
        submit.flows.activity_run(*submit.steps, settings=policy, status=1)["status"] == "TimedOut"
    )
    assert submit.is_gone() and tree(submit.flows.out) == {}


def test_the_driver_is_told_when_weir_dies(submit):
    submit.configure()
    submit.error()
    submit.file.unlink()
    submit.configure("pass")
    with submit.flows.factory.start("run", "Main") as weir:
        wait_for(submit.file.exists)
        weir.send_signal(signal.SIGKILL)
    wait_for(submit.is_gone)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"master": None}, ["no master", "spark://"]),
        ({"submit": "bin/absent"}, ["bin/absent", "dataFlows.submit"]),
        ({"conf": {"executor.memory": "1g"}}, ["'executor.memory'", "spark."]),
        ({"conf": {"spark.submit.deployMode": "cluster"}}, ["Unsupported", "cluster deploy mode"]),
    ],
)
def test_settings_that_cannot_work(submit, settings, words):
    submit.configure(**settings)
    assert_mentions(submit.error(), *words)


def test_one_activity_can_have_another_engine_than_the_rest(submit):
    submit.configure(activities={"Main/Transform": {"engine": "embedded"}})
    assert submit.flows.run(*submit.steps)["engine"] == "embedded"
    submit.configure(engine="embedded", activities={"Main/Transform": {"engine": "spark"}})
    assert "no room" in submit.error()


def test_what_spark_cannot_do_is_refused_by_validate_and_before_it_starts(submit):
    submit.configure()
    parse = "src parse(v = toString(n) ? (a as string), format: 'xml') ~> w"
    assert "XML" in submit.flows.error(submit.steps[0], parse, file_sink("w", "json"))
    report = submit.flows.factory.cli("validate", "--json").stdout
    assert "parse of XML on Spark" in report


@pytest.mark.parametrize(
    ("source", "sink", "named"),
    [
        (from_sql("SELECT 1 AS n"), to_parquet(), "not files"),
        (from_csv(), to_json(), "the format Json"),
        (from_csv(), to_csv(None, {"maxRowsPerFile": 5}), "maxRowsPerFile"),
        (from_csv(), to_csv(quoteChar=""), "quoteChar"),
    ],
)
def test_a_copy_that_spark_cannot_make_is_refused_by_name(submit, source, sink, named):
    submit.configure(activities={"Main/Move": {"engine": "spark"}})
    submit.flows.put("a.csv", "a\n1\n")
    assert_mentions(submit.flows.failure(source, sink), "Spark", named)
    assert not submit.file.exists()


def test_a_copy_of_bytes_stays_in_weir_and_says_so(submit):
    submit.configure(activities={"Copy": {"engine": "spark"}})
    submit.flows.put("a.csv", "a\n1\n")
    source = (to_binary("a.csv", folder="in")[0], {"type": "BinarySource"})
    assert "engine" not in submit.flows.copy(source, to_binary("b"))
    assert submit.flows.warned("as bytes", "Spark") and tree(submit.flows.out) == {"b": b"a\n1\n"}
