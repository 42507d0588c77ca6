"""What runs when: dependencies, outcomes, policies, variables and the control activities."""

import itertools
import json
import sys
import threading

import pytest
from adf import (
    ANY_FAILURE,
    ENDLESS_DELAY,
    ENDLESS_QUERY,
    activity,
    chain,
    declare,
    define,
    define_stores,
    execute,
    expression,
    fail,
    for_each,
    if_condition,
    lookup,
    record,
    retries,
    script,
    seen,
    set_variable,
    until,
    wait,
    web,
)
from harness import HANG_SECONDS, attempts, only, statuses
from loopback import Reply

BRIEF_TIMEOUT = {"timeout": "00:00:00.2"}


def fail_first(server, count):
    server.respond = lambda _: Reply({}, 500 if len(server.requests) <= count else 200)


# Dependencies and outcomes

# What follows activity A, and how the whole ends when A fails.
OUTCOMES = {
    "alone": ([], "Failed"),
    "chain": ([wait("B", after="A"), wait("D", after="B")], "Failed"),
    "handler": ([wait("H", after={"A": "Failed"})], "Succeeded"),
    "two-handlers": (
        [wait("H1", after={"A": "Failed"}), wait("H2", after={"A": "Failed"})],
        "Succeeded",
    ),
    "completed": ([wait("B", after={"A": "Completed"})], "Succeeded"),
    "if-else": ([wait("B", after="A"), wait("H", after={"A": "Failed"})], "Failed"),
    "if-skip-else": (
        [
            wait("B", after="A"),
            wait("D", after={"B": "Skipped"}),
            wait("H", after={"A": "Failed"}),
        ],
        "Succeeded",
    ),
    "catch-all": ([wait("B", after="A"), wait("H", after={"B": "Failed Skipped"})], "Succeeded"),
    "rethrow": ([wait("H", after={"A": "Failed"}), fail("Rethrow", after="H")], "Failed"),
    "shared-handler": ([wait("B"), wait("H", after={"A": "Failed", "B": "Failed"})], "Failed"),
}


@pytest.mark.parametrize("contained", [False, True], ids=["pipeline", "container"])
@pytest.mark.parametrize("graph", OUTCOMES)
def test_outcome_rule(factory, graph, contained):
    rest, after_failure = OUTCOMES[graph]
    for first, outcome in ((wait("A"), "Succeeded"), (fail("A"), after_failure)):
        steps = [if_condition("Box", "@true", [first, *rest])] if contained else [first, *rest]
        run = execute(factory, *steps, status=int(outcome == "Failed"))
        assert run["status"] == outcome


@pytest.mark.parametrize(
    ("ended", "parent", "met", "status"),
    [
        ("Succeeded", [wait("A")], {"Succeeded", "Completed"}, 0),
        ("Failed", [fail("A")], {"Failed", "Completed"}, 1),
        (
            "TimedOut",
            [script("A", ENDLESS_DELAY, policy=BRIEF_TIMEOUT)],
            {"Failed", "Completed"},
            1,
        ),
        ("Skipped", [wait("Root"), wait("A", after={"Root": "Failed"})], {"Skipped"}, 0),
    ],
)
def test_dependency_conditions(factory, ended, parent, met, status):
    define_stores(factory)
    conditions = ["Succeeded", "Failed", "Completed", "Skipped"]
    followers = [wait(condition, after={"A": condition}) for condition in conditions]

    result = statuses(execute(factory, *parent, *followers, status=status))

    assert result["A"] == ended
    for condition in conditions:
        assert result[condition] == ("Succeeded" if condition in met else "Skipped")


def test_conditions_are_ored_and_entries_anded(factory):
    run = execute(
        factory,
        wait("Good"),
        fail("Bad"),
        wait("Either", after={"Bad": "Succeeded Failed"}),
        wait("Both", after={"Good": "Succeeded", "Bad": "Failed"}),
        wait("Half", after={"Good": "Succeeded", "Bad": "Succeeded"}),
        status=1,
    )
    result = statuses(run)
    assert [result[name] for name in ("Either", "Both", "Half")] == [
        "Succeeded",
        "Succeeded",
        "Skipped",
    ]


def test_a_failure_does_not_stop_other_branches(factory):
    branch = chain(*(record(n, name=f"Step {n}") for n in range(5)))
    assert seen(execute(factory, fail("Bad"), *branch, status=1)) == [0, 1, 2, 3, 4]


def test_dependencies_decide_the_order_not_the_file(factory):
    steps = chain(*(record(name, name=name) for name in "ABC"))
    run = execute(factory, *reversed(steps))
    assert seen(run) == [entry["activityName"] for entry in run["activityRuns"]] == ["A", "B", "C"]


def test_independent_activities_run_together(factory, server):
    together = threading.Barrier(3, timeout=HANG_SECONDS)
    server.respond = lambda _: Reply({"place": together.wait()})
    run = execute(factory, *(web(name, server.url) for name in "ABC"))
    assert sorted(entry["output"]["place"] for entry in run["activityRuns"]) == [0, 1, 2]


def test_a_failed_run_names_the_activity(factory):
    run = execute(factory, fail("Boom", "no @{add(1, 1)} rows", "@string(42)"), status=1)
    expected = {
        "errorCode": "42",
        "message": "no 2 rows",
        "failureType": "UserError",
        "target": "Boom",
    }
    assert run["message"] == "Operation on target Boom failed: no 2 rows"
    assert only(run, "Boom")["error"].items() >= expected.items()


def test_a_handler_reads_the_error_and_the_run_warns(factory):
    read = [f"@activity('Boom').{path}" for path in ("status", "error.errorCode", "Error.Message")]
    run = execute(factory, fail("Boom"), record(read, after={"Boom": "Failed"}))
    assert seen(run) == [["Failed", "500", "it broke"]]
    assert any("Boom" in warning for warning in run["warnings"])


def test_a_failed_container_names_the_inner_activity(factory):
    run = execute(factory, if_condition("Box", "@true", [fail("Boom")]), status=1)
    error = only(run, "Box")["error"]
    assert error["errorCode"] == "ActionFailed"
    assert error["message"] == (
        "Activity failed because an inner activity failed; "
        "Inner activity name: Boom, Error: it broke"
    )


def test_a_failed_expression_fails_its_activity(factory):
    step = record("@pipeline().parameters.colour")
    run = execute(factory, step, parameters=declare(size=("Int", 1)), status=1)
    error = only(run, "Record")["error"]
    assert error["errorCode"] == "InvalidTemplate"
    assert "'colour'" in error["message"] and "size" in error["message"]


# Inactive activities


@pytest.mark.parametrize(
    ("mark", "taken", "status"),
    [
        ({}, "Succeeded", 0),
        ({"onInactiveMarkAs": "Succeeded"}, "Succeeded", 0),
        ({"onInactiveMarkAs": "Failed"}, "Failed", 1),
        ({"onInactiveMarkAs": "Skipped"}, "Skipped", 0),
    ],
)
def test_an_inactive_activity_branches_as_marked(factory, server, mark, taken, status):
    followers = [
        record(condition, name=condition, after={"Off": condition})
        for condition in ("Succeeded", "Failed", "Skipped")
    ]
    inactive = web("Off", server.url, state="Inactive", after="Root", **mark)
    run = execute(factory, wait("Root"), inactive, *followers, status=status)
    assert (statuses(run)["Off"], seen(run), server.requests) == ("Inactive", [taken], [])


def test_an_inactive_activity_is_not_validated(factory):
    run = execute(factory, lookup("Off", "@broken(", dataset="Gone", state="Inactive"))
    assert statuses(run) == {"Off": "Inactive"}


def test_an_inactive_activity_has_no_output(factory):
    steps = chain(
        activity("Off", "Filter", items=[1], condition="@true", state="Inactive"),
        record("@activity('Off').output.ItemsCount"),
    )
    run = execute(factory, *steps, status=1)
    assert only(run, "Record")["error"]["errorCode"] == "InvalidTemplate"


# Retry and timeout


@pytest.mark.parametrize(
    ("retry", "expected"),
    [
        (0, ["Failed"]),
        (1, ["Failed", "Failed"]),
        (5, ["Failed", "Failed", "Succeeded"]),
        (expression("@add(1, 1)"), ["Failed", "Failed", "Succeeded"]),
    ],
)
def test_retry_records_each_attempt(factory, server, retry, expected):
    fail_first(server, 2)
    flaky = web("Flaky", server.url, policy=retries(retry))
    succeeds = expected[-1] == "Succeeded"

    run = execute(factory, flaky, wait("Next", after="Flaky"), status=0 if succeeds else 1)

    tried = [(entry["retryAttempt"], entry["status"]) for entry in attempts(run, "Flaky")]
    assert tried == list(enumerate(expected))
    assert len(server.requests) == len(expected)
    assert only(run, "Next")["status"] == ("Succeeded" if succeeds else "Skipped")


def test_expression_errors_are_not_retried(factory, server):
    run = execute(factory, web("Call", server.url + "/@{div(1, 0)}", policy=retries(3)), status=1)
    assert only(run, "Call")["error"]["errorCode"] == "InvalidTemplate"


def test_set_variable_is_not_retried(factory):
    step = set_variable("Set", "seen", "@string(1)", policy=retries(3))
    assert len(attempts(execute(factory, step, status=1), "Set")) == 1


def test_a_timeout_applies_to_each_attempt(factory):
    define_stores(factory)
    run = execute(
        factory, script("Slow", ENDLESS_DELAY, policy=retries(1, **BRIEF_TIMEOUT)), status=1
    )
    assert [entry["status"] for entry in attempts(run, "Slow")] == ["TimedOut", "TimedOut"]


def test_a_timeout_interrupts_a_query(factory):
    define_stores(factory)
    run = execute(factory, lookup("Slow", ENDLESS_QUERY, policy=BRIEF_TIMEOUT), status=1)
    assert (run["status"], statuses(run)) == ("Failed", {"Slow": "TimedOut"})


def test_a_timeout_interrupts_a_request(factory, server):
    server.respond = lambda _: Reply({"closed": server.closing.wait()})
    slow = web("Slow", server.url, httpRequestTimeout="00:10:00", policy=BRIEF_TIMEOUT)
    assert statuses(execute(factory, slow, status=1)) == {"Slow": "TimedOut"}


def test_an_unused_timeout_does_not_hold_the_run(factory, server):
    quick = web("Quick", server.url, policy={"timeout": "7.00:00:00"})
    assert statuses(execute(factory, quick)) == {"Quick": "Succeeded"}


# Variables and parameters


def test_variables_start_at_their_defaults(factory):
    declared = declare(s="String", b="Bool", b2="Boolean", i="Integer", given=("String", "@raw"))
    variables = execute(factory, wait("Rest"), variables=declared)["variables"]
    assert variables == {"s": "", "b": False, "b2": False, "i": 0, "given": "@raw", "seen": []}


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        ("String", "@{add(1, 2)}", "3"),
        ("Bool", "@not(false)", True),
        ("Integer", "@add(1, 2)", 3),
        ("Array", "@range(1, 2)", [1, 2]),
    ],
)
def test_set_variable(factory, kind, written, value):
    steps = chain(set_variable("Set", "v", written), record("@variables('v')"))
    run = execute(factory, *steps, variables=declare(v=kind))
    assert only(run, "Set")["output"] == {"name": "v", "value": value}
    assert (run["variables"]["v"], seen(run)) == (value, [value])


def test_assignment_does_not_convert(factory):
    step = set_variable("Set", "v", "@string('[1]')")
    run = execute(factory, step, variables=declare(v="Array"), status=1)
    assert (
        "The variable 'v' of type 'Array' cannot be initialized or updated "
        "with value of type 'String'"
    ) in only(run, "Set")["error"]["message"]
    assert run["variables"]["v"] == []


@pytest.mark.parametrize(
    "step",
    [
        pytest.param(set_variable("Set", "tally", "@concat(variables('tally'), 'x')"), id="itself"),
        pytest.param(set_variable("Set", "taly", "x"), id="undeclared"),
        pytest.param(activity("Add", "AppendVariable", variableName="tally", value=1), id="append"),
    ],
)
def test_misuse_of_a_variable_names_it(factory, step):
    define(factory, step, variables=declare(tally="String"))
    result = factory.cli("run", "Main", status=ANY_FAILURE)
    assert step["typeProperties"]["variableName"] in result.stdout + result.stderr


def test_append_variable_adds_an_array_as_one_element(factory):
    run = execute(factory, record("@range(1, 2)"), variables=declare(seen=("Array", ["first"])))
    assert seen(run) == ["first", [1, 2]]


def test_computed_text_is_not_evaluated_again(factory):
    steps = chain(set_variable("Set", "v", "@pipeline().parameters.p"), record("@variables('v')"))
    declared = declare(p=("String", "@add(1, 2)"))
    run = execute(factory, *steps, parameters=declared, variables=declare(v="String"))
    assert seen(run) == ["@add(1, 2)"]


def test_a_parameter_without_a_value_is_null_and_warns(factory):
    step = record("@equals(pipeline().parameters.backdate, null)")
    run = execute(factory, step, parameters=declare(backdate="String"))
    assert seen(run) == [True]
    assert any("backdate" in warning for warning in run["warnings"])


def test_system_variables(factory):
    names = ["Pipeline", "RunId", "GroupId", "TriggerType"]
    read = [f"@pipeline().{name}" for name in names] + ["@pipeline()?.TriggeredByPipelineName"]
    run = execute(factory, record(read))
    assert seen(run) == [["Main", run["runId"], run["runGroupId"], "Manual", None]]


# IfCondition and Switch


@pytest.mark.parametrize(("condition", "branch"), [("@less(1, 2)", "Yes"), ("@less(2, 1)", "No")])
def test_if_runs_one_branch(factory, condition, branch):
    step = if_condition("If", condition, [record("Yes", "Yes")], [record("No", "No")])
    run = execute(factory, step)
    assert seen(run) == [branch]
    assert only(run, branch)["parentActivityRunId"] == only(run, "If")["activityRunId"]
    assert only(run, branch)["iteration"] is None


def test_an_empty_branch_succeeds(factory):
    run = execute(factory, if_condition("If", "@false", [fail("Never")]))
    assert statuses(run)["If"] == "Succeeded"


@pytest.mark.parametrize("condition", ["@string('true')", "@add(0, 1)"])
def test_if_needs_a_boolean(factory, condition):
    run = execute(factory, if_condition("If", condition, [record(1)]), status=1)
    assert (statuses(run)["If"], seen(run)) == ("Failed", [])


@pytest.mark.parametrize(
    ("on", "has_default", "taken"),
    [
        ("@toLower('CSV')", True, ["csv"]),
        ("@add(1, 1)", True, ["2"]),
        ("@toUpper('csv')", True, ["default"]),
        ("@toUpper('csv')", False, []),
    ],
)
def test_switch(factory, on, has_default, taken):
    cases = [{"value": case, "activities": [record(case, f"Case {case}")]} for case in ("csv", "2")]
    default = {"defaultActivities": [record("default")]} if has_default else {}
    run = execute(factory, activity("Route", "Switch", on=expression(on), cases=cases, **default))
    assert seen(run) == taken


# ForEach


def test_sequential_for_each_keeps_order_and_numbers_iterations(factory):
    loop = for_each("Loop", "@split('c,a,b', ',')", record("@item()"), isSequential=True)
    run = execute(factory, loop)
    assert seen(run) == ["c", "a", "b"]
    assert [entry["iteration"] for entry in attempts(run, "Record")] == [0, 1, 2]
    assert {entry["parentActivityRunId"] for entry in attempts(run, "Record")} == {
        only(run, "Loop")["activityRunId"]
    }


@pytest.mark.parametrize(
    ("settings", "width"),
    [({"batchCount": 3}, 3), ({"batchCount": 1}, 1), ({"batchCount": 3, "isSequential": True}, 1)],
)
def test_for_each_runs_as_many_at_once_as_allowed(factory, server, settings, width):
    together = threading.Barrier(width, timeout=HANG_SECONDS)
    server.respond = lambda request: Reply({"place": request.path == "/in" and together.wait()})
    body = chain(web("In", server.url + "/in"), web("Out", server.url + "/out"))

    execute(factory, for_each("Loop", "@range(0, 9)", *body, **settings))

    steps = [1 if request.path == "/in" else -1 for request in server.requests]
    assert (len(steps), max(itertools.accumulate(steps))) == (18, width)


def test_parallel_iterations_read_their_own_outputs(factory, server):
    server.respond = lambda request: Reply({"path": request.path})
    body = chain(
        web("Echo", server.url + "/@{item()}"), record("@{item()}@{activity('Echo').output.path}")
    )
    run = execute(factory, for_each("Loop", "@range(0, 40)", *body))
    assert sorted(seen(run)) == sorted(f"{n}/{n}" for n in range(40))


def test_parallel_appends_lose_nothing(factory):
    run = execute(factory, for_each("Loop", "@range(0, 500)", record("@item()"), batchCount=50))
    assert sorted(seen(run)) == list(range(500))


@pytest.mark.parametrize("sequential", [True, False])
def test_a_failed_iteration_does_not_stop_the_rest(factory, sequential):
    loop = for_each(
        "Loop", "@createArray(1, 0, 2, 3)", record("@div(6, item())"), isSequential=sequential
    )
    run = execute(factory, loop, status=1)
    assert (statuses(run)["Loop"], sorted(seen(run))) == ("Failed", [2, 3, 6])


@pytest.mark.parametrize(
    ("items", "outcome"),
    [
        ("@json('[]')", "Succeeded"),
        ("@json('{}')?.missing", "Failed"),
        ("@string('[1]')", "Failed"),
    ],
)
def test_for_each_with_nothing_to_loop_over(factory, items, outcome):
    run = execute(factory, for_each("Loop", items, record(1)), status=int(outcome == "Failed"))
    assert (statuses(run)["Loop"], seen(run)) == (outcome, [])


@pytest.mark.parametrize("threads", ["1", "4"])
def test_containers_nest_deeper_than_adf_allows(factory, threads):
    factory.env["WEIR_THREADS"] = threads
    cells = for_each("Cells", "@item()", wait("Rest"), record("@item()"), batchCount=2)
    once = until("Once", "@true", if_condition("If", "@true", [cells]))
    rows = for_each("Rows", "@item()", once, batchCount=2)
    cube = [[[1, 2, 3], [4, 5]], [[6], [7, 8], [9]], [[10]]]
    planes = for_each("Planes", f"@json('{cube}')", rows, batchCount=2)
    assert sorted(seen(execute(factory, planes))) == list(range(1, 11))


# Until


@pytest.mark.parametrize(("enough", "rounds"), [(0, 1), (3, 3)])
def test_until_runs_its_body_before_it_asks(factory, enough, rounds):
    condition = f"@greaterOrEquals(length(variables('seen')), {enough})"
    run = execute(factory, until("Loop", condition, record("x")))
    assert [entry["iteration"] for entry in attempts(run, "Record")] == list(range(rounds))


def test_until_goes_on_after_an_inner_failure(factory, server):
    fail_first(server, 2)
    loop = until("Loop", "@equals(activity('Poll').status, 'Succeeded')", web("Poll", server.url))
    run = execute(factory, loop)
    assert [entry["status"] for entry in attempts(run, "Poll")] == ["Failed", "Failed", "Succeeded"]
    assert statuses(run)["Loop"] == "Succeeded"


def test_the_last_iteration_decides_how_until_ends(factory):
    second = "@equals(length(variables('seen')), 2)"
    body = chain(record("x"), if_condition("If", second, [fail("Boom")]))
    run = execute(factory, until("Loop", second, *body), status=1)
    assert (statuses(run)["Loop"], seen(run)) == ("Failed", ["x", "x"])


def test_until_gives_up_at_its_timeout(factory):
    run = execute(factory, until("Loop", "@false", wait("Rest"), **BRIEF_TIMEOUT), status=1)
    assert statuses(run)["Loop"] in ("Failed", "TimedOut")


# Filter, Wait and Fail


def test_filter(factory):
    step = activity(
        "Odd",
        "Filter",
        items=expression("@range(1, 5)"),
        condition=expression("@equals(mod(item(), 2), 1)"),
    )
    output = only(execute(factory, step), "Odd")["output"]
    assert output == {"ItemsCount": 5, "FilteredItemsCount": 3, "Value": [1, 3, 5]}


def test_filter_inside_a_loop_has_its_own_item(factory):
    big = activity("Big", "Filter", items="@item()", condition="@greater(item(), 1)")
    body = chain(big, record("@activity('Big').output.value"))
    loop = for_each("Loop", "@json('[[1, 2], [3, 0]]')", *body, isSequential=True)
    assert seen(execute(factory, loop)) == [[2], [3]]


def test_wait_takes_an_expression(factory):
    run = execute(factory, wait("Rest", expression("@sub(2, 1)")))
    assert only(run, "Rest")["input"]["waitTimeInSeconds"] == 1


@pytest.mark.parametrize("seconds", ["@sub(0, 1)", "@toLower('SOON')"])
def test_wait_refuses_what_is_not_a_duration(factory, seconds):
    assert statuses(execute(factory, wait("Rest", seconds), status=1)) == {"Rest": "Failed"}


@pytest.mark.parametrize(
    ("settings", "key", "expected"),
    [
        ({"message": "m"}, "errorCode", "ErrorCodeNotString"),
        ({"message": "m", "errorCode": " "}, "errorCode", "ErrorCodeNotString"),
        ({"message": "m", "errorCode": "@add(1, 2)"}, "errorCode", "ErrorCodeNotString"),
        ({"errorCode": "1"}, "message", "Fail message was not provided"),
        (
            {"message": " ", "errorCode": "1"},
            "message",
            "Failed to interpret Boom fail message or error code",
        ),
    ],
)
def test_fail_with_an_unusable_message_or_code(factory, settings, key, expected):
    run = execute(factory, activity("Boom", "Fail", **settings), status=1)
    assert only(run, "Boom")["error"][key] == expected


# Stand-ins


def notebook(name="Train", **settings):
    return activity(name, "DatabricksNotebook", notebookPath="/jobs/@{add(1, 1)}", **settings)


def stand_in_command(factory, code):
    factory.write("notebooks/run.py", code)
    command = {"command": [sys.executable, "notebooks/run.py"]}
    factory.write("weir.yaml", {"activities": {"DatabricksNotebook": command}})


@pytest.mark.parametrize("kind", ["AzureMLExecutePipeline", "Teleport"])
def test_an_unsupported_type_fails_by_name(factory, kind):
    run = execute(factory, *chain(wait("Before"), activity("Train", kind)), status=1)
    assert statuses(run) == {"Before": "Succeeded", "Train": "Failed"}
    assert kind in only(run, "Train")["error"]["message"]


def test_stand_ins_by_name_and_by_type(factory):
    stand_ins = {
        "DatabricksNotebook": {"output": {"runOutput": "by type"}},
        "Main/Train": {"output": {"runOutput": "by name"}},
        "Other/Score": {"output": {"runOutput": "by another pipeline's name"}},
    }
    factory.write("weir.yaml", {"activities": stand_ins})
    read = [f"@activity('{name}').output.runOutput" for name in ("Train", "Score")]

    run = execute(factory, *chain(notebook("Train"), notebook("Score"), record(read)))

    assert seen(run) == [["by name", "by type"]]
    assert [entry["standIn"] for entry in run["activityRuns"]] == [True, True, False]


def test_a_stand_in_replaces_a_supported_activity(factory, server):
    factory.write("weir.yaml", {"activities": {"Main/Alert": {"output": {"sent": True}}}})
    run = execute(factory, web("Alert", server.url))
    assert (only(run, "Alert")["output"], server.requests) == ({"sent": True}, [])


def test_a_command_turns_the_input_into_the_output(factory):
    stand_in_command(factory, "import json, sys; print(json.dumps({'got': json.load(sys.stdin)}))")
    entry = only(execute(factory, notebook(), args=["--allow-commands"]), "Train")
    assert entry["output"] == {"got": entry["input"]}
    assert (entry["input"]["notebookPath"], entry["standIn"]) == ("/jobs/2", True)


def test_a_command_needs_permission(factory):
    marker = factory.root / "ran"
    stand_in_command(factory, f"open({json.dumps(str(marker))}, 'w').close(); print('{{}}')")
    define(factory, notebook())
    result = factory.cli("run", "Main", status=ANY_FAILURE)
    assert "--allow-commands" in result.stdout + result.stderr
    assert not marker.exists()


@pytest.mark.parametrize(
    ("code", "policy", "ended"),
    [
        ("print('{}'); raise SystemExit(3)", {}, "Failed"),
        ("print('not JSON')", {}, "Failed"),
        (f"import time; time.sleep({2 * HANG_SECONDS})", BRIEF_TIMEOUT, "TimedOut"),
    ],
    ids=["exit-status", "bad-output", "timeout"],
)
def test_a_command_that_goes_wrong_fails_its_activity(factory, code, policy, ended):
    stand_in_command(factory, code)
    run = execute(factory, notebook(policy=policy), args=["--allow-commands"], status=1)
    assert statuses(run) == {"Train": ended}
