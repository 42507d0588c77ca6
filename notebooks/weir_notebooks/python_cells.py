"""A cell of Python, with the lines of IPython's that notebooks put in one."""

import ast
import re
import subprocess
from types import CodeType

from pyspark.sql import DataFrame

from weir_notebooks.switchboard import WeirError

MAGIC_LINE = re.compile(r"(?m)^([ \t]*)(%%?[a-zA-Z]|![^=\s]|pip3? )(.*)$")
INSTALLS = re.compile(r"(?:[%!]|^)\s*(?:(?:\S*/)?(?:python3? -m )?pip3?|conda)\s+(.*)")
WITHOUT_EFFECT = {"autoreload", "capture", "config", "load_ext", "matplotlib", "restart_python"}
HOOK = "__weir_line__"


def run_shell(script: str) -> int:
    def passed_over(line: str) -> str:
        return ":" if note_install(line.strip()) else line

    command = ["bash", "-c", "\n".join(map(passed_over, script.splitlines()))]
    return subprocess.run(command, stdin=subprocess.DEVNULL).returncode


def note_install(line: str) -> bool:
    """If it would install packages, it says that it does not."""
    found = INSTALLS.match(line)
    if found and found[1].startswith(("install", "uninstall")):
        print(f"weir: passed over '{line}'. Add packages with: weir setup spark --pip NAME")
    return bool(found)


def run_line(line: str) -> None:
    name = line.lstrip("%").split()[0]
    if note_install(line) or name in WITHOUT_EFFECT or line.strip() == "%%time":
        return
    if not line.startswith("!"):
        raise WeirError(f"weir does not support the magic %{name} within a cell of Python.")
    run_shell(line[1:])


def as_call(match: re.Match[str]) -> str:
    line = match[2] + match[3]
    return match[1] + (line[6:] if line.startswith("%time ") else f"{HOOK}({line!r})")


def parse(text: str, name: str) -> ast.Module:
    """A line that only looks like a magic, as within a string, is left alone."""
    while True:
        try:
            return ast.parse(text, name)
        except SyntaxError as fault:
            lines = text.split("\n")
            at = (fault.lineno or 1) - 1
            if at >= len(lines) or not MAGIC_LINE.match(lines[at]):
                raise
            lines[at] = MAGIC_LINE.sub(as_call, lines[at])
            text = "\n".join(lines)


def compile_cell(text: str, name: str) -> tuple[CodeType, CodeType | None]:
    """Its statements, and apart from them the last if that has a value to show."""
    # IPython takes a cell that is indented as a whole.
    margin = re.match(r"\n*([ \t]*)", text)
    if margin and margin[1] and not text.lstrip().startswith("#"):
        text = re.sub(f"(?m)^{margin[1]}", "", text)

    module = parse(text, name)
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr):
        return compile(module, name, "exec"), None
    module.body.pop()
    return compile(module, name, "exec"), compile(ast.Expression(last.value), name, "eval")


def run_cell(text: str, name: str, variables: dict[str, object]) -> None:
    statements, shown = compile_cell(text, name)
    variables[HOOK] = run_line
    exec(statements, variables)
    value = eval(shown, variables) if shown else None
    # Many a cell ends in a statement of SQL, whose empty result is of no interest.
    if value is not None and not isinstance(value, DataFrame):
        print(repr(value))
