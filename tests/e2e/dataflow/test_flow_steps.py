"""Data flow transformations of one stream."""

from datetime import date
from decimal import Decimal

import pytest
from copying import assert_mentions
from flows import file_sink, file_source, unordered
from losses import allow


@pytest.fixture
def sales(flows):
    return flows.given(
        "sales",
        "shop as string, item as string, n as integer",
        ("north", "tea", 3),
        ("south", "tea", 5),
        ("north", "jam", 3),
        ("north", "tea", 10),
        (None, "jam", 1),
        (None, "jam", None),
    )


def column(rows, index=-1):
    return [row[index] for row in rows]


def test_derive_replaces_in_place_and_reads_the_input_row(flows):
    rows = flows.rows(
        flows.given("src", "a as integer, b as integer", (1, 2), (None, 4)),
        "src derive(a = b, b = a, half := b / 4, c = :half + a) ~> d",
    )
    assert (flows.columns, rows) == (["a", "b", "c"], [(2, 1, 1.5), (4, None, None)])


def test_select_keeps_orders_and_renames(flows, sales):
    rows = flows.rows(sales, "sales select(mapColumn(n, {the shop} = shop)) ~> s")
    assert (flows.columns, rows[0]) == (["n", "the shop"], (3, "north"))


def test_a_filter_drops_false_and_null(flows, sales):
    assert column(flows.rows(sales, "sales filter(n != 3) ~> f")) == [5, 10, 1]
    assert column(flows.rows(sales, "sales filter(!(n != 3)) ~> f")) == [3, 3]


def test_the_first_rule_marks_a_row_and_the_rest_are_inserts(flows, sales):
    allow(flows.factory, "deleted-rows-written")
    rows = flows.rows(
        sales,
        "sales alterRow(deleteIf(n > 5), updateIf(n > 3), upsertIf(n > 1)) ~> a",
        "a derive(mark = case(isDelete(), 'D', isUpdate(), 'U', isUpsert(), 'M', isInsert(), 'I'))"
        " ~> d",
    )
    assert "".join(column(rows)) == "MUMDII"


def test_aggregates_skip_nulls_and_null_keys_form_one_group(flows, sales):
    rows = flows.rows(
        sales,
        "sales aggregate(groupBy(shop), all = count(), known = count(n), total = sum(n),"
        " items = countDistinct(item), top = max(n), tea = sumIf(item == 'tea', n)) ~> a",
    )
    assert unordered(rows) == [
        ("north", 3, 3, 16, 2, 10, 13),
        ("south", 1, 1, 5, 1, 5, 5),
        (None, 2, 1, 1, 1, 1, None),
    ]


def test_an_aggregate_of_no_rows_gives_one_row_unless_it_has_keys(flows, sales):
    none = "sales filter(false()) ~> none"
    assert flows.rows(sales, none, "none aggregate(c = count(), s = sum(n)) ~> a") == [(0, None)]
    assert flows.rows(sales, none, "none aggregate(groupBy(shop), c = count()) ~> a") == []


def test_sums_keep_every_digit(flows):
    row = (Decimal("99999999.99"), 2**31 - 1, 2**60 + 1)
    rows = flows.rows(
        flows.given("src", "d as decimal(10,2), i as integer, l as long", row, row, row),
        "src aggregate(d = sum(d), i = sum(i), l = sum(l), mean = avg(d)) ~> a",
    )
    assert rows == [(*(3 * value for value in row), row[0])]


def test_first_last_and_collect_follow_a_sort(flows, sales):
    rows = flows.rows(
        sales,
        "sales sort(desc(n, false)) ~> s",
        "s aggregate(f = first(n), l = last(n), known = last(n, true()), all = collect(n)) ~> a",
    )
    assert rows == [(10, None, 1, [10, 5, 3, 3, 1, None])]


def test_an_aggregate_named_like_a_key_is_not_dropped_in_silence(flows, sales):
    step = "sales aggregate(groupBy(item), item = count()) ~> a"
    assert_mentions(flows.error(sales, step, file_sink("a", "json")), "'item'")


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("asc(s, true)", [None, "B", "a", "c", "é"]),
        ("asc(s, false)", ["B", "a", "c", "é", None]),
        ("desc(s, true)", [None, "é", "c", "a", "B"]),
        ("asc(s, true), caseInsensitive: true", [None, "a", "B", "c", "é"]),
    ],
)
def test_a_sort_lasts_through_later_steps(flows, terms, expected):
    source = flows.given("src", "s as string", ("c",), ("é",), (None,), ("a",), ("B",))
    rows = flows.rows(source, f"src sort({terms}) ~> s1", "s1 derive(t = s) ~> d")
    assert column(rows) == expected


def test_window_functions_work_within_each_partition(flows, sales):
    rows = flows.rows(
        sales,
        "sales window(over(shop), asc(n, true), asc(item, true), row = rowNumber(),"
        " before = lag(n), after = lead(n, 1, -1), total = sum(n)) ~> w",
    )
    assert unordered(rows) == unordered(
        [
            ("north", "jam", 3, 1, None, 3, 3),
            ("north", "tea", 3, 2, 3, 10, 6),
            ("north", "tea", 10, 3, 3, -1, 16),
            ("south", "tea", 5, 1, None, -1, 5),
            (None, "jam", None, 1, None, 1, None),
            (None, "jam", 1, 2, None, -1, 1),
        ]
    )


def test_a_window_takes_a_frame_and_ranks_ties_alike(flows):
    rows = flows.rows(
        flows.given("src", "n as integer", (4,), (1,), (2,), (2,)),
        "src window(asc(n, true), startRowOffset: -1L, endRowOffset: 0L, pair = sum(n),"
        " r = rank(), d = denseRank()) ~> w",
    )
    assert sorted(rows) == [(1, 1, 1, 1), (2, 3, 2, 2), (2, 4, 2, 2), (4, 6, 4, 3)]


@pytest.mark.parametrize(("dense", "last"), [("false", [5, 6]), ("true", [4, 5])])
def test_rank_numbers_the_whole_stream(flows, sales, dense, last):
    step = f"sales rank(desc(n, false), output(place as long), dense: {dense}) ~> r"
    places = dict(row[2:] for row in flows.rows(sales, step))
    assert places == {10: 1, 5: 2, 3: 3, 1: last[0], None: last[1]}


def test_surrogate_keys_start_and_step_as_told(flows, sales):
    start = 2**53 + 1
    step = f"sales keyGenerate(output(key as long), startAt: {start}L, stepValue: 2L) ~> k"
    assert column(flows.rows(sales, step)) == list(range(start, start + 12, 2))


def test_two_sinks_see_the_same_surrogate_keys(flows, sales):
    flows.run(
        sales,
        "sales aggregate(groupBy(shop, item), n = sum(n)) ~> a",
        "a keyGenerate(output(key as long), startAt: 1L) ~> k",
        "k filter(item == 'tea') ~> f",
        file_sink("k", "parquet", name="whole"),
        file_sink("f", "parquet", name="part"),
    )
    assert flows.written("part") == [row for row in flows.written("whole") if row[1] == "tea"]


def test_a_pivot_with_listed_values(flows, sales):
    rows = flows.rows(
        sales,
        "sales pivot(groupBy(shop), pivotBy(item, ['tea', 'oil']), sold = sum(n),"
        " columnNaming: '$N_$V', lateral: true) ~> p",
    )
    assert flows.columns == ["shop", "sold_tea", "sold_oil"]
    assert unordered(rows) == [("north", 13, None), ("south", 5, None), (None, None, None)]


def test_a_pivot_finds_its_values_whatever_they_hold(flows):
    keys = ['a"b', "it's; --", "żółw"]
    rows = flows.rows(
        flows.given("src", "k as string, n as integer", *zip(keys, [1, 2, 3], strict=True)),
        "src pivot(pivotBy(k), {} = sum(n), columnNaming: '$N$V', lateral: true) ~> p",
    )
    assert (flows.columns, rows) == (keys, [(1, 2, 3)])


@pytest.mark.parametrize(("ignore", "nulls"), [("true", []), ("false", [(2, "jan", None)])])
def test_unpivot_makes_a_row_of_every_other_column(flows, ignore, nulls):
    rows = flows.rows(
        flows.given("src", "id as integer, jan as long, feb as long", (1, 10, 20), (2, None, 30)),
        "src unpivot(output(month as string, n as long), ungroupBy(id), lateral: true,"
        f" ignoreNullPivots: {ignore}) ~> u",
    )
    assert unordered(rows) == unordered([(1, "jan", 10), (1, "feb", 20), (2, "feb", 30), *nulls])


@pytest.fixture
def orders(flows):
    lines = [{"sku": "a", "tags": ["x", "y"]}, {"sku": "b", "tags": []}]
    flows.put("a.json", [{"id": 1, "lines": lines}, {"id": 2, "lines": []}, {"id": 3}])
    projection = "id as integer, lines as (sku as string, tags as string[])[]"
    return file_source("json", projection, "documentForm: 'arrayOfDocuments'")


def test_flatten_keeps_a_row_whose_array_is_empty_or_null(flows, orders):
    rows = flows.rows(orders, "src foldDown(unroll(lines), mapColumn(id, sku = lines.sku)) ~> f")
    assert rows == [(1, "a"), (1, "b"), (2, None), (3, None)]


def test_flatten_with_a_root_drops_rows_without_items_and_warns(flows, orders):
    rows = flows.rows(
        orders,
        "src foldDown(unroll(lines.tags, lines), mapColumn(id, sku = lines.sku, tag = lines.tags))"
        " ~> f",
    )
    assert rows == [(1, "a", "x"), (1, "a", "y"), (1, "b", None)]
    assert flows.warned("2 rows", "lines")


def test_flattening_two_arrays_multiplies_them(flows):
    rows = flows.rows(
        flows.given("src", "a as integer[], b as string[]", ([1, 2], ["x", "y"])),
        "src foldDown(unrollMultiple(a, b), mapColumn(a, b)) ~> f",
    )
    assert rows == [(1, "x"), (1, "y"), (2, "x"), (2, "y")]


def test_a_failed_cast_gives_null_marks_the_row_and_is_counted(flows):
    texts = [("7", "31/01/2030"), ("x", "01/02/2030"), ("3000000000", "30/02/2030"), (None, None)]
    rows = flows.rows(
        flows.given("src", "n as string, d as string", *texts),
        "src cast(output(n as integer, d as date 'dd/MM/yyyy'), errors: true) ~> c",
        "c derive(bad = isError()) ~> e",
    )
    assert rows == [
        (7, date(2030, 1, 31), False),
        (None, date(2030, 2, 1), True),
        (None, None, True),
        (None, None, False),
    ]
    assert flows.warned("2 values", "'n'", "NULL") and flows.warned("1 value ", "'d'", "NULL")


@pytest.mark.parametrize(
    "step",
    [
        "derive(n = toInteger(s))",
        "derive(n = toDecimal(s, 3, 2))",
        "filter(toInteger(s) > 0)",
        "aggregate(n = sum(toInteger(s)))",
        "aggregate(groupBy(k = toInteger(s)), n = count())",
        "sort(asc(toInteger(s), true))",
        "window(asc(s, true), n = sum(toInteger(s)))",
        "alterRow(deleteIf(toInteger(s) > 5))",
    ],
)
def test_values_that_a_conversion_loses_are_counted_in_any_step(flows, step):
    flows.rows(
        flows.given("src", "s as string", ("1",), ("x",), ("y",), (None,)), f"src {step} ~> t"
    )
    assert len(flows.warnings) == 1 and flows.warned("'t'", "2 values", "NULL")


def test_a_guarded_conversion_does_not_warn(flows):
    source = flows.given("src", "s as string", ("1",), ("x",))
    rows = flows.rows(source, "src derive(s = iif(isInteger(s), toInteger(s), 0)) ~> d")
    assert (rows, flows.warnings) == ([(1,), (0,)], [])


def test_parse_reads_json_and_counts_what_it_cannot(flows):
    texts = ['{"id": 9007199254740993, "tags": ["é\\n"]}', "{}", "not json", None]
    rows = flows.rows(
        flows.given("src", "text as string", *((text,) for text in texts)),
        "src parse(doc = text ? (id as long, tags as string[]), format: 'json',"
        " documentForm: 'singleDocument') ~> p",
        "p select(mapColumn(id = doc.id, tags = doc.tags)) ~> s",
    )
    assert rows == [(2**53 + 1, ["é\n"])] + [(None, None)] * 3
    assert flows.warned("1 value ", "NULL")


def test_parse_reads_delimited_text_and_stringify_writes_json(flows):
    rows = flows.rows(
        flows.given("src", "text as string", ('1|"a|b"',), ("2|c",)),
        "src parse(doc = text ? (id as integer, s as string), format: 'delimited',"
        " columnNamesAsHeader: false, columnDelimiter: '|', nullValue: '') ~> p",
        "p stringify(text = doc ? string, format: 'json') ~> s",
    )
    assert rows == [
        ('{"id":1,"s":"a|b"}', {"id": 1, "s": "a|b"}),
        ('{"id":2,"s":"c"}', {"id": 2, "s": "c"}),
    ]


def test_asserts_mark_rows_and_keep_them(flows):
    rows = flows.rows(
        flows.given("src", "id as integer", (1,), (2,), (2,), (-3,)),
        flows.given("known", "ref as integer", (2,), (-3,)),
        "src, known assert(expectTrue(id > 0, false, 'positive'), expectUnique(id, false, 'once'),"
        " expectExists(id == ref, false, 'listed')) ~> a",
        "a derive(p = hasError('positive'), o = hasError('once'), l = hasError('listed')) ~> d",
    )
    assert rows == [
        (1, False, False, True),
        (2, False, True, False),
        (2, False, True, False),
        (-3, True, False, False),
    ]
    assert flows.warned("2 rows", "'once'")


def test_an_assert_that_aborts_fails_before_any_sink_is_written(flows, sales):
    message = flows.error(
        sales,
        file_sink("sales", "json", "saveOrder: 1", name="early"),
        "sales assert(expectTrue(n < 10, true, 'small', null, 'too many: ' + item), abort: true)"
        " ~> a",
        file_sink("a", "json", "saveOrder: 2"),
    )
    assert_mentions(message, "1 row ", "'small'", "too many: tea")


@pytest.mark.embedded_only
def test_an_overflow_says_how_to_avoid_it(flows):
    source = flows.given("src", "n as integer", (2**31 - 1,))

    assert "toLong" in flows.error(source, "src derive(m = n + 1) ~> d", file_sink("d", "json"))
    assert flows.rows(source, "src derive(n = toLong(n) + 1) ~> d") == [(2**31,)]
