"""Follows a page of the manual: saves its files, runs its commands, and compares what they print.

A block marked `file=NAME` is saved. In a `console` block, a line that starts with `$ ` is run, and
one that starts with `(weir) ` is typed at that command's prompt. A block marked `needs=…` cannot
run here, for want of what it names.
"""

import os
import re
import subprocess
from pathlib import Path

from harness import HANG_SECONDS, WEIR, Factory

BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?( needs=\S+)?\n(.*?)^```$", re.M | re.S)
TYPED = re.compile(r"^\(weir\) (.*\n)", re.M)
FAILURE = re.compile(r"error|fail|broken|differen", re.I)
# What differs from one run to the next.
UNSTEADY = {
    "RUN": re.compile(r"\b[0-9a-f]{8}((-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?=  ))"),
    "NOW": re.compile(r"\b\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ"),
    "TIME": re.compile(r"\b[\d.]+ m?s\b"),
    "  ": re.compile(r"(?<=\S) {2,}"),
    "--": re.compile(r"-{3,}"),
}


class Shell:
    """Runs one command at a time with weir on the PATH, and stays in the folder that it ends in."""

    def __init__(self, folder, scratch):
        self.folder = folder
        self.note = scratch / "folder"
        programs = scratch / "bin"
        programs.mkdir()
        (programs / "weir").symlink_to(Path(WEIR).resolve())
        self.env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "LC_ALL": "C"}

    def run(self, command, typed="", may_fail=False):
        done = subprocess.run(
            ["bash", "-c", f"trap 'pwd > \"$0\"' EXIT\n{command}", self.note],
            cwd=self.folder,
            env=self.env,
            input=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        assert done.returncode == 0 or may_fail, f"{command}\n{done.stdout}"
        self.folder = Path(self.note.read_text().rstrip("\n"))
        return done.stdout

    def follow(self, page):
        """Gives how many commands it ran."""
        count = 0
        for language, file, needs, body in BLOCK.findall(page.read_text(encoding="utf-8")):
            if file:
                Factory(self.folder).write(file, body)
            elif language == "console" and not needs:
                for entry in re.split(r"^\$ ", body, flags=re.M)[1:]:
                    self.check(entry)
                    count += 1
        return count

    def check(self, entry):
        command, _, shown = entry.partition("\n")
        typed = "".join(TYPED.findall(shown))
        printed = self.run(command, typed, may_fail=bool(FAILURE.search(shown)))
        assert matches(TYPED.sub("", shown), TYPED.sub("", printed)), f"$ {command}\n{printed}"


def steady(text):
    for name, pattern in UNSTEADY.items():
        text = pattern.sub(name, text)
    return text


def matches(shown, printed):
    """A line with only an ellipsis stands for any lines."""
    lines = steady(shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "…\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, steady(printed))
