"""A notebook's process, from its briefing to its outcome."""

import contextlib
import os
import re
import signal
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

from weir_notebooks import proxy
from weir_notebooks.model import Briefing
from weir_notebooks.switchboard import Switchboard, WeirError


def end_with_weir() -> None:
    """Standard input is a pipe that only weir holds open."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def environment_for(briefing: Briefing, weir: Switchboard) -> dict[str, str]:
    """For this process, and for those that run its UDFs."""
    variables = {"TZ": "UTC", "MPLBACKEND": "agg", "PYTHONDONTWRITEBYTECODE": "1"}
    prefix = "spark.executorEnv."
    conf = briefing["conf"]
    given = {key.removeprefix(prefix): conf[key] for key in conf if key.startswith(prefix)}
    for name, value in (given | briefing["environment"]).items():
        secret = re.fullmatch(r"\{\{secrets/(.+?)/(.+)}}", str(value))
        # A secret that has no value here is a fault only if the notebook reads it.
        with contextlib.suppress(WeirError):
            if not name.startswith("PYSPARK_"):
                variables[name] = (
                    weir.ask("secret", scope=secret[1], key=secret[2]) if secret else str(value)
                )
    return variables | proxy.start(weir)


def module_folders(briefing: Briefing) -> list[str]:
    """The notebook's own folder and each above it, as far as the top of the repository."""
    own, top = Path(briefing["notebook"]["file"]).parent, Path(briefing["repository"])
    above = [folder for folder in own.parents if folder.is_relative_to(top)] or [top]
    return [str(folder) for folder in (own, *above)] if briefing["platform"] == "databricks" else []


def main(address: str) -> None:
    end_with_weir()
    weir = Switchboard(address)
    briefing: Briefing = weir.ask("begin")

    variables = environment_for(briefing, weir)
    os.environ.update(variables)
    time.tzset()
    warnings.simplefilter("ignore", FutureWarning)
    has_spark = bool(briefing["gateway"])
    sys.path += [briefing["gateway"]["delta"]] if has_spark else []

    # These import PySpark, and must do so before the repository's modules can hide any of its own.
    from weir_notebooks.interpreter import Interpreter
    from weir_notebooks.session import connect

    folders = module_folders(briefing)
    spark = connect(briefing, variables | {"PYTHONPATH": ":".join(folders)}) if has_spark else None
    interpreter = Interpreter(briefing, weir, spark)
    sys.path += folders
    sys.dont_write_bytecode = True
    if folders and os.path.isdir(folders[0]):
        os.chdir(folders[0])

    outcome: dict[str, Any] = interpreter.perform()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    weir.ask("end", **outcome)
    os._exit(0)
