import os
import re

import pytest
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
