"""FreeTDS's bulk copy program against `weir sql --listen`."""

import subprocess

import pytest
from harness import HANG_SECONDS
from served_shop import items, serve_shop
from tds_server import PASSWORD, USER

shop = pytest.fixture(serve_shop)


def freebcp(server, direction, file):
    login = ["-S", f"127.0.0.1:{server.port}", "-U", USER, "-P", PASSWORD]
    command = ["freebcp", "dbo.orders", direction, file, "-c", *login]
    done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr


def test_freebcp_copies_in_and_out(shop):
    freebcp(shop, "in", shop.factory.write("in.tsv", "3\tcap\n4\tnib\n"))
    assert items(shop.factory) == "pen,ink,cap,nib"

    out = shop.factory.root / "out.tsv"
    freebcp(shop, "out", out)
    assert sorted(out.read_text().splitlines()) == ["1\tpen", "2\tink", "3\tcap", "4\tnib"]
