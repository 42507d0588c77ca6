"""A cell of Spark SQL: several statements, which may read Databricks' widgets."""

import re
from collections.abc import Iterator
from typing import Any

from weir_notebooks.switchboard import WeirError
from weir_notebooks.utilities import Widgets

TOKEN = re.compile(
    r"""
      (?P<comment> --[^\n]* | /\*(?!\+).*?\*/ )
    | (?i:getArgument) \( \s* (?P<quote>["']) (?P<argument>\w+) (?P=quote) \s* \)
    | '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | `[^`]*+`
    | \w+ | .
    """,
    re.VERBOSE | re.DOTALL,
)
WIDGET = re.compile(
    r"""(?is)CREATE\s+WIDGET\s+\w+\s+(\w+)\s+DEFAULT\s+(["'])(.*?)\2|REMOVE\s+WIDGET\s+(\w+)"""
)


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each with the line that it starts on, and with no comments."""
    parts: list[str] = []
    line = first = 1
    for token in TOKEN.finditer(text + "\n;"):
        if token[0] == ";":
            if parts:
                yield first, "".join(parts)
            parts = []
        elif token["comment"]:
            parts += [" "] * bool(parts)
        elif parts or not token[0].isspace():
            first = first if parts else line
            parts.append(f":{token['argument']} " if token["argument"] else token[0])
        line += token[0].count("\n")


def with_widgets(sql: str, spark: Any, widgets: dict[str, str]) -> str:
    """Databricks pastes ${name} and $name in as they are."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name in widgets:
            return widgets[name]
        # Spark itself fills in its own settings, but would put nothing for an unknown name.
        if match[1] and ":" not in name and spark.conf.get(name, None) is None:
            raise WeirError(f"${{{name}}} is neither a widget nor one of Spark's settings.")
        return match[0]

    return re.sub(r"\$\{([\w.:]+)}|(?<!\w)\$(\w+)", value, sql)


def run_statement(sql: str, spark: Any, widgets: Widgets) -> Any:
    """Its rows, if it has any."""
    if declared := WIDGET.match(sql):
        if declared[1]:
            widgets.text(declared[1], declared[3])
        else:
            widgets.remove(declared[4])
        return None

    values = widgets.getAll()
    marked = {name: values[name] for name in re.findall(r":(\w+)", sql) if name in values}
    return spark.sql(with_widgets(sql, spark, values), marked or None)
