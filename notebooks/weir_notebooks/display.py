"""`display`, as text."""

from typing import Any

from pyspark.sql import DataFrame

ROWS = 20
WIDTH = 60


def display(value: Any = None, *options: Any, **named_options: Any) -> None:
    if isinstance(value, DataFrame) and value.isStreaming:
        print(f"A stream of {value.schema.simpleString()}")
    elif isinstance(value, DataFrame):
        value.show(ROWS, truncate=WIDTH)
    elif isinstance(value, list):
        print(*value[:ROWS], *["…"] * (len(value) > ROWS), sep="\n")
    else:
        print(value)
