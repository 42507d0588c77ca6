"""`http` in weir.yaml, `run --skip-waits`, and datasets that read their caller's scope."""

import pytest
from adf import (
    chain,
    copy,
    declare,
    define_stores,
    execute,
    expression,
    file_dataset,
    for_each,
    wait,
    web,
)
from harness import attempts, only

API = "https://api.example.com/orders"


def test_a_canned_reply_answers_in_place_of_the_network(factory):
    factory.write("seven.json", {"id": 7})
    factory.write("weir.yaml", {"http": [{"url": f"{API}/*", "from": "seven.json"}]})

    assert only(execute(factory, web("Ask", f"{API}/7")), "Ask")["output"]["id"] == 7


def test_a_request_that_no_reply_fits_meets_the_network_rules(factory):
    factory.write("weir.yaml", {"http": [{"url": f"{API}/*", "method": "POST"}]})

    run = execute(factory, web("Ask", f"{API}/7"), status=1)

    assert "api.example.com" in run["message"]
    assert "allow" in str(only(run, "Ask")["error"])


def test_a_variable_in_a_replys_address_is_refused(factory):
    factory.write("weir.yaml", {"http": [{"url": "https://${HOST}/orders"}]})

    assert "in place of a variable" in factory.cli("validate", status=2).stderr


def test_a_profile_can_take_the_replies_away(factory):
    factory.write("weir.yaml", {"http": [{"url": API}], "profiles": {"real": {"http": []}}})

    run = execute(factory, web("Ask", API), args=("--profile", "real"), status=1)

    assert "api.example.com" in run["message"]
    assert "allow" in str(only(run, "Ask")["error"])


def test_waits_and_retry_intervals_can_be_skipped(factory):
    replies = [{"url": API, "status": 503, "times": 2}, {"url": API, "body": {"id": 7}}]
    factory.write("weir.yaml", {"http": replies})
    daily = {"retry": 2, "retryIntervalInSeconds": 86400}

    run = execute(
        factory, *chain(wait("Sleep", 86400), web("Ask", API, policy=daily)), args=("--skip-waits",)
    )

    assert [entry["status"] for entry in attempts(run, "Ask")] == ["Failed", "Failed", "Succeeded"]


@pytest.mark.parametrize(
    ("text", "name"),
    [("@pipeline().Pipeline", "Main"), ("@item()", "north"), ("@variables('file')", "named")],
)
def test_a_dataset_reads_the_scope_of_its_activity(factory, text, name):
    define_stores(factory)
    factory.write("weir.yaml", {"linkedServices": {"lake": {"folder": "lake"}}})
    factory.write("lake/raw/in/a", "x")
    factory.define("dataset", "In", file_dataset("Binary", "a", "in"))
    factory.define("dataset", "Out", file_dataset("Binary", expression(text)))
    move = copy("Move", "In", {"type": "BinarySource"}, "Out", {"type": "BinarySink"})

    execute(
        factory,
        for_each("Each", "@createArray('north')", move),
        variables=declare(file=("String", "named")),
    )

    assert (factory.root / "lake/raw/out" / name).read_text() == "x"
    assert factory.json("validate")["pipelines"][0]["runnable"]
