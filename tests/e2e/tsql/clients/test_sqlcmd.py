"""Microsoft's sqlcmd against `weir sql --listen`."""

import os
import subprocess

import pytest
from harness import HANG_SECONDS
from served_shop import items, make_shop, serve_shop
from store_servers import program
from tds_server import PASSWORD, USER, certificate_options, run_tds_server

shop = pytest.fixture(serve_shop)

LIST = "SELECT list FROM items"


def sqlcmd(server, script, *args, status=0, **env):
    """The lines that it prints, without headings and blanks."""
    file = server.factory.write("script.sql", f"{script}\nGO\n")
    address = f"tcp:127.0.0.1,{server.port}"
    layout = ["-h", "-1", "-W", "-s", "|"]
    done = subprocess.run(
        [program("sqlcmd"), "-S", address, "-U", USER, *layout, "-i", file, *args],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        # It keeps a configuration file in the home folder.
        env=os.environ | {"HOME": str(server.factory.root), "SQLCMDPASSWORD": PASSWORD} | env,
        timeout=HANG_SECONDS,
    )
    assert done.returncode == status, done.stdout
    return [line for line in done.stdout.splitlines() if line]


def test_sqlcmd_writes_and_reads(shop):
    script = """
        INSERT orders VALUES (3, N'Zoë 世界'), (4, 'cap')
        GO
        PRINT 'halfway'
        SELECT id, item, NULL FROM orders WHERE id = 3
    """
    lines = sqlcmd(shop, script)
    assert lines == ["(2 rows affected)", "halfway", "3|Zoë 世界|NULL", "(1 row affected)"]
    assert items(shop.factory) == "pen,ink,Zoë 世界,cap"


def test_a_session_lasts_from_batch_to_batch(shop):
    batches = [
        "SET NOCOUNT ON; SELECT * INTO #kept FROM orders",
        "BEGIN TRAN; DELETE orders",
        "SELECT @@TRANCOUNT, COUNT(*) FROM #kept; ROLLBACK",
        LIST,
    ]
    assert sqlcmd(shop, "\nGO\n".join(batches)) == ["1|2", "pen,ink"]


def test_a_batch_goes_on_after_an_error(shop):
    script = "INSERT orders VALUES (1, 'again'); INSERT orders VALUES (3, 'cap')"
    assert sqlcmd(shop, script)[0].startswith("Msg 2627, Level 14")
    assert items(shop.factory) == "pen,ink,cap"


def test_an_error_can_set_the_exit_status(shop):
    assert "shop closed" in sqlcmd(shop, "EXEC refuse", "-b", status=1)


def test_what_is_refused_is_named(shop):
    heading, message, *_ = sqlcmd(shop, "BACKUP DATABASE shop TO DISK = 'shop.bak'")
    assert heading.startswith("Msg 40514,") and "BACKUP" in message


@pytest.mark.parametrize("encryption", ["disable", "false", "true"])
def test_no_encryption_or_just_the_login_or_everything(shop, encryption):
    assert sqlcmd(shop, LIST, "-N", encryption, "-C")[0] == "pen,ink"


def test_a_wrong_password(shop):
    assert "Login failed" in sqlcmd(shop, LIST, status=1, SQLCMDPASSWORD="mistaken")[0]


def test_a_certificate_that_weir_made_is_not_trusted_unasked(shop):
    assert "certificate" in sqlcmd(shop, LIST, "-N", "true", status=1)[0]


def test_a_given_certificate_can_be_verified(factory):
    certificate = str(factory.root / "cert.pem")
    with run_tds_server(make_shop(factory), *certificate_options(factory)) as server:
        assert sqlcmd(server, LIST, "-N", "true", SSL_CERT_FILE=certificate)[0] == "pen,ink"
