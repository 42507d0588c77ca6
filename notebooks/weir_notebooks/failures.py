"""Describes an exception: where in which notebook, Python's message first, and no JVM trace."""

import re
import traceback
from dataclasses import dataclass
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from weir_notebooks.model import Cell

LONGEST = 4000
JVM_TRACE = re.compile(r"\n+(JVM stacktrace:|\s+at \S+\().*", re.DOTALL)
PLAN = re.compile(r";\n['+:]?[A-Z'].*", re.DOTALL)  # Spark adds the query's whole plan.

# Where a module's name is not that of the package that has it.
PACKAGES = {"yaml": "pyyaml", "sklearn": "scikit-learn", "bs4": "beautifulsoup4", "PIL": "pillow"}


@dataclass(frozen=True)
class Place:
    notebook: str
    cell: Cell

    def describe(self, line: int) -> str:
        number, first = self.cell["number"], self.cell["line"]
        in_file = f" (line {first + line - 1} of the file)" if first else ""
        return f"'{self.notebook}', cell {number}, line {line}{in_file}"


def name_and_text(fault: BaseException) -> tuple[str, str]:
    if isinstance(fault, Py4JJavaError):
        cause = fault.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        return str(cause.getClass().getSimpleName()), str(cause.getMessage() or cause)

    text = fault.msg if isinstance(fault, SyntaxError) else str(fault)
    if isinstance(fault, PySparkException) and "Traceback (most recent" in text:
        # Of a UDF, whose own exception is the last thing in it.
        own = re.findall(r"(?m)^\S.*", JVM_TRACE.sub("", text))
        text = own[-1]
    return type(fault).__name__, PLAN.sub("", text) if isinstance(fault, PySparkException) else text


def jvm_trace(fault: BaseException) -> str:
    if isinstance(fault, Py4JJavaError):
        return str(fault)
    return str(getattr(fault, "_stackTrace", None) or "")


def hint_for(text: str) -> str:
    missing = re.search(r"No module named '(\w+)", text)
    if not missing:
        return ""
    return f"add the package with: weir setup spark --pip {PACKAGES.get(missing[1], missing[1])}"


def describe(
    fault: BaseException, places: dict[str, Place], current: Place, line: int
) -> dict[str, Any]:
    """`places` has the cells by the names of their code. `current` is for a fault outside it."""
    frames = [
        (frame.filename, frame.lineno or 1, frame.line or "")
        for frame in traceback.extract_tb(fault.__traceback__)
    ]
    if isinstance(fault, SyntaxError):
        frames.append((fault.filename or "", fault.lineno or 1, (fault.text or "").strip()))
    own = [(places[file].describe(at), code) for file, at, code in frames if file in places]
    innermost, code = own[-1] if own else (current.describe(line), "")

    name, text = name_and_text(fault)
    text = JVM_TRACE.sub("", text).strip()[:LONGEST]
    return {
        "ename": name,
        "evalue": text,
        "traceback": [*(f"{place}: {source}" for place, source in own), f"{name}: {text}"],
        "message": f"{name}: {text}\nIn {innermost}" + (f": {code}" if code else ""),
        "hint": hint_for(text),
    }
