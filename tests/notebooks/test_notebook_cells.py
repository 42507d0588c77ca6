"""Parameters, exit values, magics and failures, as each service has them."""

import json

import pytest
from adf import activity, expression, for_each
from harness import attempts
from workspace import Workspace

GIVE = "import json; dbutils.notebook.exit(json.dumps(result))"


def add_databricks(space):
    given = {"day": "2030-01-02", "count": 3, "list": expression("@createArray('a', 1)")}
    space.then(
        space.databricks(
            "Widgets",
            """
            dbutils.widgets.text("day", "never")
            dbutils.widgets.dropdown("mode", "full", ["full"])
            result = [dbutils.widgets.get(name) for name in ("day", "count", "list", "mode")]
            """,
            GIVE,
            "raise SystemError('after the exit')",
            baseParameters=given,
        )
    )
    space.then(space.databricks("Text", "dbutils.notebook.exit('{not JSON')"))
    space.then(space.databricks("Silent", "%md\n# Nothing", "%pip install polars", "x = 1"))
    space.then(
        space.databricks(
            "Sql",
            """
            %sql
            CREATE WIDGET TEXT extra DEFAULT 'e';
            CREATE TEMP VIEW v AS SELECT 'a;b' AS text; -- it's a comment; with a semicolon
            SELECT text, :name AS marked, getArgument("name") AS called, '${extra}' AS pasted,
                   CAST('x' AS INT) AS lenient FROM v;
            """,
            "result = _sqldf.first().asDict()",
            GIVE,
            baseParameters={"name": "O'Hara'; --"},
        )
    )

    space.databricks("shared", "label = dbutils.widgets.get('label')\ndef twice(n): return 2 * n")
    space.databricks("child", "dbutils.notebook.exit(str(['label' in dir(), getArgument('n')]))")
    space.databricks("slow", "import time; time.sleep(600)")
    space.write("notebooks/helpers.py", "def shout(text):\n    return text.upper()\n")
    space.then(
        space.databricks(
            "Calls",
            '%run ./shared $label="blue"',
            """
            from helpers import shout
            both = udf(lambda n: shout("n") + str(twice(n)))
            result = [label, spark.range(2, 3).select(both("id")).first()[0]]
            result += [dbutils.notebook.run("./child", 0, {"n": 5})]
            try:
                dbutils.notebook.run("/Shared/slow", 1)
            except Exception as fault:
                result += [str(fault)]
            """,
            GIVE,
        )
    )
    space.write("jobs/job.py", "import sys\nprint(sys.argv[1:], __name__)\nsys.exit(0)\n")
    script = {"pythonFile": "dbfs:/deployed/jobs/job.py", "parameters": ["--n", 2]}
    space.then(activity("Script", "DatabricksSparkPython", **script))


def add_synapse(space):
    values = {"n": ("7", "int"), "x": ("0.5", "float"), "on": ("true", "bool"), "s": (1, "string")}
    given = {name: {"value": value, "type": kind} for name, (value, kind) in values.items()}
    space.synapse("base", "# parameters\nprefix = 'none'", "greeting = prefix + '!'")
    space.then(
        space.synapse(
            "Typed",
            "# parameters\nn = x = on = s = None\nkept = 'default'",
            '%run lib/base { "prefix": "hi" }',
            "%%sql\nSELECT 40 + 2 AS answer",
            "from notebookutils import mssparkutils as m\n"
            "m.notebook.exit([n, x, on, s, kept, greeting])",
            parameters=given,
        )
    )
    space.synapse("add", "# parameters\nn = 0", "mssparkutils.notebook.exit(int(n) + 1)")
    space.then(
        space.synapse(
            "Many",
            """
            steps = [
                {"name": "b", "path": "add", "args": {"n": "@activity('a').exitValue()"},
                 "dependencies": ["a"]},
                {"name": "a", "path": "add", "args": {"n": 1}},
                {"name": "bad", "path": "add", "args": {"n": "x"}},
                {"name": "after", "path": "add", "dependencies": ["bad"]},
            ]
            try:
                mssparkutils.notebook.runMultiple({"activities": steps})
            except Exception as fault:
                mssparkutils.notebook.exit(
                    {name: own["exitVal"] or "failed" for name, own in fault.result.items()})
            """,
        )
    )
    space.then(space.synapse("Raises", "x = 1", "raise ValueError('no rows')"))


def add_failures(space):
    space.databricks("library", "x = 1", "def divide(n):\n    return n / 0")
    for name, cells in {
        "Nested": ("%run ./library", "print('so far')", "x = 1\ndivide(x)"),
        "NoTable": ("%sql\nSELECT 1;\n\nSELECT * FROM absent",),
        "InUdf": ("spark.range(1).select(udf(lambda n: {}[n])('id')).show()",),
        "Syntax": ("x = 1", "x = 1\nif x"),
        "NoPackage": ("import polars",),
        "NoWidget": ("%sql\nSELECT '${absent}'",),
        "InService": ("dbutils.jobs.taskValues.set('a', 1)",),
        "Crash": ("x = 1", "import os; os.kill(os.getpid(), 9)"),
    }.items():
        space.then(space.databricks(name, *cells))


def add_isolation(space):
    space.then(
        space.databricks(
            "Litters",
            """
            import json
            json.left_behind = 1
            spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
            spark.range(1).createOrReplaceGlobalTempView("everywhere")
            spark.range(1).createOrReplaceTempView("here")
            spark.stop()
            """,
        )
    )
    space.then(
        space.databricks(
            "Clean",
            """
            import json
            from pyspark.sql import SparkSession
            result = [
                hasattr(json, "left_behind"),
                spark.conf.get("spark.sql.session.timeZone"),
                spark.sql("SHOW VIEWS IN global_temp").count(),
                SparkSession.builder.getOrCreate() is spark,
                sc.parallelize([1, 2]).map(lambda n: n + 1).sum(),
            ]
            """,
            GIVE,
        )
    )

    # Each waits for all the others, so they end only if they run at once.
    meeting = space.databricks(
        "Meet",
        f"""
        import pathlib, time
        place = pathlib.Path({str(space.root / "met")!r})
        place.mkdir(exist_ok=True)
        own = dbutils.widgets.get("n")
        spark.sql(f"CREATE TEMP VIEW own AS SELECT {{own}} AS n")
        (place / own).touch()
        while len(list(place.iterdir())) < 3:
            time.sleep(0.05)
        dbutils.notebook.exit(spark.table("own").first().n)
        """,
        baseParameters={"n": expression("@item()")},
        policy={"timeout": "0.00:05:00"},
    )
    space.then(for_each("Each", "@range(1, 3)", meeting))


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("cells"))
    for add in (add_databricks, add_synapse, add_failures, add_isolation):
        add(space)
    return space.perform()


def test_widgets_are_text_and_json_comes_back_parsed(space):
    assert space.result("Widgets") == ["2030-01-02", "3", '["a",1]', "full"]
    assert space.result("Text") == "{not JSON"


def test_with_no_exit_there_is_no_run_output_and_pip_installs_nothing(space):
    assert space.result("Silent") is None and "runOutput" not in space.step("Silent")["output"]
    assert "weir setup spark --pip" in space.printed("Silent")


def test_sql_reads_widgets_and_is_lenient_as_in_spark_3(space):
    text = "O'Hara'; --"
    wanted = {"text": "a;b", "marked": text, "called": text, "pasted": "e", "lenient": None}
    assert space.result("Sql") == wanted
    assert "|a;b" in space.printed("Sql").replace(" ", "")


def test_run_shares_variables_and_a_child_does_not(space):
    assert space.result("Calls")[:3] == ["blue", "N4", "[False, '5']"]
    assert "timed out" in space.result("Calls")[3]


def test_a_python_file_has_its_arguments(space):
    assert (space.result("Script"), space.printed("Script")) == (None, "['--n', '2'] __main__\n")


def test_synapse_parameters_are_typed_and_follow_their_cell(space):
    assert space.result("Typed") == "[7, 0.5, True, '1', 'default', 'hi!']"
    assert "42" in space.printed("Typed")


def test_run_multiple_follows_dependencies_and_reports_each(space):
    assert space.result("Many") == str({"b": "3", "a": "2", "bad": "failed", "after": "failed"})


def test_a_failed_synapse_notebook_still_has_its_output(space):
    error = space.step("Raises")["output"]["status"]["Output"]["result"]["error"]
    assert (error["ename"], error["evalue"]) == ("ValueError", "no rows")
    assert space.step("Raises")["error"]["errorCode"] == "6002"


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("Nested", "ZeroDivisionError", ["'notebooks/library.py', cell 2, line 2", "line 7 of"]),
        ("NoTable", "AnalysisException", ["`absent`", "cell 1, line 4"]),
        ("InUdf", "PythonException: KeyError", ["cell 1, line 1"]),
        ("Syntax", "SyntaxError", ["cell 2, line 2"]),
        ("NoPackage", "ModuleNotFoundError", ["weir setup spark --pip polars"]),
        ("NoWidget", "WeirError", ["${absent}"]),
        ("InService", "Unsupported", ["dbutils.jobs"]),
        ("Crash", "In 'notebooks/Crash.py', cell 2", ["signal 9"]),
    ],
)
def test_a_failure_says_what_and_where_with_no_jvm_trace(space, name, start, words):
    message = space.failure(name)
    assert message.startswith(start) and all(word in message for word in words), message
    assert "org.apache" not in json.dumps(
        [space.step(name)["output"], message, space.printed(name)]
    )


def test_cell_output_is_kept_with_a_failure_and_shown(space):
    cell = {"notebook": "notebooks/Nested.py", "cell": 2, "title": "", "output": "so far\n"}
    assert space.step("Nested")["cells"] == [cell]
    assert "so far" in space.cli("runs", "show", "last").stdout


def test_a_notebook_sees_nothing_of_the_one_before(space):
    assert space.result("Litters") is None
    assert space.result("Clean") == [False, "UTC", 0, True, 5]


def test_iterations_run_at_once_each_in_its_own_session(space):
    results = [entry["output"]["runOutput"] for entry in attempts(space.last, "Meet")]
    assert sorted(results) == [1, 2, 3]
