"""`weir rerun` does again only what did not succeed."""

import pytest
from adf import (
    ANY_FAILURE,
    call,
    chain,
    declare,
    define,
    expression,
    for_each,
    if_condition,
    record,
    returns,
    seen,
    set_variable,
    until,
)
from harness import only, statuses
from rerunning import ITEM, SECRET, echoing_login, fail_at, rerun
from steps import files_with


def reused(run):
    return [entry["activityName"] for entry in run["activityRuns"] if entry["reusedFromRunId"]]


@pytest.fixture
def abc(factory, steps):
    define(factory, *chain(*map(steps.post, "ABC")))


def test_successes_are_passed_over_and_supply_outputs_and_variables(factory, steps):
    body = {"id": "@variables('id')", "number": "@activity('A').output.number"}
    first = set_variable("Guess", "id", "@guid()"), record("once"), steps.post("A")
    define(
        factory,
        *chain(*first, steps.post("B", body=body), steps.post("C")),
        variables=declare(id="String"),
    )
    failed = fail_at(factory, steps, "B")
    run = factory.json("rerun", failed["runId"][:8])

    assert steps.calls() == ["B", "C"]
    assert steps.bodies("B") == [{"id": failed["variables"]["id"], "number": 1}]
    assert (seen(run), reused(run)) == (["once"], ["Guess", "Record", "A"])
    assert only(run, "A")["reusedFromRunId"] == failed["runId"] != run["runId"]
    assert set(statuses(run).values()) == {"Succeeded"}
    assert run["runGroupId"] == failed["runGroupId"]
    assert factory.json("runs", "show", failed["runId"]) == failed


def test_it_has_the_new_definitions_and_the_old_parameters(factory, steps):
    declared = declare(day=("String", "default"), key="SecureString")
    define(factory, steps.post("A"), parameters=declared | declare(dropped=("Int", 1)))
    fail_at(factory, steps, "A", day="monday", key=SECRET)
    names = "day", "key", "added"
    body = {name: f"@pipeline().parameters.{name}" for name in names}
    define(factory, steps.post("A", body=body), parameters=declared | declare(added=("Int", 2)))

    assert SECRET not in str(rerun(factory))
    assert steps.bodies("A") == [{"day": "monday", "key": SECRET, "added": 2}]
    assert files_with(factory.root / ".weir", SECRET) == []


def test_a_secure_output_is_supplied_and_stays_hidden(factory, steps):
    steps.replies["A"] = {"token": SECRET}
    body = {"token": "@activity('A').output.token"}
    fetch = steps.get("A", policy={"secureOutput": True})
    define(factory, *chain(fetch, steps.post("B", body=body, policy={"secureInput": True})))
    fail_at(factory, steps, "B")
    rerun(factory)
    assert (steps.calls(), steps.bodies("B")) == (["B"], [{"token": SECRET}])
    assert files_with(factory.root / ".weir", SECRET) == []


def test_a_secret_that_was_masked_stays_masked(factory, steps):
    define(factory, *chain(echoing_login(steps), steps.post("B")))
    assert SECRET not in str(fail_at(factory, steps, "B"))
    assert SECRET not in str(rerun(factory))
    assert files_with(factory.root / ".weir", SECRET) == []


@pytest.mark.parametrize(("start", "again"), [("A", "ABC"), ("b", "BC"), ("C", "C")])
def test_from_an_activity(factory, steps, abc, start, again):
    factory.run("Main")
    steps.forget()
    rerun(factory, "--from", start)
    assert steps.calls() == list(again)


def test_from_an_activity_after_one_that_failed(factory, steps, abc):
    fail_at(factory, steps, "B")
    rerun(factory, "--from", "C")
    assert steps.calls() == ["B", "C"]


def test_from_an_activity_inside_a_container(factory, steps):
    inner = chain(steps.post("A"), steps.post("B"))
    define(factory, *chain(if_condition("If", "@true", inner), steps.post("C")), steps.post("D"))
    factory.run("Main")
    steps.forget()
    rerun(factory, "--from", "B")
    assert steps.calls() == ["B", "C"]


def test_a_run_that_succeeded_has_nothing_to_do(factory, steps, abc):
    factory.run("Main")
    steps.forget()
    assert (reused(rerun(factory)), steps.calls()) == (["A", "B", "C"], [])


def test_what_follows_new_work_runs_again(factory, steps):
    define(
        factory,
        steps.post("Load"),
        steps.post("Next", after="Load"),
        steps.post("Log", after={"Load": "Completed"}),
        steps.post("Alert", after={"Load": "Failed"}),
        steps.post("Apart"),
    )
    fail_at(factory, steps, "Load")
    assert statuses(rerun(factory))["Alert"] == "Skipped"
    assert sorted(steps.calls()) == ["Load", "Log", "Next"]


def test_an_activity_that_was_added_runs_with_all_that_follows(factory, steps, abc):
    fail_at(factory, steps, "C")
    define(factory, *chain(*map(steps.post, "ANBC")))
    rerun(factory)
    assert steps.calls() == list("NBC")


def test_items_are_matched_by_value(factory, steps):
    def loop(items):
        body = chain(steps.post("Load", ITEM), record("@item()"))
        define(factory, for_each("Loop", f"@split('{items}', ' ')", *body, isSequential=True))

    loop("a b c c")
    fail_at(factory, steps, "b")
    loop("c new b a c c")
    assert seen(rerun(factory)) == "c new b a c c".split()
    assert steps.calls() == ["new", "b", "c"]


def test_a_loop_that_succeeded_gives_its_variables_again(factory, steps):
    body = chain(steps.post("Post"), record("@activity('Post').output.number"))
    loop = until("Loop", "@equals(length(variables('seen')), 3)", *body)
    define(factory, *chain(loop, steps.post("B")))
    fail_at(factory, steps, "B")
    assert (seen(rerun(factory)), steps.calls()) == ([1, 2, 3], ["B"])


def test_a_loop_that_ended_by_the_clock_gives_its_variables_again(factory, steps):
    late = "@or(equals(length(variables('seen')), 3), greater(utcNow(), '2040'))"
    define(factory, *chain(until("Loop", late, record("pass")), steps.post("B")))
    fail_at(factory, steps, "B")
    assert seen(rerun(factory, "--now", "2041-01-01T00:00:00Z")) == ["pass"] * 3


def test_a_branch_that_succeeded_is_not_chosen_again(factory, steps):
    branch = if_condition("If", "@less(utcNow(), '2040')", [record("then")], [steps.post("Else")])
    define(factory, *chain(branch, steps.post("B")))
    fail_at(factory, steps, "B")
    assert seen(rerun(factory, "--now", "2041-01-01T00:00:00Z")) == ["then"]
    assert steps.calls() == ["B"]


def test_in_children_only_what_failed_runs_again(factory, steps):
    table = "@{pipeline().parameters.table}"
    child = chain(
        steps.post("Copy", f"copy-{table}"),
        returns(table=("Expression", table)),
        steps.post("Mark", f"mark-{table}"),
    )
    define(factory, *child, name="Child", parameters=declare(table="String"))
    body = chain(
        call("Call", "Child", parameters={"table": expression("@item()")}),
        record("@activity('Call').output.pipelineReturnValue.table"),
    )
    define(factory, for_each("Loop", "@createArray('a', 'b', 'c')", *body))
    fail_at(factory, steps, "mark-b", "copy-c")

    steps.broken.add("mark-c")
    rerun(factory, status=1)
    assert sorted(steps.calls()) == ["copy-c", "mark-b", "mark-c"]
    steps.forget()
    assert (sorted(seen(rerun(factory))), steps.calls()) == (["a", "b", "c"], ["mark-c"])


def test_a_child_with_other_arguments_runs_whole(factory, steps):
    define(factory, *chain(*map(steps.post, "AB")), name="Child", parameters=declare(n="Int"))
    define(factory, call("Call", "Child", parameters={"n": 1}))
    fail_at(factory, steps, "B")
    define(factory, call("Call", "Child", parameters={"n": 2}))
    rerun(factory)
    assert steps.calls() == ["A", "B"]


def test_the_progress_says_what_is_reused(factory, steps, abc):
    progress = factory.cli("rerun", fail_at(factory, steps, "B")["runId"]).stderr

    assert [line.split()[1] for line in progress.splitlines() if "reused" in line] == ["A"]


def test_a_rerun_of_a_rerun(factory, steps, abc):
    first = fail_at(factory, steps, "B")
    steps.broken.add("C")
    rerun(factory, status=1)
    steps.forget()
    run = rerun(factory)
    assert (steps.calls(), reused(run), run["runGroupId"]) == (["C"], ["A", "B"], first["runId"])
    assert only(run, "A")["output"] == only(first, "A")["output"]


def test_a_run_is_rerun_only_once_it_has_ended_or_died(factory, steps, abc):
    steps.held.add("B")
    with factory.start("run", "Main") as process:
        try:
            steps.reached("B")
            assert "has not ended" in rerun(factory, status=ANY_FAILURE)["error"]["message"]
        finally:
            process.kill()
    steps.forget()
    rerun(factory)
    assert steps.calls() == ["B", "C"]


def test_errors_start_no_run(factory, steps):
    def refusal(*args):
        return factory.cli("rerun", *args, status=ANY_FAILURE).stderr

    define(factory, steps.post("Load"))
    assert refusal("last")
    fail_at(factory, steps, "Load")
    assert "zzzz" in refusal("zzzz")
    assert "'Load'" in refusal("last", "--from", "Lood")
    (factory.root / "pipeline" / "Main.json").unlink()
    assert "Main" in refusal("last")
    assert (len(factory.json("runs", "list")["runs"]), steps.calls()) == (1, [])
