"""`weir init`, `graph` and `completion`, and factories that come as ARM templates."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from adf import (
    activity,
    basic_authentication,
    call,
    copy,
    declare,
    define,
    file_dataset,
    for_each,
    if_condition,
    record,
    reference,
    script,
    seen,
    sql_source,
    table_dataset,
    wait,
    web,
)
from harness import HANG_SECONDS, WEIR
from validating import define_shop, line_at, validate, verdicts


def contents(factory):
    return {path: path.read_bytes() for path in factory.root.rglob("*") if path.is_file()}


# init


def test_init_makes_a_factory_that_validates_runs_and_passes_its_test(factory):
    created = factory.json("init")["created"]

    assert {Path(file).resolve() for file in created} == set(contents(factory))
    factory.cli("validate", "--strict")
    factory.run("ExportOrders")
    assert list((factory.root / "data" / "lake").rglob("*.*"))
    factory.cli("test")


def test_init_in_a_new_repository_keeps_its_files(factory):
    factory.write("README.md", "mine")
    factory.write(".gitignore", "mine")
    before = contents(factory)

    factory.cli("init")

    assert before.items() < contents(factory).items()
    factory.cli("validate", "--strict")


def test_init_leaves_a_folder_of_other_things_alone(factory):
    factory.write("notes.txt", "mine")

    factory.cli("init", status=2)

    assert [path.name for path in factory.root.iterdir()] == ["notes.txt"]


@pytest.fixture
def needy(factory, server):
    """Needs folders, databases, a secret, a host and a stand-in."""
    define_shop(factory)
    services = {
        "vault": {"type": "AzureKeyVault"},
        "erp": {"type": "Oracle"},
        "yes": {"type": "AzureBlobStorage"},
        "old: db #2": {"type": "SqlServer"},
        "tenant": {
            "type": "AzureSqlDatabase",
            "parameters": declare(name="string"),
            "typeProperties": {"server": "sql.example.com", "database": "@{linkedService().name}"},
        },
    }
    for index, (name, properties) in enumerate(services.items()):
        factory.write(f"linkedService/{index}.json", {"name": name, "properties": properties})
    password = {"type": "AzureKeyVaultSecret", "secretName": "api-password"}
    ask = script("Ask", "SELECT 1 AS n")
    define(
        factory,
        copy("Export", "Table", sql_source("SELECT 1 AS n"), "Parts", {"type": "ParquetSink"}),
        ask | {"linkedServiceName": reference("LinkedService", "tenant", name="north")},
        web("Login", server.url, authentication=basic_authentication(password)),
        activity("Train", "AzureMLExecutePipeline"),
    )
    factory.pipeline("Remote", [web("Ask", "https://api.example.com/orders")])
    return factory


def test_init_writes_only_a_configuration_that_names_every_need(needy):
    before = contents(needy)

    assert "1 of 2 pipelines" in needy.cli("init").stdout

    after = contents(needy)
    text = after.pop(needy.root / "weir.yaml").decode()
    assert after == before
    services = ("db", "lake", "vault", "erp", '"yes"', '"old: db #2"', "tenant")
    for name in (*services, "api-password", "api.example.com", "AzureMLExecutePipeline"):
        assert re.search(rf"^[ #-]+{name}", text, re.MULTILINE), name
    assert needy.rows("old: db #2", "SELECT 1 AS n") == [{"n": 1}]


def test_init_allows_no_host_and_stands_in_for_nothing(needy):
    needy.cli("init")

    found = verdicts(needy.json("validate"))

    assert not found["Main"]["runnable"]
    assert found["Remote"]["hosts"] == ["api.example.com"]


def test_commented_lines_work_when_uncommented(needy, server):
    needy.cli("init")
    text = (needy.root / "weir.yaml").read_text()
    needy.write("weir.yaml", re.sub(r"(?m)^( +)# (- |\S+: \{)", r"\1\2", text))
    needy.env["API_PASSWORD"] = "hunter22"

    for verdict in needy.json("validate", "--strict")["pipelines"]:
        assert verdict["needs"] == verdict["hosts"] == verdict["secrets"] == []
    needy.run("Main")

    assert server.requests[0].headers["Authorization"] == "Basic YWRhOmh1bnRlcjIy"
    assert (needy.root / "data" / "north.db").exists()
    assert list((needy.root / "data").rglob("*.parquet"))


@pytest.mark.parametrize("existing", ["activities: {AzureMLExecutePipeline: {output: {}}}", ""])
def test_init_overwrites_nothing_and_shows_what_it_would_write(needy, existing):
    needy.write("weir.yaml", existing)
    before = contents(needy)

    output = needy.cli("init").stdout

    assert contents(needy) == before
    assert "left as it is" in output
    assert "# AzureMLExecutePipeline:" in output


def test_configuration_of_a_factory_that_needs_nothing_loads(factory):
    define(factory, wait("Pause"))

    factory.cli("init")

    factory.run("Main")


def test_init_keeps_one_place_for_services_with_one_address(factory):
    define(factory, wait("Pause"))
    for name, database in {"a": "shop", "b": "shop", "c": "other"}.items():
        address = {"server": "sql.example.com", "database": database}
        factory.define("linkedService", name, {"type": "SqlServer", "typeProperties": address})
    factory.cli("init")

    factory.rows("a", "CREATE TABLE dbo.Marks (n int)")

    factory.rows("b", "SELECT n FROM dbo.Marks")
    factory.cli("sql", "c", "-c", "SELECT n FROM dbo.Marks", status=1)


# graph

AWKWARD = 'Say "hi" [é] --> {a|b}; #1\\'


def drawn(factory, form):
    define(
        factory,
        call("end", "Child", after={AWKWARD: "Failed Skipped"}),
        wait(AWKWARD),
        for_each("Each", "@range(0, 2)", if_condition("If", "@true", [wait("Yes")]), after="end"),
    )
    return factory.cli("graph", "Main", "--format", form).stdout


def test_graph_as_text_is_in_running_order(factory):
    assert drawn(factory, "text").splitlines()[:6] == [
        "Main",
        f"├─ {AWKWARD} (Wait)",
        f"├─ end (ExecutePipeline Child)  ← {AWKWARD} [Failed or Skipped]",
        "└─ Each (ForEach)  ← end",
        "   └─ If (IfCondition)",
        "      true:",
    ]


@pytest.mark.parametrize(
    ("form", "node", "entity", "newline", "edges"),
    [
        (
            "mermaid",
            r'(a\d+)\["([^"]*)"\]',
            r"#(\d+);",
            "<br>",
            ["a1 -. Failed or Skipped .-> a0", "a0 --> a2"],
        ),
        (
            "dot",
            r'(a\d+) \[label="([^"]*)"\]',
            r"&#(\d+);",
            r"\n",
            ['a1 -> a0 [style=dashed, label="Failed or Skipped"]', "a0 -> a2"],
        ),
    ],
)
def test_graph_as_a_diagram_escapes_names(factory, form, node, entity, newline, edges):
    lines = [line.strip() for line in drawn(factory, form).splitlines()]

    labels = dict(match.groups() for line in lines if (match := re.fullmatch(node, line)))
    name, kind = labels["a1"].split(newline)
    assert len(labels) == 5
    assert not set(name) & set('"[]{}|<>\\')
    assert (re.sub(entity, lambda code: chr(int(code[1])), name), kind) == (AWKWARD, "Wait")
    assert set(edges) <= set(lines)
    assert sum(line.startswith("subgraph") for line in lines) == 2


def test_graph_of_an_unknown_pipeline_suggests_one(factory):
    define(factory, wait("Pause"))

    assert "'Main'" in factory.cli("graph", "Mian", status=2).stderr


# completion


@pytest.fixture
def complete(factory, tmp_path):
    """What bash offers for the last of the words, each as it stands on the command line."""
    define_shop(factory)
    for name in ("LoadSales", "Load stock", "$(touch made)"):
        factory.pipeline(name, [wait("Pause")])
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "weir").symlink_to(Path(WEIR).resolve())
    program = """
        source <(weir completion bash)
        COMP_WORDS=(weir "$@") COMP_CWORD=$#
        $(complete -p weir | sed -E 's/.*-F (\\S+).*/\\1/')
        printf '%s\\n' "${COMPREPLY[@]}"
    """

    def offers(*words, folder=factory.root):
        done = subprocess.run(
            ["bash", "-c", program, "bash", *words],
            cwd=folder,
            env=os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "HOME": tmp_path},
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
            check=True,
        )
        assert done.stderr == ""
        return set(shlex.split(done.stdout))

    return offers


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["va"], {"validate"}),
        (["runs", "sh"], {"show"}),
        (["validate", "--str"], {"--strict"}),
        (["validate", "--format", ""], {"text", "json", "sarif"}),
        (["completion", ""], {"bash", "zsh", "fish"}),
        (["run", "load"], {"LoadSales", "Load stock"}),
        (["run", "Load\\ s"], {"Load stock"}),
        (["run", "-p", "a", "=", "1", "LoadS"], {"LoadSales"}),
        (["graph", "--format", "dot", "LoadS"], {"LoadSales"}),
        (["sql", "d"], {"db"}),
        (["peek", "Pa"], {"Parts"}),
        (["run", "LoadSales", "Load"], set()),
        (["_"], set()),
    ],
)
def test_bash_completes(complete, words, expected):
    assert complete(*words) == expected


def test_completion_runs_no_name_and_creates_nothing(complete, factory):
    before = set(factory.root.rglob("*"))

    assert "$(touch made)" in complete("run", "")

    assert set(factory.root.rglob("*")) == before


@pytest.mark.parametrize("word", ["../factory", "~/factory", "'../factory'"])
def test_completion_follows_the_factory_option(complete, tmp_path, word):
    assert complete("-C", word, "run", "LoadS", folder=tmp_path / "bin") == {"LoadSales"}


def test_completion_is_silent_outside_a_factory(complete, tmp_path):
    assert complete("run", "", folder=tmp_path / "bin") == set()


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_have_a_script(factory, shell):
    assert "weir __complete" in factory.cli("completion", shell).stdout


# ARM templates

SCHEMAS = "https://schema.management.azure.com/schemas/2015-01-01"
TEMPLATE = "ARMTemplateForFactory.json"


def resource(kind, name, properties):
    return {
        "name": f"[concat(parameters('factoryName'), '/{name}')]",
        "type": f"Microsoft.DataFactory/factories/{kind}",
        "apiVersion": "2018-06-01",
        "properties": properties,
        "dependsOn": ["[concat(variables('factoryId'), '/linkedServices/lake')]"],
    }


def pipeline_resource(*activities, name="Main"):
    return resource(
        "pipelines", name, {"activities": activities, "variables": declare(seen="Array")}
    )


def write_template(factory, resources, file=TEMPLATE, **parameters):
    factory_id = "[concat('Microsoft.DataFactory/factories/', parameters('factoryName'))]"
    return factory.write(
        file,
        {
            "$schema": f"{SCHEMAS}/deploymentTemplate.json#",
            "contentVersion": "1.0.0.0",
            "parameters": declare(factoryName="string", **parameters),
            "variables": {"factoryId": factory_id},
            "resources": resources,
        },
    )


def write_parameters(factory, file="ARMTemplateParametersForFactory.json", **values):
    parameters = {name: {"value": value} for name, value in values.items()}
    factory.write(
        file, {"$schema": f"{SCHEMAS}/deploymentParameters.json#", "parameters": parameters}
    )


def exporting(query="SELECT 1 AS n"):
    return copy("Export", "Table", sql_source(query), "File", {"type": "DelimitedTextSink"})


@pytest.fixture
def exported(factory):
    file = file_dataset("DelimitedText", "orders.csv", "[parameters('folder')]")
    database = {"connectionString": "[parameters('db_connectionString')]"}
    region = {"region": {"type": "string", "value": "[parameters('region')]"}}
    who = record("@{pipeline().DataFactory} in @{pipeline().globalParameters.region}")
    write_template(
        factory,
        [
            pipeline_resource(exporting(), who),
            resource("datasets", "Table", table_dataset()),
            resource("datasets", "File", file),
            resource("linkedServices", "db", {"type": "SqlServer", "typeProperties": database}),
            resource("linkedServices", "lake", {"type": "AzureBlobFS"}),
            resource("globalparameters", "default", region),
            resource("integrationRuntimes", "own", {"type": "SelfHosted"}),
        ],
        folder=("string", "dev"),
        region=("string", "north"),
        db_connectionString="secureString",
    )
    write_parameters(factory, factoryName="shop-prod", folder="prod", db_connectionString="")
    factory.write("weir.yaml", {"linkedServices": {"lake": {"folder": "lake"}}})
    return factory


@pytest.mark.parametrize("named", ["", TEMPLATE])
def test_exported_template_runs_with_its_parameters_file(exported, named):
    root = exported.root
    exported.root = root / named

    exported.cli("validate", "--strict")
    run = exported.run("Main")

    assert seen(run) == ["shop-prod in north"]
    assert (root / "lake/raw/prod/orders.csv").read_text().split()[-1] == "1"


def test_export_is_found_among_the_other_files_that_adf_writes(exported):
    write_template(exported, [], "factory/shop_ARMTemplateForFactory.json")
    write_parameters(exported, "factory/shop_ARMTemplateParametersForFactory.json")
    write_template(exported, [pipeline_resource()], "linkedTemplates/ArmTemplate_0.json")

    assert seen(exported.run("Main")) == ["shop-prod in north"]


def test_parameters_file_named_after_the_template_wins(exported):
    write_parameters(exported, "test.json", factoryName="shop-test")
    assert seen(exported.run("Main")) == ["shop-prod in north"]

    (exported.root / "ARMTemplateParametersForFactory.json").rename(exported.root / "prod.json")

    assert "Several parameters files" in exported.cli("run", "Main", status=2).stderr


@pytest.mark.parametrize("file", [TEMPLATE, "ARMTemplateParametersForFactory.json"])
def test_schema_may_be_the_last_key(exported, file):
    document = json.loads((exported.root / file).read_text())
    document["parameters"]["unused"] = {"value": "long " * 400}
    exported.write(file, dict(reversed(document.items())))

    assert seen(exported.run("Main")) == ["shop-prod in north"]


def test_init_beside_a_template(exported):
    (exported.root / "weir.yaml").unlink()

    exported.cli("init")
    exported.run("Main")

    assert list((exported.root / "data").rglob("orders.csv"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("[[dbo].[load]", "[dbo].[load]"),
        ("[[concat('a')]", "[concat('a')]"),
        ("[dbo].load", "[dbo].load"),
        ("[[1], 2", "[[1], 2"),
        ("[concat('it''s ', parameters('WORD'), ', (x)')]", "it's fine, (x)"),
        ("[parameters('list')]", [1, 2]),
    ],
)
def test_template_text(factory, written, meant):
    resources = [pipeline_resource(record(written))]
    write_template(factory, resources, word=("string", "fine"), list=("array", [1, 2]))

    assert seen(factory.run("Main")) == [meant]


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("@concta('a')", "concta"),
        ("[uniqueString('a')]", "uniqueString"),
        ("[parameters('q')]", "'q'"),
    ],
)
def test_fault_in_a_template_has_its_line_and_stops_one_pipeline(factory, value, named):
    write_template(factory, [pipeline_resource(record(value), name="Bad"), pipeline_resource()])

    (found,) = validate(factory)["diagnostics"]

    assert named in found["message"]
    assert json.dumps(value) in line_at(factory, found)
    factory.run("Main")


def write_gallery_item(factory, query, **parameters):
    """Its linked services are parameters, to be chosen when it is imported."""
    file = file_dataset("DelimitedText", "orders.csv")
    file["linkedServiceName"]["referenceName"] = "[parameters('Lake')]"
    resources = [
        pipeline_resource(exporting(query)),
        resource("datasets", "Table", table_dataset(service="[parameters('Source')]")),
        resource("datasets", "File", file),
    ]
    write_template(factory, resources, "Export.json", Lake="string", Source="string", **parameters)
    factory.write("manifest.json", {"name": "Export"})


def test_gallery_template_runs_with_its_services_bound_by_parameter_name(factory):
    write_gallery_item(factory, "SELECT 1 AS n")
    factory.write("weir.yaml", {"linkedServices": {"Lake": {"folder": "lake"}}})

    factory.cli("validate", "--strict")
    factory.run("Main")

    assert (factory.root / "lake/raw/out/orders.csv").exists()


def test_gallery_template_needs_a_value_until_it_is_given(factory):
    write_gallery_item(factory, "[parameters('Query')]", Query="string")
    (need,) = verdicts(factory.json("validate"))["Main"]["needs"]
    assert need.startswith("a value:")
    assert "Query" in need
    assert "Query" in factory.cli("run", "Main", status=2).stderr

    write_parameters(factory, "Export.parameters.json", Query="SELECT 1 AS n")

    factory.run("Main")
