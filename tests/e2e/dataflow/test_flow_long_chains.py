"""Flows whose work would double with each step, were they planned as one query, and never end."""

import pytest
from flows import csv_source

STEPS = 40
ROWS = [(3, "b"), (1, "a"), (2, "a")]


def chain(flows, steps_for):
    source = flows.given("s0", "id as integer, v as string", *ROWS)
    return flows.rows(source, *(step for n in range(STEPS) for step in steps_for(n)))


def test_calls_that_use_their_argument_often_may_nest(flows):
    nested = "monthsBetween(toDate('2030-03-31'), toDate('2030-02-28')) + id / 8"
    for places in range(12, 1, -1):
        nested = f"round({nested}, {places})"
    source = flows.given("s0", "id as integer", (1,), (2,))
    assert flows.rows(source, f"s0 derive(id = {nested}) ~> result") == [(1.13,), (1.25,)]


def test_lookups(flows):
    def steps_for(n):
        yield f"s0 select(mapColumn(key{n} = id, name{n} = v)) ~> k{n}"
        yield f"s{n}, k{n} lookup(v == name{n}, multiple: false, pickup: 'first') ~> s{n + 1}"

    first = {"a": 1, "b": 3}
    assert chain(flows, steps_for) == [(id, v) + (first[v], v) * STEPS for id, v in ROWS]


def test_windows(flows):
    rows = chain(flows, lambda n: [f"s{n} window(over(v), id = sum(id) % 7) ~> s{n + 1}"])
    expected = 3 * 2 ** (STEPS - 1) % 7
    assert sorted(rows, key=lambda row: row[1]) == [(expected, "a"), (expected, "a"), (3, "b")]


def test_aggregates(flows):
    rows = chain(flows, lambda n: [f"s{n} aggregate(groupBy(v), id = max(id) + 1) ~> s{n + 1}"])
    assert rows == [("a", 2 + STEPS), ("b", 3 + STEPS)]


def test_streams_that_part_and_meet_again(flows):
    def steps_for(n):
        yield f"s{n} split(id > 1, disjoint: false) ~> p{n}@(high, low)"
        yield f"p{n}@low, p{n}@high union(byName: true) ~> s{n + 1}"

    assert chain(flows, steps_for) == [(1, "a"), (3, "b"), (2, "a")]


@pytest.mark.parametrize("place", [0, 70, 99])
def test_each_of_many_typed_columns_is_checked(flows, place):
    names = [f"c{n}" for n in range(100)]
    values = ["n/a" if n == place else "1" for n in range(100)]
    flows.put("in/a.csv", f"{','.join(names)}\n{','.join(values)}\n")
    source = csv_source(", ".join(f"{name} as integer" for name in names))
    sink = "src sink(format: 'parquet', fileSystem: 'raw', folderPath: 'out') ~> out"
    assert f"'c{place}' cannot be converted" in flows.error(source, sink)
