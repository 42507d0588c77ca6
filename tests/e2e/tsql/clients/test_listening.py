"""How `weir sql --listen` starts and stops, whom it lets in, and what it does with bad input."""

import contextlib
import random
import signal
import socket
import struct

import bare_tds as tds
import pytest
from adf import ENDLESS_DELAY, ENDLESS_QUERY, script
from bare_tds import BareClient, errors, is_accepted, wide
from harness import HANG_SECONDS
from served_shop import items, make_shop, serve_shop
from sql_activities import non_query, output_of
from tds_server import PASSWORD, certificate_options, run_tds_server

shop = pytest.fixture(serve_shop)


def assert_serves(client):
    assert wide("pen,ink") in client.run("SELECT list FROM items")


@pytest.fixture
def bystander(shop):
    """Whatever a test does, an earlier connection goes on working, and so does a later one."""
    with BareClient(shop) as earlier:
        earlier.login()
        yield
        assert_serves(earlier)
    with BareClient(shop) as later:
        assert_serves(later.login())


# Starting and stopping


@pytest.mark.parametrize("listen", ["0", ":0", "127.0.0.1:0"])
def test_it_says_where_on_loopback_it_listens(factory, listen):
    with run_tds_server(make_shop(factory), listen=listen) as server, BareClient(server) as client:
        assert server.announced == {"address": f"127.0.0.1:{server.port}", "user": "weir"}
        assert_serves(client.login())
    assert PASSWORD not in server.log.read_text()


def test_without_a_password_it_makes_a_new_one_each_time(factory):
    made = set()
    for _ in range(2):
        with run_tds_server(make_shop(factory), password=None) as server:
            password = server.announced["password"]
            made.add(password)
            with BareClient(server) as client, BareClient(server) as guesser:
                assert_serves(client.login(password=password))
                assert errors(guesser.try_login(password="")) == [18456]
    assert len(made) == 2


def test_a_port_that_is_taken_is_named(factory):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with make_shop(factory).start("sql", "db", "--listen", port) as process:
            try:
                _, said = process.communicate(timeout=HANG_SECONDS)
            finally:
                process.kill()
    assert process.returncode > 0 and port in said and "in use" in said


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_whatever_its_clients_are_doing(shop, how):
    with BareClient(shop), BareClient(shop) as writer, BareClient(shop) as busy:
        writer.login().run("BEGIN TRAN; DELETE orders")
        busy.login().start(ENDLESS_QUERY)
        shop.stop(how)
    assert items(shop.factory) == "pen,ink"


# Logging in


@pytest.mark.parametrize(
    ("details", "number"),
    [
        ({"password": ""}, 18456),
        ({"password": PASSWORD[:-1]}, 18456),
        ({"password": PASSWORD + "x"}, 18456),
        ({"password": PASSWORD.upper()}, 18456),
        ({"user": "sa"}, 18456),
        ({"password": "mistaken", "database": "nowhere"}, 18456),
        ({"database": "nowhere"}, 4060),
    ],
    ids=str,
)
def test_a_bad_login_is_refused_and_ends_the_connection(shop, details, number):
    with BareClient(shop) as client:
        reply = client.try_login(**details)
        assert errors(reply)[0] == number and not is_accepted(reply)
        client.await_hangup()


def test_the_database_goes_by_several_names(shop):
    own_name = shop.factory.rows("db", "SELECT DB_NAME() AS name")[0]["name"]
    for name in ("", "master", "db", own_name):
        with BareClient(shop) as client:
            assert_serves(client.login(database=name))


def test_with_a_certificate_a_client_must_encrypt(factory):
    with run_tds_server(make_shop(factory), *certificate_options(factory)) as server:
        with BareClient(server) as client:
            assert client.greet(tds.LOGIN_ONLY) == tds.MUST_ENCRYPT
        with BareClient(server) as client:
            assert not is_accepted(client.try_login())


# Beside other processes


def test_an_idle_transaction_holds_up_no_other_process(shop):
    with BareClient(shop) as client:
        client.login().run("BEGIN TRAN; SELECT * FROM orders")

        output_of(shop.factory, script("Add", non_query("INSERT orders VALUES (3, 'cap')")))
        shop.factory.rows("db", "CREATE TABLE later (n int)")

        client.run("INSERT later VALUES (1); INSERT orders VALUES (4, 'nib')")
        client.run("COMMIT")
    assert items(shop.factory) == "pen,ink,cap,nib"


@pytest.mark.parametrize(
    "doing", [None, ENDLESS_DELAY, ENDLESS_QUERY], ids=["idle", "wait", "work"]
)
def test_a_client_that_leaves_has_its_transaction_rolled_back(shop, doing):
    with BareClient(shop) as client:
        client.login().run("BEGIN TRAN; DELETE orders")
        assert items(shop.factory) == "pen,ink"
        if doing:
            client.start(doing)

    shop.factory.rows("db", "INSERT orders VALUES (3, 'cap')")
    assert items(shop.factory) == "pen,ink,cap"


# Bad input

DELETE = tds.NO_TRANSACTION + wide("DELETE orders")
LOGIN = tds.login_message()
GARBAGE = {
    "another protocol": b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".ljust(70_000),
    "an unknown kind of packet": tds.packet(99, b"nonsense"),
    "a packet shorter than its header": tds.HEADER.pack(tds.BATCH, 1, 3),
}
BAD_GREETINGS = GARBAGE | {
    "a batch": tds.packet(tds.BATCH, DELETE),
    "an option beyond the end": tds.packet(tds.PRELOGIN, struct.pack(">BHHB", 1, 60_000, 9, 0xFF)),
    "an endless greeting": tds.packet(tds.PRELOGIN, bytes(tds.ROOM), is_last=False) * 256,
}
BAD_LOGINS = GARBAGE | {
    "a batch": tds.packet(tds.BATCH, DELETE),
    "a login cut short": tds.packet(tds.LOGIN, LOGIN[:50]),
    "a user beyond the end": tds.packet(tds.LOGIN, LOGIN[:40] + b"\xff" * 4 + LOGIN[44:]),
    "an endless login": tds.packet(tds.LOGIN, bytes(tds.ROOM), is_last=False) * 256,
}


@pytest.mark.parametrize("name", BAD_GREETINGS)
def test_a_bad_greeting_ends_only_its_connection(shop, bystander, name):
    with BareClient(shop) as client:
        client.send_bytes(BAD_GREETINGS[name])
        client.await_hangup()


@pytest.mark.parametrize("name", BAD_LOGINS)
def test_a_malformed_login_ends_only_its_connection(shop, bystander, name):
    with BareClient(shop) as client:
        client.greet()
        client.send_bytes(BAD_LOGINS[name])
        assert not is_accepted(client.await_hangup())


@pytest.mark.parametrize("name", GARBAGE)
def test_garbage_after_the_login_ends_only_its_connection(shop, bystander, name):
    with BareClient(shop) as client:
        client.login().run("BEGIN TRAN; DELETE orders")
        client.send_bytes(GARBAGE[name])
        client.await_hangup()


def test_a_request_of_over_64_mb_ends_only_its_connection(shop, bystander):
    with BareClient(shop) as client:
        client.login().send(tds.BATCH, DELETE + wide(" ") * (33 << 20))
        client.await_hangup()


def test_a_request_of_a_few_megabytes_runs(shop):
    with BareClient(shop) as client:
        assert wide("pen,ink") in client.login().run(" " * (2 << 20) + "SELECT list FROM items")


def test_half_a_request_is_not_run(shop, bystander):
    with BareClient(shop) as client:
        client.login().send_bytes(tds.packet(tds.BATCH, DELETE, is_last=False))
        client.socket.shutdown(socket.SHUT_WR)
        client.await_hangup()


@pytest.mark.parametrize("kind", [tds.CALL, tds.BULK_ROWS, tds.TRANSACTION])
def test_random_requests_get_an_answer_or_a_hangup(shop, bystander, kind):
    rng = random.Random(kind)
    for size in range(0, 200, 10):
        with BareClient(shop) as client:
            client.login().send(kind, tds.NO_TRANSACTION + rng.randbytes(size))
            client.receive()


def test_silent_connections_keep_nobody_out(shop):
    with contextlib.ExitStack() as silent:
        for _ in range(20):
            silent.enter_context(BareClient(shop)).send_bytes(bytes([tds.PRELOGIN]))
        with BareClient(shop) as client:
            assert_serves(client.login())


def test_a_cancel_with_nothing_to_cancel_is_acknowledged(shop):
    done, cancelled = 0xFD, 0x20
    with BareClient(shop) as client:
        client.login().send(tds.ATTENTION, b"")
        token, status = client.receive()[:2]
        assert token == done and status & cancelled
        assert_serves(client)
