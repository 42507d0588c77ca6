"""An embedded T-SQL database made from a .sqlproj or a .dacpac."""

import hashlib
import io
import json
import zipfile
from xml.sax.saxutils import quoteattr

import pytest
from adf import ANY_FAILURE, define, define_stores, lookup

STEPS = "CREATE TABLE Steps (id int IDENTITY, name nvarchar(50))"
BROKEN = "SELECT FROM WHERE"


@pytest.fixture(autouse=True)
def stores(factory):
    define_stores(factory)


def bind(factory, files, *init, kind="tsql", **settings):
    for path, content in files.items():
        factory.write(path, content)
    binding = {kind: "data/shop.db", "init": init, **settings}
    factory.write("weir.yaml", {"linkedServices": {"db": binding}})


def project(items="", properties="", sdk=None):
    kind = f'Sdk="{sdk}"' if sdk else 'xmlns="http://schemas.microsoft.com/developer/msbuild/2003"'
    groups = f"<PropertyGroup>{properties}</PropertyGroup><ItemGroup>{items}</ItemGroup>"
    return f"<Project {kind}>{groups}</Project>"


def sdk_project(items="", properties=""):
    return project(items, properties, "Microsoft.Build.Sql/1.0.0")


def table(name):
    return f"CREATE TABLE {name} (id int)"


def step(name):
    return f"INSERT Steps (name) VALUES (N'{name}')\n"


def column(factory, query):
    return [value for row in factory.rows("db", query) for value in row.values()]


def tables(factory):
    return column(factory, "SELECT name FROM sys.tables ORDER BY name")


def steps(factory):
    return column(factory, "SELECT name FROM Steps ORDER BY id")


def warnings(factory):
    return factory.cli("sql", "db", "-c", "SELECT 1").stderr


def failure(factory, sql="SELECT 1"):
    return factory.cli("sql", "db", "-c", sql, status=ANY_FAILURE).stderr


# What a project lists


@pytest.mark.parametrize("entry", ["db/Shop.sqlproj", "db", ".", "**/*.sqlproj"])
def test_a_project_is_deployed_in_order_and_without_what_it_leaves_out(factory, entry):
    items = r"""<PostDeploy Include="a.sql" /><Build Include="PostDeployLog.sql" />
        <PreDeploy Include="z.sql" /><None Include="Tools\Reset.sql" />
        <None Include="gone.sql" />"""
    files = {
        "db/Shop.sqlproj": project(items),
        "db/z.sql": f"{STEPS}\nGO\nIF OBJECT_ID('Log') IS NULL {step('before')}",
        "db/PostDeployLog.sql": table("Log"),
        "db/a.sql": ":r Tools\\Seed.sql",
        "db/Tools/Seed.sql": f"IF OBJECT_ID('Log') IS NOT NULL {step('after')}",
        "db/Tools/Reset.sql": "DELETE Steps",
        "db/Unlisted.sql": BROKEN,
    }
    bind(factory, files, entry)
    assert steps(factory) == ["before", "after"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_paths_are_read_as_on_windows(factory, encoding):
    items = r"""<Build Include="MY%20TABLES\a.SQL;my tables\[b].sql" />
        <Build Include="more\**\*.sql" Exclude="More\old\**" /><Build Remove="more\d.sql" />"""
    text = '<?xml version="1.0" encoding="utf-16"?>' + project(items)
    files = {
        "db/Shop.sqlproj": text.encode(encoding),
        "db/My Tables/A.sql": table("A"),
        "db/My Tables/[B].sql": table("B"),
        "db/More/x/C.sql": table("C"),
        "db/More/D.sql": BROKEN,
        "db/More/Old/E.sql": BROKEN,
    }
    bind(factory, files, "db/Shop.sqlproj")
    assert tables(factory) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("sdk", "item"), [("Microsoft.Build.Sql", "Build"), ("MSBuild.Sdk.SqlProj/3.0.0", "Content")]
)
def test_an_sdk_project_takes_every_script_that_it_does_not_set_aside(factory, sdk, item):
    items = f'<{item} Remove="old/**" /><None Include="n.sql" /><PostDeploy Include="a.sql" />'
    files = {f"db/{name}.sql": BROKEN for name in ("bin/x", "obj/x", "old/x", "n")}
    files |= {"db/Shop.sqlproj": project(items, sdk=sdk), "db/x/bin/Steps.sql": STEPS}
    bind(factory, files | {"db/a.sql": step("once")}, "db")
    assert steps(factory) == ["once"]


def test_conditions_properties_and_imports(factory):
    files = {
        "db/Shop.sqlproj": r"""<Project><Import Project="$(Studio)\Sql.targets" />
          <Import Project="..\shared.props" />
          <ItemGroup Condition=" '$(Configuration)' == 'Release' ">
            <Build Include="b.sql" /></ItemGroup>
          <ItemGroup><Build Include="$(First).sql"
            Condition="Exists('a.sql') And !('$(X)' != '')" /></ItemGroup>
        </Project>""",
        "shared.props": project(properties="<First>a</First>"),
        "db/a.sql": table("A"),
        "db/b.sql": BROKEN,
    }
    bind(factory, files, "db")
    assert tables(factory) == ["A"]


def test_variables_of_weir_yaml_win_over_defaults(factory):
    items = """<PostDeploy Include="a.sql" />
        <SqlCmdVariable Include="A"><DefaultValue>a%3b</DefaultValue>
          <Value>$(SqlCmdVar__1)</Value></SqlCmdVariable>
        <SqlCmdVariable Include="B"><DefaultValue>b</DefaultValue></SqlCmdVariable>
        <ProjectReference Include="../Far/Far.sqlproj" DatabaseSqlCmdVariable="C" />
        <ArtifactReference Include="$(DacPacRootPath)/master.dacpac" />"""
    files = {
        "db/S.sqlproj": sdk_project(items),
        "db/s.sql": STEPS,
        "db/a.sql": step("$(A)$(B)$(C)"),
    }
    bind(factory, files, "db", variables={"b": "mine"})
    assert steps(factory) == ["a;mineFar"]


def test_a_token_of_dbup_is_replaced_only_if_it_is_given(factory):
    files = {"db/1.sql": STEPS, "db/2.sql": step("$Stage$ $Other$ $5")}
    bind(factory, files, "db", variables={"$Stage$": "local"})
    assert steps(factory) == ["local $Other$ $5"]


def test_change_tracking_is_turned_on_first(factory):
    files = {
        "db/S.sqlproj": sdk_project(properties="<IsChangeTrackingOn>True</IsChangeTrackingOn>"),
        "db/a.sql": "CREATE TABLE A (id int PRIMARY KEY)\nGO\nALTER TABLE A ENABLE CHANGE_TRACKING",
    }
    bind(factory, files, "db")
    assert column(factory, "SELECT CHANGE_TRACKING_CURRENT_VERSION()") == [0]


def test_the_collation_is_the_databases(factory):
    collation = "<DefaultCollation>Latin1_General_CS_AS</DefaultCollation>"
    files = {
        "db/S.sqlproj": sdk_project('<PostDeploy Include="a.sql" />', collation),
        "db/s.sql": STEPS,
        "db/a.sql": step("a") + step("A"),
    }
    bind(factory, files, "db")
    assert column(factory, "SELECT name FROM Steps WHERE name = 'a'") == ["a"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (project(r'<Build Include="Tables\Gone.sql" />'), "Tables/Gone.sql"),
        (project('<ProjectReference Include="../Gone.sqlproj" />'), "Gone.sqlproj"),
        (project(properties="<DefaultCollation>a; b</DefaultCollation>"), "name of a collation"),
        (project('<Build Include="a.sql" Condition="1 &lt; 2" />'), "1 < 2"),
        ("<Project>", "well-formed"),
        ("", "well-formed"),
        ('<!DOCTYPE Project [<!ENTITY a "b">]><Project>&a;</Project>', "DOCTYPE"),
    ],
)
def test_a_faulty_project_is_named(factory, text, words):
    bind(factory, {"db/Shop.sqlproj": text}, "db")
    message = failure(factory)
    assert "db/Shop.sqlproj" in message
    assert words in message
    assert not (factory.root / "data" / "shop.db").exists()


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_project_goes_only_with_tsql(factory, kind):
    bind(factory, {"db/Shop.sqlproj": sdk_project(), "db/a.sql": table("A")}, "db", kind=kind)
    assert "Shop.sqlproj failed: A .sqlproj or a .dacpac goes only with a tsql" in failure(factory)


# Several projects


def member(name, *others, definition=None):
    items = "".join(rf'<ProjectReference Include="..\{o}\{o}.sqlproj" />' for o in others)
    return {
        f"db/{name}/{name}.sqlproj": sdk_project(items + '<PostDeploy Include="seed.sql" />'),
        f"db/{name}/table.sql": definition or table(name),
        f"db/{name}/seed.sql": step(name),
    }


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        (["db/b/b.sqlproj"], ["b"]),
        (["db/c", "db/b", "db/a", "db/c"], ["c", "b", "a"]),
        (["db"], ["b", "c", "loose"]),
    ],
)
def test_a_part_is_built_once_and_without_its_deployment_scripts(factory, init, expected):
    files = member("a", definition=STEPS) | member("b", "a") | member("c", "a")
    bind(factory, files | {"db/0.sql": step("loose")}, *init)
    assert steps(factory) == expected


@pytest.mark.parametrize(("entry", "expected"), [("db/a", ["a"]), ("db", ["a", "b"])])
def test_projects_may_refer_to_each_other(factory, entry, expected):
    bind(factory, member("a", "b") | member("b", "a", definition=STEPS), entry)
    assert steps(factory) == expected


def test_a_folder_of_two_databases_is_refused(factory):
    other = '<ProjectReference Include="../b/b.sqlproj" DatabaseVariableLiteralValue="b" />'
    bind(factory, member("b") | {"db/a/a.sqlproj": sdk_project(other)}, "db")
    assert "b.sqlproj as another database" in failure(factory)


# The record


@pytest.mark.parametrize("name", ["db/b/b.sqlproj", "db/a/a.sqlproj", "db/a/table.sql"])
def test_a_change_is_noticed(factory, name):
    files = member("a", definition=STEPS) | member("b", "a")
    bind(factory, files, "db/b")
    assert warnings(factory) == ""

    factory.write("db/a/seed.sql", BROKEN)
    assert warnings(factory) == ""
    factory.write(name, files[name] + "\n")
    assert f"{name} has changed" in warnings(factory)


def test_the_record_of_plain_scripts_keeps_its_form(factory):
    bind(factory, {"db/a.sql": STEPS}, "db")
    warnings(factory)
    record = {
        "scripts": {"db/a.sql": hashlib.sha256(STEPS.encode()).hexdigest()},
        "included": {},
        "variables": hashlib.sha256(b"{}").hexdigest(),
    }
    factory.write("data/.shop.db.init", json.dumps(record))
    assert warnings(factory) == ""


# Dacpacs


def element(kind, name=None, *annotations, **members):
    """A list is a relationship, of names or of elements. Anything else is a property."""
    body = "".join(annotations)
    for key, value in members.items():
        if isinstance(value, list):
            entries = (v if v[0] == "<" else f"<References Name={quoteattr(v)} />" for v in value)
            inner = "".join(f"<Entry>{entry}</Entry>" for entry in entries)
            body += f'<Relationship Name="{key}">{inner}</Relationship>'
        elif key.endswith("Script"):
            body += f'<Property Name="{key}"><Value><![CDATA[{value}]]></Value></Property>'
        else:
            body += f'<Property Name="{key}" Value={quoteattr(str(value))} />'
    named = f"Name={quoteattr(name)}" if name else ""
    return f'<Element Type="Sql{kind}" {named}>{body}</Element>'


def typed(name, **facets):
    return [element("TypeSpecifier", Type=[name], **facets)]


def field(name, data_type=None, kind="SimpleColumn", **members):
    return element(kind, name, TypeSpecifier=data_type or typed("[int]"), **members)


def key(kind, owner, name, title=None, **members):
    columns = [element("IndexedColumnSpecification", Column=[f"{owner}.[{name}]"])]
    place = "IndexedObject" if kind == "Index" else "DefiningTable"
    return element(kind, title, ColumnSpecifications=columns, **{place: [owner]}, **members)


def dacpac(*elements, header="", **scripts):
    model = f"<Header>{header}</Header><Model>{''.join(elements)}</Model>"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("model.xml", f"<DataSchemaModel>{model}</DataSchemaModel>")
        for name, text in scripts.items():
            archive.writestr(f"{name}.sql", text.encode("utf-8-sig"))
    return packed.getvalue()


def deploy(factory, *elements, **parts):
    bind(factory, {"shop.dacpac": dacpac(*elements, **parts)}, "shop.dacpac")


ITEM = "[dbo].[Item]"
ITEMS = element("Table", ITEM, Columns=[field(f"{ITEM}.[id]")])


def test_a_dacpacs_tables_keep_their_rules(factory):
    line = "[s].[a]] b]"
    columns = [
        field(f"{line}.[id]", IsIdentity=True, IdentitySeed=10, IdentityIncrement=5),
        field(f"{line}.[item]", IsNullable=False),
        field(f"{line}.[code]", typed("[s].[Code]")),
        field(f"{line}.[price]", typed("[decimal]", Precision=5, Scale=1)),
        element("ComputedColumn", f"{line}.[twice]", ExpressionScript="[id] * 2 -- note"),
    ]
    of_line = {"DefiningTable": [line]}
    deploy(
        factory,
        element(
            "ForeignKeyConstraint",
            "[s].[FK]",
            Columns=[f"{line}.[item]"],
            ForeignTable=[ITEM],
            ForeignColumns=[f"{ITEM}.[id]"],
            OnDeleteAction=1,
            **of_line,
        ),
        element("CheckConstraint", "[s].[CK]", CheckExpressionScript="[price] > 0", **of_line),
        element(
            "DefaultConstraint",
            DefaultExpressionScript="'x'",
            ForColumn=[f"{line}.[code]"],
            **of_line,
        ),
        key("PrimaryKeyConstraint", ITEM, "id"),
        key("UniqueConstraint", line, "code", "[s].[UQ]"),
        key("Index", line, "price", f"{line}.[IX]", IsUnique=True, FilterPredicate="[price] > 1"),
        element("Table", line, Columns=columns),
        ITEMS,
        element("UserDefinedDataType", "[s].[Code]", Type=["[varchar]"], Length=2),
        element("Schema", "[s]"),
        element("Role", "[readers]"),
        element("Filegroup", "[cold]"),
        postdeploy=f"INSERT Item VALUES (1); INSERT {line} (item, price) VALUES (1, 2.26)",
    )
    assert column(factory, f"SELECT CONCAT(id, code, price, ' ', twice) FROM {line}") == [
        "10x2.3 20"
    ]

    faults = {"2, 'a', 1": "FK", "1, 'a', 0": "CK", "1, 'x', 1": "UQ", "1, 'a', 2.3": "IX"}
    for values, words in (faults | {"NULL, 'a', 1": "NULL", "1, 'abc', 1": "truncated"}).items():
        assert words in failure(factory, f"INSERT {line} (item, code, price) VALUES ({values})")
    assert column(factory, f"DELETE Item; SELECT COUNT(*) FROM {line}") == [0]


def test_a_dacpacs_modules(factory):
    def function(kind, name, body, **members):
        given = [element("SubroutineParameter", f"{name}.[@n]", Type=typed("[int]"))]
        code = [element("ScriptFunctionImplementation", BodyScript=body)]
        return element(kind, name, Parameters=given, FunctionBody=code, **members)

    written = """<Annotation Type="SysCommentsObjectAnnotation">
        <Property Name="HeaderContents" Value="-- note&#xA;CREATE VIEW dbo.V (n) AS" />
        </Annotation>"""
    rows = element(
        "SubroutineParameter", "[dbo].[P].[@r]", Type=typed("[dbo].[R]"), IsReadOnly=True
    )
    deploy(
        factory,
        ITEMS,
        element("View", "[dbo].[V]", written, QueryScript="SELECT id FROM dbo.Other"),
        element("Synonym", "[dbo].[Other]", ForObjectScript=ITEM),
        element("Sequence", "[dbo].[Q]", StartValue=7, Increment=2, TypeSpecifier=typed("[int]")),
        element(
            "TableType", "[dbo].[R]", Columns=[field("[dbo].[R].[n]", kind="TableTypeSimpleColumn")]
        ),
        element(
            "Procedure", "[dbo].[P]", Parameters=[rows], BodyScript="INSERT Item SELECT n FROM @r"
        ),
        element(
            "DmlTrigger",
            "[dbo].[T]",
            Parent=[ITEM],
            IsInsertTrigger=True,
            SqlTriggerType=2,
            BodyScript="UPDATE Item SET id += 1",
        ),
        function("ScalarFunction", "[dbo].[F]", "BEGIN RETURN @n * 2 END", Type=typed("[int]")),
        function("InlineTableValuedFunction", "[dbo].[I]", "SELECT @n + 1 AS n"),
        function(
            "MultiStatementTableValuedFunction",
            "[dbo].[M]",
            "BEGIN INSERT @t VALUES (-@n) RETURN END",
            ReturnTableVariable="@t",
            Columns=[field("[dbo].[M].[n]")],
        ),
        postdeploy="DECLARE @r dbo.R; INSERT @r VALUES (NEXT VALUE FOR dbo.Q); EXEC dbo.P @r",
    )
    query = "SELECT dbo.F(m.n) FROM V CROSS APPLY dbo.I(V.n) i CROSS APPLY dbo.M(i.n) m"
    assert column(factory, query) == [-18]


def test_a_dacpacs_temporal_and_tracked_table(factory):
    def columns(owner, start, end):
        time = typed("[datetime2]", Scale=7)
        return [
            field(f"{owner}.[id]", IsNullable=False),
            field(f"{owner}.[since]", time, IsNullable=False, GeneratedAlwaysType=start),
            field(f"{owner}.[until]", time, IsNullable=False, GeneratedAlwaysType=end),
        ]

    deploy(
        factory,
        element("DatabaseOptions", IsChangeTrackingOn=True),
        element(
            "Table",
            ITEM,
            Columns=columns(ITEM, 1, 2),
            TemporalSystemVersioningHistoryTable=["[dbo].[Past]"],
            IsChangeTrackingOn=True,
        ),
        key("PrimaryKeyConstraint", ITEM, "id"),
        element("Table", "[dbo].[Past]", Columns=columns("[dbo].[Past]", 0, 0)),
        postdeploy="INSERT Item (id) VALUES (1)",
    )
    assert column(factory, "SELECT id FROM CHANGETABLE(CHANGES Item, 0) c") == [1]
    assert column(factory, "DELETE Item; SELECT id FROM Past") == [1]


def test_a_dacpacs_extended_properties_and_partitions(factory):
    bounds = [element("PartitionValue", ExpressionScript="10")]
    deploy(
        factory,
        ITEMS,
        element(
            "PartitionFunction", "[F]", Range=2, ParameterType=typed("[int]"), BoundaryValues=bounds
        ),
        element("PartitionScheme", "[S]", PartitionFunction=["[F]"]),
        element(
            "ExtendedProperty",
            f"[SqlColumn].{ITEM}.[id].[it's]",
            Host=[f"{ITEM}.[id]"],
            Value="N'key'",
        ),
    )
    query = "SELECT CONCAT(name, ' ', CAST(value AS nvarchar(9))) FROM sys.extended_properties"
    assert column(factory, query) == ["it's key"]
    assert column(factory, "SELECT $PARTITION.F(10)") == [2]


def test_a_dacpacs_references_variables_and_record(factory):
    header = """<CustomData Category="Reference" Type="SqlSchema">
        <Metadata Name="LogicalName" Value="Base.dacpac" /></CustomData>
        <CustomData Category="SqlCmdVariables"><Metadata Name="N" Value="4" /></CustomData>"""
    deploy(factory, header=header, predeploy=STEPS, postdeploy="INSERT Item VALUES ($(N))")
    assert "'Base.dacpac', which is not beside it" in failure(factory)

    factory.write("base.dacpac", dacpac(ITEMS, postdeploy=BROKEN))
    assert column(factory, "SELECT id FROM Item") == [4]
    assert tables(factory) == ["Item", "Steps"]
    assert warnings(factory) == ""

    factory.write("base.dacpac", dacpac(ITEMS))
    assert "base.dacpac has changed" in warnings(factory)


def test_a_project_may_refer_to_a_dacpac(factory):
    reference = r'<ArtifactReference Include="..\lib\base.dacpac" />'
    bind(factory, {"db/S.sqlproj": sdk_project(reference), "lib/base.dacpac": dacpac(ITEMS)}, "db")
    assert tables(factory) == ["Item"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (dacpac(element("Queue", "[dbo].[Q]")), ["shop.dacpac([dbo].[Q])", "SqlQueue"]),
        (
            dacpac(element("Table", ITEM, Columns=[element("ColumnSet", "[c]")])),
            [ITEM, "SqlColumnSet"],
        ),
        (dacpac(element("View", "[dbo].[V]", QueryScript=BROKEN)), ["shop.dacpac([dbo].[V])"]),
        (dacpac(element("Schema", "[a] b")), ["not a name in brackets"]),
        (dacpac(element("Sequence", "[dbo].[Q]", Increment="1 CYCLE")), ["not a number"]),
        (dacpac(postdeploy=BROKEN), ["shop.dacpac(postdeploy.sql):1"]),
        (b"no zip", ["shop.dacpac"]),
    ],
    ids=["element", "column", "sql", "name", "number", "script", "zip"],
)
def test_a_faulty_dacpac_is_named(factory, content, words):
    bind(factory, {"shop.dacpac": content}, "shop.dacpac")
    message = failure(factory)
    assert all(word in message for word in words), message


# Finding a repository's scripts


@pytest.mark.parametrize("more", ["", '<Build Include="gone.sql" />'])
def test_weir_init_takes_no_script_that_a_project_leaves_out(factory, more):
    define(factory, lookup("Read"))
    items = '<Build Include="a.sql" /><PostDeploy Include="b.sql" />'
    factory.write("db/Shop.sqlproj", project(items + more))
    factory.write("db/a.sql", table("dbo.Orders"))
    factory.write("db/b.sql", ":r c.sql")
    factory.write("db/c.sql", "INSERT dbo.Orders VALUES (7)")
    factory.write("db/d.sql", "INSERT dbo.Orders VALUES (8)")

    factory.cli("init")

    assert column(factory, "SELECT id FROM dbo.Orders") == [7]
