"""Executors read and write a storage account through abfs, and weir places their files there."""

import json
import subprocess
from pathlib import Path

import pytest
from copying import assert_mentions, parquet_bytes
from flows import csv_sink, csv_source, file_sink, file_source


def bind(flows, account):
    flows.factory.write(
        "weir.yaml", {"linkedServices": {"lake": {"azure": account.connection_string}}}
    )


@pytest.mark.own_application
def test_text_is_merged_into_a_delta_table_and_no_secret_shows(
    flows, router, cluster, account, tmp_path
):
    javac = Path(cluster.env["JAVA_HOME"]) / "bin" / "javac"
    source = Path(__file__).with_name("AzuriteFileSystem.java")
    jars = f"{cluster.env['SPARK_HOME']}/jars/*"
    options = [
        "-Xlint:all,-path,-processing,-classfile",
        "-Werror",
        "-proc:none",
        "-cp",
        jars,
        "-d",
        tmp_path,
    ]
    subprocess.run([javac, *options, source], check=True)

    bind(flows, account)
    account.put("raw/in/a b.csv", b"id,s\n2,new\n3,added\n")
    account.put("raw/in/old.parquet", parquet_bytes({"id": [1, 2], "s": ["kept", "old"]}))
    router.settings["engine"] = "embedded"
    flows.run(file_source("parquet", "", "fileName: 'old.parquet'"), file_sink("src", "delta"))

    flows.factory.env["SAS"] = account.sas()
    conf = {f"spark.{role}.extraClassPath": str(tmp_path) for role in ("driver", "executor")}
    conf["spark.hadoop.fs.abfs.impl"] = "AzuriteFileSystem"
    conf["spark.hadoop.fs.azure.abfs.endpoint"] = f"127.0.0.1:{account.port}"
    conf["spark.hadoop.fs.azure.sas.fixed.token"] = "${SAS}"
    router.use_own_application(**conf)
    status = flows.run(
        csv_source("id as long, s as string", "fileName: 'a b.csv'"),
        "src alterRow(upsertIf(true())) ~> marked",
        file_sink("marked", "delta", "upsertable: true", "keys: ['id']"),
        csv_sink("src", "partitionFileNames: ['f.csv']", name="text"),
    )
    assert "staged" not in status
    assert account.tree("raw/text").keys() - {""} == {"f.csv"}
    assert account.get("raw/text/f.csv") == b"id,s\n2,new\n3,added\n"
    assert not [name for name in account.tree("raw/out") if ".weir-" in name]
    actions = account.get(f"raw/out/_delta_log/{1:020}.json").splitlines()
    added = [json.loads(line)["add"] for line in actions if line.startswith(b'{"add"')]
    assert sum(json.loads(file["stats"])["numRecords"] for file in added) == 3

    commands = "".join(
        log.read_text().splitlines()[0] for log in cluster.tasks_started(status["applicationId"])
    )
    assert "Executor Command" in commands and "sig=" not in commands

    router.settings["engine"] = "embedded"
    source = "source(format: 'delta', fileSystem: 'raw', folderPath: 'out') ~> src"
    flows.run(source, csv_sink("src", "partitionFileNames: ['f.csv']", name="text"))
    assert sorted(account.get("raw/text/f.csv").split()) == [
        b"1,kept",
        b"2,new",
        b"3,added",
        b"id,s",
    ]


def test_a_cluster_without_hadoop_azure_says_so(flows, account):
    bind(flows, account)
    account.put("raw/in/a.csv", b"a\n1\n")
    assert_mentions(flows.error(csv_source(), csv_sink("src")), "hadoop-azure")
