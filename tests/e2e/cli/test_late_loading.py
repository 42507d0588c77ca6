import os
import re

import pytest
from adf import activity, define_stores, reference
from flows import Flows, csv_source, file_sink
from harness import Factory

pytestmark = pytest.mark.skipif("WEIR_SANITIZER" in os.environ, reason="That build is one program.")


def libraries_of(factory, *args):
    factory.env["LD_DEBUG"] = "files"
    return set(re.findall(r"file=lib([a-z]+)", factory.cli(*args).stderr))


def test_the_heavy_libraries_are_loaded_only_to_move_rows(tmp_path):
    factory = Factory.from_sample("watermark", tmp_path / "factory")

    for args in (["eval", "@add(1, 2)"], ["validate"], ["graph", "LoadSales"], ["runs", "list"]):
        assert not libraries_of(factory, *args) & {"arrow", "duckdb", "pq"}, args
    assert "arrow" in libraries_of(factory, "run", "LoadSales")


def test_the_libraries_outlast_the_thread_that_first_needed_them(factory):
    """`try` runs each pipeline on new threads, which take over the stacks of those that ended."""
    define_stores(factory)
    source = csv_source("n as integer", "fileName: 'a.csv'")
    Flows(factory).define(source, file_sink("src", "parquet"))
    move = activity("Move", "ExecuteDataFlow", dataflow=reference("DataFlow", "Flow"))
    for number in range(12):
        factory.define("pipeline", f"P{number}", {"activities": [move]})

    assert "12 succeeded" in factory.cli("try").stdout
