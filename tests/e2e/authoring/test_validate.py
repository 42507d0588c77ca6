"""`weir validate`: its errors, its verdicts on what can run, and its reports."""

import json
import statistics

import pytest
from adf import (
    activity,
    call,
    chain,
    copy,
    declare,
    define,
    execute,
    expression,
    file_dataset,
    for_each,
    if_condition,
    lookup,
    record,
    reference,
    script,
    set_variable,
    sql_source,
    table_dataset,
    until,
    wait,
    web,
)
from harness import CORPUS, Factory, only
from validating import define_shop, line_at, of_severity, validate, verdicts

NOTEBOOK = activity("Train", "AzureMLExecutePipeline")
MISREAD = chain(lookup("Read", "SELECT 1 AS n"), record("@activity('Read').output.value"))
GALLERY = CORPUS / "Azure--Azure-DataFactory" / "templates"


@pytest.fixture
def shop(factory):
    return define_shop(factory)


def errors(factory):
    return of_severity(factory.json("validate", status=1), "error")


def needs(factory, name="Main"):
    verdict = verdicts(validate(factory))[name]
    assert verdict["runnable"] == (verdict["needs"] == [])
    return verdict["needs"]


def loop(name, *body):
    return for_each(name, "@range(0, 2)", *body, isSequential=True)


# Errors

# The activities, and then a part of the message, of the line pointed to and of the hint.
FAULTS = {
    "dataset": ([lookup("Read", dataset="Tabel")], "Tabel", "Tabel", "'Table'"),
    "service": ([script("Sql", "SELECT 1", service="dbb")], "dbb", "dbb", "'db'"),
    "pipeline": ([call("Call", "Mian")], "Mian", "Mian", "'Main'"),
    "dependency": ([wait("First"), wait("Next", after="Frist")], "Frist", "Frist", "'First'"),
    "function": ([record("@concta('a', 'b')", "Typo")], "concta", "concta", "concat"),
    "arguments": ([record("@toUpper('a', 'b')", "Extra")], "toUpper", "toUpper", ""),
    "syntax": ([record("@add(1, ", "Open")], "add(1", "add(1", ""),
    "parameter": ([record("@pipeline().parameters.tabel", "P")], "tabel", "tabel", "'table'"),
    "global": ([record("@pipeline().globalParameters.env", "G")], "env", ".env", "weir.yaml"),
    "system": ([record("@pipeline().RunIdd", "S")], "RunIdd", "RunIdd", "'RunId'"),
    "variable": ([record("@variables('sen')", "V")], "'sen'", "'sen'", "'seen'"),
    "variable set": ([set_variable("Set", "seeen", "x")], "seeen", "seeen", "'seen'"),
    "activity": ([record("@activity('Nobody').output", "A")], "Nobody", "Nobody", ""),
    "not upstream": (
        [wait("Beside"), record("@activity('Beside').output", "Early")],
        "Beside",
        "activity('Beside')",
        "depend",
    ),
    "inside a loop": (
        chain(loop("Loop", wait("Inner")), record("@activity('Inner').output", "Outside")),
        "Inner",
        "activity('Inner')",
        "append",
    ),
    "item": ([record("@item()", "Item")], "item()", "item()", ""),
    "sql": ([script("Broken", "SELECT * FROM WHERE")], "does not parse", "FROM WHERE", ""),
}


def assert_reported(factory, found, fault):
    _, message, line, hint = fault
    assert message in found["message"]
    assert found["file"] == "pipeline/Main.json"
    assert line in line_at(factory, found)
    assert hint in found["hint"]


@pytest.mark.parametrize("name", FAULTS)
def test_error_has_its_file_line_and_hint(shop, name):
    define(shop, *FAULTS[name][0], parameters=declare(table="string"))

    (found,) = errors(shop)

    assert_reported(shop, found, FAULTS[name])
    (need,) = needs(shop)
    assert need.startswith("a fix: pipeline/Main.json:")


def test_every_error_is_reported_at_once_in_the_order_of_the_file(shop):
    steps = [step for fault in FAULTS.values() for step in fault[0]]
    define(shop, *steps, parameters=declare(table="string"))

    for found, fault in zip(errors(shop), FAULTS.values(), strict=True):
        assert_reported(shop, found, fault)


def test_broken_files_do_not_hide_each_other_or_stop_a_sound_pipeline(shop):
    define(shop, wait("Pause"))
    shop.write("pipeline/Cut.json", '{"name": "Cut",\n"properties": {')
    shop.define("dataset", "Orphan", table_dataset(service="gone"))
    shop.define("dataset", "Unbound", file_dataset("Json", expression("@dataset().name")))

    files = [found["file"] for found in errors(shop)]

    assert files == ["dataset/Orphan.json", "dataset/Unbound.json", "pipeline/Cut.json"]
    assert needs(shop) == []


def test_cycle_of_dependencies(shop):
    define(shop, wait("Hen", after="Egg"), wait("Egg", after="Hen"))

    (found,) = errors(shop)

    assert "Hen" in found["message"]
    assert "Egg" in found["message"]
    assert found["line"]


def test_cycle_of_calls(shop):
    define(shop, call("Call", "Other"))
    shop.pipeline("Other", [call("Back", "Main")])

    assert all("Other" in found["message"] and found["line"] for found in errors(shop))
    assert needs(shop)


@pytest.mark.parametrize(
    ("steps", "properties", "message"),
    [
        ([loop("Outer", loop("Inner", wait("W")))], {}, "no ForEach inside the ForEach"),
        ([loop("Outer", until("Inner", "@true", wait("W")))], {}, "no Until inside the ForEach"),
        (
            [if_condition("Outer", "@true", [if_condition("Inner", "@true", [wait("W")])])],
            {},
            "no IfCondition inside the IfCondition",
        ),
        ([wait("w" * 56)], {}, "does not take the name"),
        ([wait("a/b")], {}, "does not take the name"),
        ([wait("Twin"), loop("Loop", wait("Twin"))], {}, "Two activities"),
        ([wait(f"W{i}") for i in range(121)], {}, "121 activities"),
        ([wait("W")], {"parameters": {f"p{i}": {"type": "int"} for i in range(51)}}, "51 param"),
    ],
)
def test_what_adf_refuses_is_an_error_though_it_runs_here(shop, steps, properties, message):
    define(shop, *steps, **properties)

    (found,) = errors(shop)

    assert found["code"] == "RefusedByAdf"
    assert message in found["message"]
    assert found["line"]
    assert found["hint"]
    assert needs(shop) == []


def test_what_is_just_within_the_rules_is_no_error(shop):
    steps = chain(
        wait("é" * 55),
        lookup("Read", "SELECT 1 AS n"),
        loop("Loop", if_condition("If", "@true", [record("@activity('READ').output")])),
        until(
            "Until", "@equals(activity('Poll').output.firstRow.n, 1)", lookup("Poll", "SELECT 1")
        ),
        script("Holes", "SELECT @{pipeline().RunId} @{pipeline().RunId} FROM t"),
        record("ada@example.com and @@{not this}", "Literal"),
        lookup("Off", dataset="Gone", state="Inactive", onInactiveMarkAs="Succeeded"),
    )
    define(shop, *steps, *(wait(f"W{i}") for i in range(110)))

    assert shop.json("validate", "--strict")["diagnostics"] == []


# Verdicts


def test_stand_in_is_needed_until_it_is_given(shop):
    define(shop, NOTEBOOK)
    (need,) = needs(shop)
    assert need.startswith("a stand-in:")
    assert "AzureMLExecutePipeline" in need

    for key in ("AzureMLExecutePipeline", "Main/Train"):
        shop.write("weir.yaml", {"activities": {key: {"output": {}}}})
        assert needs(shop) == []
        shop.run("Main")


def test_binding_is_needed_until_it_is_given(shop):
    shop.define("linkedService", "erp", {"type": "SapBW", "typeProperties": {}})
    define(shop, script("Ask", "SELECT 1 AS n", service="erp"))
    (need,) = needs(shop)
    assert need.startswith("a binding:")
    assert "erp" in need

    shop.write("weir.yaml", {"profiles": {"ci": {"linkedServices": {"erp": {"sqlite": "e.db"}}}}})

    assert verdicts(validate(shop, "--profile", "ci"))["Main"]["runnable"]
    shop.run("Main", "--profile", "ci")


def test_format_that_is_not_built_is_needed(shop):
    shop.define("dataset", "Odd", file_dataset("Iceberg", "orders"))
    define(
        shop, copy("Export", "Table", sql_source("SELECT 1 AS n"), "Odd", {"type": "IcebergSink"})
    )

    (need,) = needs(shop)

    assert "Iceberg" in need
    shop.run("Main", status=1)


@pytest.mark.parametrize(
    ("step", "refused"),
    [
        (script("Sql", "SET PARSEONLY ON"), "PARSEONLY"),
        (lookup("Sql", "SELECT FROBNICATE(1) AS n"), "FROBNICATE"),
        (script("Sql", "SET PARSEONLY ON; SELECT '@{pipeline().RunId}'"), "PARSEONLY"),
        (script("Sql", "EXEC sys.sp_who"), "sp_who"),
    ],
)
def test_refused_sql_is_a_need_and_no_error(shop, step, refused):
    define(shop, step)

    (need,) = verdicts(shop.json("validate"))["Main"]["needs"]

    assert need.startswith("a feature:")
    assert refused in need


def test_unset_variable_in_a_binding_is_a_need(shop):
    shop.write("weir.yaml", {"linkedServices": {"db": {"tsql": "${SHOP_DATABASE}"}}})
    define(shop, script("Sql", "SELECT 1 AS n"))
    (need,) = needs(shop)
    assert need.startswith("a variable:")
    assert "SHOP_DATABASE" in need

    shop.env["SHOP_DATABASE"] = "shop.db"

    assert needs(shop) == []


def test_unset_variable_that_no_pipeline_reads_is_no_error(shop):
    shop.write("weir.yaml", {"globalParameters": {"meter": "${SHOP_METER}"}})
    execute(shop, wait("Pause"))

    assert shop.json("validate")["diagnostics"] == []


@pytest.mark.parametrize(
    ("step", "missing"),
    [("derive(m = n + 1)", None), ("derive(m = frobnicate(n))", "frobnicate"), ("zap()", "zap")],
)
def test_data_flow_is_checked_to_its_functions(shop, step, missing):
    settings = {
        "sources": [{"name": "In", "dataset": reference("Dataset", "File")}],
        "sinks": [{"name": "Out", "dataset": reference("Dataset", "Parts")}],
        "transformations": [{"name": "Step"}],
        "scriptLines": [
            "source(output(n as integer), allowSchemaDrift: true) ~> In",
            f"In {step} ~> Step",
            "Step sink(allowSchemaDrift: true) ~> Out",
        ],
    }
    shop.define("dataflow", "Flow", {"type": "MappingDataFlow", "typeProperties": settings})
    define(shop, activity("Run", "ExecuteDataFlow", dataflow=reference("DataFlow", "Flow")))

    assert [missing in need for need in needs(shop)] == ([True] if missing else [])


def test_needs_come_up_through_children_unless_the_call_has_a_stand_in(shop):
    define(shop, loop("Loop", call("Call", "Child")))
    shop.pipeline("Child", [call("Call", "Grandchild")])
    shop.pipeline("Grandchild", [NOTEBOOK])
    (need,) = needs(shop)
    assert need.endswith("AzureMLExecutePipeline. (in 'Grandchild')")

    shop.write("weir.yaml", {"activities": {"Child/Call": {"output": {}}}})

    runnable = {name: verdict["runnable"] for name, verdict in verdicts(validate(shop)).items()}
    assert runnable == {"Main": True, "Child": True, "Grandchild": False}


def test_hosts_and_secrets_are_listed_and_do_not_stop_a_pipeline(shop):
    password = {"type": "AzureKeyVaultSecret", "secretName": "api-password"}
    login = {"type": "Basic", "username": "ada", "password": password}
    define(shop, call("Call", "Child"))
    shop.pipeline("Child", [web("Ask", "https://api.example.com/a", authentication=login)])
    listed = {"hosts": ["api.example.com"], "secrets": ["api-password"]}
    sound = {"name": "Main", "runnable": True, "needs": [], "reads": [], "writes": []}
    assert verdicts(validate(shop))["Main"] == sound | listed

    given = {"network": {"allow": ["*.example.com"]}, "secrets": {"api-password": "hunter22"}}
    shop.write("weir.yaml", given)

    assert verdicts(validate(shop))["Main"] == sound | {"hosts": [], "secrets": []}


def test_nothing_is_created_or_run(shop, server):
    shop.write("schema.sql", "CREATE TABLE dbo.Orders (n int)")
    bindings = {"db": {"tsql": "data/db.db", "init": ["schema.sql"]}}
    stand_ins = {"AzureMLExecutePipeline": {"command": ["touch", "ran"]}}
    shop.write("weir.yaml", {"linkedServices": bindings, "activities": stand_ins})
    export = copy("Export", "Table", sql_source(), "Parts", {"type": "ParquetSink"})
    define(shop, export, script("Sql", "DELETE dbo.Orders"), web("Ask", server.url), NOTEBOOK)
    before = set(shop.root.rglob("*"))

    assert needs(shop) == []

    assert set(shop.root.rglob("*")) == before
    assert server.requests == []


# Reports


@pytest.fixture
def mixed(shop):
    """One error, one warning and one need."""
    define(shop, *MISREAD)
    shop.pipeline("Needy", [NOTEBOOK])
    shop.pipeline("Bad one", [lookup("Read", dataset="Tabel")])
    return shop


def test_text_report(mixed):
    error, warning = validate(mixed)["diagnostics"]

    lines = mixed.cli("validate", status=1).stdout.splitlines()

    assert {"runs   Main", "needs  Needy", "needs  Bad one"} <= set(lines)
    for found in (error, warning):
        place = f"{found['file']}:{found['line']}"
        at = lines.index(f"{place}: {found['severity']}: {found['message']} [{found['code']}]")
        assert lines[at + 1] == f"  hint: {found['hint']}"
    assert lines[-1] == "1 of 3 pipelines can run here. 1 error, 1 warning."


def test_json_report(mixed):
    report = json.loads(mixed.cli("validate", "--format", "json", status=1).stdout)

    assert report == validate(mixed)
    assert [(d["severity"], d["pipeline"], d["activity"]) for d in report["diagnostics"]] == [
        ("error", "Bad one", "Read"),
        ("warning", "Main", "Record"),
    ]


def test_sarif_report_has_paths_from_the_working_folder(mixed, monkeypatch):
    monkeypatch.chdir(mixed.root.parent)
    error, warning = validate(mixed)["diagnostics"]

    sarif = json.loads(mixed.cli("validate", "--format", "sarif", status=1).stdout)

    assert sarif["version"] == "2.1.0"
    (run,) = sarif["runs"]
    assert "lookup-shape" in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    uris = ["factory/pipeline/Bad%20one.json", "factory/pipeline/Main.json"]
    for result, found, uri in zip(run["results"], (error, warning), uris, strict=True):
        assert (result["ruleId"], result["level"]) == (found["code"], found["severity"])
        assert found["hint"] in result["message"]["text"]
        assert result["locations"][0]["physicalLocation"] == {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": found["line"]},
        }


def test_warnings_fail_only_when_strict_and_not_ignored(shop):
    define(shop, *MISREAD, NOTEBOOK)
    shop.cli("validate", status=0)
    shop.cli("validate", "--strict", status=1)

    shop.write("weir.yaml", "validate: {ignore: [watermark-boundary]}")
    shop.cli("validate", "--strict", status=1)
    shop.write("weir.yaml", "validate: {ignore: [lookup-shape]}")
    assert shop.json("validate", "--strict")["diagnostics"] == []


@pytest.mark.parametrize(
    ("code", "said"), [("lookup-shap", "lookup-shape"), ("InvalidSql", "No w")]
)
def test_only_the_code_of_a_warning_can_be_ignored(shop, code, said):
    define(shop, wait("Pause"))
    shop.write("weir.yaml", {"validate": {"ignore": [code]}})

    assert said in shop.cli("validate", status=2).stderr


def test_folder_with_no_factory(factory):
    factory.cli("validate", status=2)


# What validate calls runnable does run


def test_procedure_of_a_sql_pool(factory):
    factory.write(
        "pool.sql",
        "CREATE TABLE dbo.Log (n int)\nGO\n"
        "CREATE PROC dbo.note @n int AS INSERT dbo.Log VALUES (@n)",
    )
    factory.write("weir.yaml", {"linkedServices": {"dw": {"tsql": "dw.db", "init": ["pool.sql"]}}})
    note = activity(
        "Note",
        "SqlPoolStoredProcedure",
        storedProcedureName="[dbo].[note]",
        storedProcedureParameters={"n": {"value": "7", "type": "Int32"}},
    )

    execute(factory, note | {"sqlPool": reference("SqlPool", "dw")})

    assert needs(factory) == []
    assert factory.rows("dw", "SELECT n FROM dbo.Log") == [{"n": 7}]


def vault_read(server):
    login = {"type": "MSI", "resource": "https://vault.azure.net"}
    return web("Secret", f"{server.url}/secrets/api-key?api-version=7.0", authentication=login)


def test_key_vault_read_is_answered_from_the_configuration_and_masked(factory, server):
    factory.write("weir.yaml", {"secrets": {"api-key": "open sesame"}})
    use = web("Use", server.url, headers={"X-Key": "@activity('Secret').output.value"})

    run = execute(factory, *chain(vault_read(server), use))

    assert needs(factory) == []
    assert [request.headers["X-Key"] for request in server.requests] == ["open sesame"]
    assert only(run, "Secret")["output"]["value"] == "**********"
    assert "sesame" not in json.dumps(run) + json.dumps(factory.json("runs", "show", "last"))


def test_key_vault_read_of_a_secret_with_no_value(factory, server):
    run = execute(factory, vault_read(server), status=1)

    assert "api-key" in only(run, "Secret")["error"]["message"]
    assert verdicts(validate(factory))["Main"]["secrets"] == ["api-key"]
    assert server.requests == []


@pytest.mark.skipif(not GALLERY.is_dir(), reason="The corpus is not here; set WEIR_CORPUS.")
def test_most_real_pipelines_are_runnable_and_the_rest_say_why():
    shares = []
    for root in sorted(CORPUS.glob("*/")):
        found = []
        for folder in sorted(GALLERY.glob("*/")) if root == GALLERY.parent else [root]:
            report = validate(Factory(folder))
            assert report["pipelines"], folder
            found += report["pipelines"]
        assert all(verdict["runnable"] != bool(verdict["needs"]) for verdict in found), root
        shares.append(statistics.mean(verdict["runnable"] for verdict in found))

    assert statistics.mean(shares) >= 0.55
