"""Notebooks share the lake, the databases, the secrets and the network's rules with the rest."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow.parquet as pq
import pytest
from adf import activity, copy, file_dataset, reference, sql_source
from deltalake import DeltaTable
from flows import Flows, file_sink
from workspace import LAKE, Workspace, source

GIVE = "import json; dbutils.notebook.exit(json.dumps(result, default=str))"
SECRET = "correct-horse-battery"
URL = "jdbc:sqlserver://acme.database.windows.net:1433;database=shop;user=u;password=p"


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.path.encode() + self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.end_headers()
        self.wfile.write(body)


def add_lake(space):
    space.define("dataset", "Landed", file_dataset("Parquet", "orders.parquet", "landed"))
    space.then(copy("Land", "Table", sql_source(), "Landed", {"type": "ParquetSink"}))
    declares = (
        'acct = "acme"\ndbutils.fs.mount(f"abfss://raw@{acct}.dfs.core.windows.net/", "/mnt/seen")'
    )
    space.write("setup/mount_once.py", source(declares))
    space.then(
        space.databricks(
            "Addresses",
            f"""
            import os, pandas
            dbutils.fs.mount("wasbs://raw@acme.blob.core.windows.net/landed", "/mnt/made", {{}})
            folders = ["{LAKE}/landed", "/mnt/made", "dbfs:/mnt/configured", "/mnt/seen/landed"]
            result = [spark.read.parquet(folder + "/orders.parquet").count() for folder in folders]
            result += [os.listdir("/dbfs/mnt/made"), len(pandas.read_parquet(folders[0]))]

            with open("/dbfs/mnt/seen/landed-note.txt", "w") as note:
                note.write("hello")
            dbutils.fs.mv("/mnt/seen/landed-note.txt", "{LAKE}/notes/a b:c.txt")
            result += [[entry.path, entry.size] for entry in dbutils.fs.ls("/mnt/seen/notes")]
            spark.range(3).write.parquet("abfss://x@stranger.dfs.core.windows.net/out")
            """,
            GIVE,
        )
    )
    helper = """
        def mount_lake(account, container: str):
            # Once is enough.
            address = f"abfss://{container}@{account}.dfs.core.windows.net/"
            dbutils.fs.mount(source=address, mount_point=f"/mnt/{account}/{container}")

        mount_lake("acme", container="curated")
        spark.sql(f"CREATE DATABASE unclear LOCATION '{chosen}/x'")
        """
    schema = "%sql\nCREATE DATABASE IF NOT EXISTS placed\nLOCATION '/mnt/acme/curated/placed'"
    space.write("setup/by_hand.py", source(helper, schema))
    space.then(space.databricks("Placed", "spark.range(4).write.saveAsTable('placed.numbers')"))
    space.then(space.databricks("Unclear", "spark.range(4).write.saveAsTable('unclear.numbers')"))
    space.then(space.databricks("BadRecords", "spark.read.option('badRecordsPath', '/x')"))
    space.then(space.databricks("Unmounted", "spark.range(1).write.parquet('/mnt/nowhere/out')"))
    space.then(space.databricks("Outside", f"dbutils.fs.put('{LAKE}/../../escaped', 'x')"))
    space.then(space.databricks("OtherCloud", "spark.read.csv('s3a://bucket/a.csv')"))
    space.then(
        space.synapse(
            "Synfs",
            f"""
            mssparkutils.fs.mount("{LAKE}", "/own", {{"linkedService": "lake"}})
            path = f"synfs:/{{mssparkutils.env.getJobId()}}/own/landed"
            with open(mssparkutils.fs.getMountPath("/own") + "/landed/orders.parquet", "rb") as f:
                start = f.read(4)
            (entry,) = mssparkutils.fs.ls("{LAKE}/landed")
            mssparkutils.notebook.exit([spark.read.parquet(path).count(), start, entry.isFile])
            """,
        )
    )


def add_tables(space):
    space.then(
        space.databricks(
            "Writes",
            f"""
            orders = spark.read.parquet("{LAKE}/landed")
            orders.write.option("path", "{LAKE}/in").saveAsTable("main.sales.orders")
            orders.write.format("parquet").partitionBy("item").saveAsTable("plain.orders")
            """,
            """
            %sql
            USE CATALOG main;
            CREATE SCHEMA IF NOT EXISTS sales;
            UPDATE sales.orders SET item = 'quill' WHERE id = 1;
            CREATE VIEW sales.items AS SELECT o.item FROM main.sales.orders o;
            DESCRIBE HISTORY main.sales.orders
            """,
        )
    )
    Flows(space).define(
        "source(output(id as integer, item as string), format: 'delta',"
        " fileSystem: 'raw', folderPath: 'in') ~> src",
        "src derive(item = upper(item)) ~> loud",
        file_sink("loud", "delta"),
    )
    space.then(activity("Flow", "ExecuteDataFlow", dataflow=reference("DataFlow", "Flow")))
    space.then(
        space.databricks(
            "ReadsFlow",
            f"""
            from delta.tables import DeltaTable
            DeltaTable.forPath(spark, "{LAKE}/out").delete("id = 2")
            stream = spark.readStream.load("{LAKE}/out").writeStream.trigger(availableNow=True)
            stream.start("{LAKE}/streamed", checkpointLocation="{LAKE}/streamed-so-far")
            result = spark.read.load("{LAKE}/out").collect()
            """,
            GIVE.replace("dbutils.notebook.exit", "print"),
        )
    )


def add_services(space):
    space.define("sparkConfiguration", "Shared", {"configs": {"spark.executorEnv.lake": "acme"}})
    space.then(
        space.synapse(
            "Settings",
            "pip install faker",
            """
            library = sc._jvm.com.microsoft.azure.synapse.tokenlibrary.TokenLibrary
            mssparkutils.notebook.exit([
                sc.environment["lake"],
                mssparkutils.credentials.getFullConnectionString("lake"),
                len(library.getSecret("vault", "lake-key")),
            ])
            """,
            targetSparkConfiguration=reference("SparkConfiguration", "Shared"),
        )
    )
    space.then(
        space.databricks(
            "Jdbc",
            f"""
            login = {{"driver": "com.microsoft.sqlserver.jdbc.SQLServerDriver"}}
            orders = spark.read.jdbc("{URL}", "dbo.Orders", properties=login)
            orders.where("id > 1").write.jdbc("{URL}", "dbo.Back", properties=login)
            writer = orders.write.format("com.microsoft.sqlserver.jdbc.spark").mode("append")
            writer.option("url", "{URL}").option("dbtable", "dbo.Back").save()

            connection = sc._gateway.jvm.java.sql.DriverManager.getConnection("{URL}")
            connection.prepareCall("UPDATE dbo.Back SET id = id * 10").execute()
            """,
        )
    )
    elsewhere = URL.replace("shop", "payroll")
    space.then(space.databricks("NoDatabase", f"spark.read.jdbc('{elsewhere}', 'dbo.Pay')"))
    space.then(
        space.databricks(
            "Secret",
            "key = dbutils.secrets.get('vault', 'lake-key')\nprint('it is', key, len(key))",
            "print('x' * 16380 + key + 'y' * 100000)",
            "raise ValueError(key)",
        )
    )
    space.then(
        space.databricks(
            "Http",
            """
            import requests
            reply = requests.post("http://api.example.com/a", data="!")
            result = [reply.status_code, reply.text, requests.get("http://canned.example.com").json()]
            for url in ("http://other.example.com/", "https://other.example.com/",
                        "https://api.example.com/"):
                try:
                    result.append(requests.get(url).status_code)
                except requests.RequestException as fault:
                    result.append(str(fault))
            """,
            GIVE,
        )
    )


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        local = f"http://127.0.0.1:{server.server_port}"
        space = Workspace(
            tmp_path_factory.mktemp("stores"),
            notebooks={"mounts": {"/mnt/configured": "lake/raw/landed"}},
            secrets={"lake-key": SECRET},
            network={"rewrite": {f"{s}://api.example.com": local for s in ("http", "https")}},
            http=[{"url": "http://canned.example.com/*", "body": {"id": 7}}],
            dataFlows={"engine": "spark"},
        )
        space.rows(
            "db",
            "CREATE TABLE Orders (id int, item nvarchar(9));"
            "INSERT Orders VALUES (1, 'pen'), (2, N'Zoë')",
        )
        add_lake(space)
        add_tables(space)
        add_services(space)
        yield space.perform()
        server.shutdown()


def test_every_form_of_address_leads_to_the_bound_folder(space):
    moved = ["dbfs:/mnt/seen/notes/a b:c.txt", 5]
    assert space.result("Addresses") == [2, 2, 2, 2, ["orders.parquet"], 2, moved]
    assert (space.lake / "raw/notes/a b:c.txt").read_text() == "hello"
    assert space.result("Synfs") == "[2, b'PAR1', True]"


def test_an_account_that_nothing_binds_is_a_folder_in_the_state(space):
    assert pq.read_table(space.root / ".weir/default/storage/stranger/x/out").num_rows == 3


def test_what_a_notebook_sets_up_by_hand_is_followed(space):
    assert space.result("Placed") is None
    assert DeltaTable(space.lake / "curated/placed/numbers").to_pyarrow_table().num_rows == 4
    assert "cannot tell its LOCATION" in space.failure("Unclear")


def test_an_option_that_spark_would_pass_over_is_refused(space):
    assert "does not support badRecordsPath" in space.failure("BadRecords")


def test_synapse_gives_its_settings_and_its_secrets(space):
    address = "url=https://acme.dfs.core.windows.net/;"
    assert space.result("Settings") == str(["acme", address, len(SECRET)])


def test_an_address_that_leads_nowhere_is_refused(space):
    assert "mounts: { /mnt/nowhere:" in space.failure("Unmounted")
    assert "outside" in space.failure("Outside") and not (space.root / "escaped").exists()
    assert "s3a://" in space.failure("OtherCloud")


def test_a_flow_and_a_notebook_read_each_others_delta_tables(space):
    assert "UPDATE" in space.printed("Writes"), space.step("Writes")["error"]
    assert space.step("Flow")["output"]["runStatus"]["engine"] == "spark"
    assert json.loads(space.printed("ReadsFlow").splitlines()[-1]) == [[1, "QUILL"]]


def test_a_stream_is_waited_for(space):
    streamed = DeltaTable(space.lake / "raw/streamed").to_pyarrow_table()
    assert streamed.to_pylist() == [{"id": 1, "item": "QUILL"}]


def test_jdbc_reaches_the_embedded_database_and_no_other(space):
    assert space.result("Jdbc") is None
    rows = space.rows("db", "SELECT id, item FROM Back ORDER BY id")
    assert [tuple(row.values()) for row in rows] == [(10, "pen"), (20, "Zoë"), (20, "Zoë")]
    assert 'databases: { "payroll": db }' in space.failure("NoDatabase")


def test_a_secret_is_masked_even_where_the_output_is_cut(space):
    assert f"it is ********** {len(SECRET)}" in space.printed("Secret")
    assert "left out" in space.printed("Secret") and len(space.printed("Secret")) < 40_000
    assert SECRET[:4] not in json.dumps(space.last)


def test_requests_follow_the_network_rules(space):
    status, text, canned, plain, encrypted, diverted = space.result("Http")
    assert (status, text, canned) == (201, "/a!", {"id": 7})
    assert "is not allowed" in plain and "is not allowed" in encrypted
    assert "rewrite" in diverted


def test_tables_and_mounts_outlive_the_run(space):
    earlier = space.last
    space.then(
        space.databricks(
            "Later",
            """
            result = [sorted(row.item for row in spark.table(name).collect())
                      for name in ("main.sales.items", "plain.orders")]
            result += [spark.catalog.databaseExists(name) for name in ("main.sales", "never")]
            result += [[entry.name for entry in dbutils.fs.ls("/mnt/made")]]
            spark.sql("DROP TABLE plain.orders")
            result += [dbutils.fs.ls("/user/hive/warehouse/plain.db")]
            """,
            GIVE,
        )
    )
    result = space.perform().result("Later")
    space.last = earlier
    assert result == [["Zoë", "quill"], ["Zoë", "pen"], True, False, ["orders.parquet"], []]
