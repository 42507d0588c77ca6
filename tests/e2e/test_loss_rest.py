"""A REST source reads every page, or is refused."""

import pytest
from adf import reference
from copying import tabular
from loopback import Reply
from losses import assert_refused, assert_sound
from reloading import open_embedded, refuse_then_allow, reload, seed, values

db = pytest.fixture(open_embedded)

ITEMS = tabular(({"path": "id"}, "id"), ({"path": "v"}, "v"), collectionReference="$.items")
FIRST = {"items": [{"id": 1, "v": "pen"}]}
LAST = {"items": [{"id": 2, "v": "ink"}]}
LINKED = Reply(FIRST | {"nextLink": "/last"})


@pytest.fixture
def api(db, server):
    """Makes a source whose first page is the given reply."""
    seed(db)
    properties = {"url": server.url, "authenticationType": "Anonymous"}
    db.factory.define("linkedService", "api", {"type": "RestService", "typeProperties": properties})
    dataset = {
        "type": "RestResource",
        "linkedServiceName": reference("LinkedService", "api"),
        "typeProperties": {"relativeUrl": "first"},
    }

    def source(first, rules):
        server.respond = lambda request: first if request.path == "/first" else Reply(LAST)
        settings = {"requestInterval": "00.00:00:00.001", "paginationRules": rules}
        return dataset, {"type": "RestSource", **settings}

    return source


@pytest.mark.parametrize(
    ("first", "rules", "mend"),
    [
        (LINKED, {}, "AbsoluteUrl = $.nextLink"),
        (LINKED, {"AbsoluteUrl": "$.next"}, "AbsoluteUrl = $.nextLink"),
        (LINKED, {"AbsoluteUrl": "$.nextLink", "EndCondition:$.rows": "Empty"}, "EndCondition"),
        (Reply(FIRST, headers={"Link": '</last>; rel="next"'}), {"AbsoluteUrl": "$.next"}, "Link"),
    ],
    ids=["no rule", "wrong rule", "wrong end", "header"],
)
def test_pages_that_no_rule_reaches(db, api, first, rules, mend):
    refuse_then_allow(db, api(first, rules), "pages-unread", mend, translator=ITEMS)
    assert values(db) == ["pen"]


@pytest.mark.parametrize(
    "sign",
    [
        {"_links": {"next": {"href": "/last"}}},
        {"links": [{"rel": "next", "href": "/last"}]},
        {"meta": {"pagination": {"next": "/last"}}},
        {"d": {"__next": "/last"}},
        {"nextPageToken": "c2"},
        {"has_more": True},
    ],
    ids=lambda sign: next(iter(sign)),
)
def test_other_ways_to_say_that_a_page_follows(db, api, sign):
    run = reload(db, api(Reply(FIRST | sign), {}), translator=ITEMS, status=1)
    assert_refused(run, "pages-unread")


@pytest.mark.parametrize(
    ("first", "rules", "read"),
    [
        (LINKED, {"AbsoluteUrl": "$.nextLink"}, ["pen", "ink"]),
        (LINKED, {"MaxRequestNumber": "1"}, ["pen"]),
        (Reply(FIRST | {"nextLink": None}), {}, ["pen"]),
    ],
    ids=["followed", "one asked for", "only one"],
)
def test_every_page_that_is_asked_for_is_read(db, api, first, rules, read):
    assert_sound(reload(db, api(first, rules), translator=ITEMS))
    assert values(db) == read


def test_a_page_with_one_member_twice(db, api):
    page = Reply(b'{"items": [{"id": 1, "v": "old", "v": "new"}]}')
    refuse_then_allow(db, api(page, {}), "member-repeated", "/first", "'v'", translator=ITEMS)
    assert values(db) == ["new"]
