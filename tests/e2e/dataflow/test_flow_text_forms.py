"""Text that is not plain CSV or strict JSON."""

import pytest
from flows import file_sink, file_source

WHOLE_LINES = "columnDelimiter: ''"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_with_no_delimiter_a_line_is_a_value(flows, end):
    flows.put("a.txt", end.join(["\ufeffTitle", '01 "Oak", red ', "", "02 a\\b"]))
    source = file_source("delimited", "line as string", WHOLE_LINES, "skipLines: 1")
    assert flows.rows(source) == [('01 "Oak", red ',), ("02 a\\b",)]


def test_with_no_row_delimiter_either_a_file_is_a_value(flows):
    flows.put("a.txt", "a\nb\n")
    source = file_source("delimited", "all as string", WHOLE_LINES, "rowDelimiter: ''")
    assert flows.rows(source) == [("a\nb\n",)]


def test_lines_are_written_as_they_are_under_a_title(flows):
    sink = file_sink("src", "delimited", WHOLE_LINES, "header: ['v2', 'x,y'], filePattern: 'a.txt'")
    flows.run(flows.given("src", "a as string, b as long", ('"a",', 1)), sink)
    assert (flows.out / "a.txt").read_text() == 'v2\nx,y\n"a",1\n'
    assert "unreadable-text" in flows.error(flows.given("src", "a as string", ("a\nb",)), sink)


def test_loose_json_is_read_only_where_it_is_allowed(flows):
    flows.put("a.json", "// it's {\n{a: 'x\"}//', /* ] */ \"b\": 'y'}\n{a: \"it's\"} // end")
    projection = "a as string, b as string"
    source = file_source("json", projection, "singleQuoted: true, asComments: true")
    assert flows.rows(source) == [('x"}//', "y"), ("it's", None)]
    assert "JSON" in flows.error(file_source("json", projection), file_sink("src", "json"))
