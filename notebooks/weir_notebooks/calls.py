"""`notebook.exit`, `run` and `runMultiple`: how notebooks end, and start one another."""

import re
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from time import sleep
from typing import Any, NoReturn

from weir_notebooks.switchboard import Switchboard

Results = dict[str, dict[str, Any]]

# Synapse's limit is on each cell. A whole notebook has none there.
NO_LIMIT = 0


class NotebookExit(Exception):
    """As in the services, an `except Exception` around the call catches it."""

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self.value = value


class NotebookFailed(Exception):
    """One that another notebook ran."""


class RunMultipleFailedException(Exception):
    def __init__(self, result: Results) -> None:
        faults = [f"{name}: {own['exception']}" for name, own in result.items() if own["exception"]]
        super().__init__("; ".join(faults))
        self.result = result


class Calls:
    def __init__(self, weir: Switchboard, own_file: str) -> None:
        self._weir = weir
        self._file = own_file

    def exit(self, value: Any) -> NoReturn:
        raise NotebookExit(str(value))

    def _run(self, path: str, seconds: int, parameters: dict[str, Any]) -> str | None:
        outcome = self._weir.ask(
            "run", path=path, caller=self._file, seconds=int(seconds), parameters=parameters
        )
        if outcome["error"]:
            raise NotebookFailed(outcome["error"]["message"])
        value: str | None = outcome["exit_value"]
        return value


class DatabricksCalls(Calls):
    def run(
        self, path: str, timeout_seconds: int, arguments: dict[str, Any] | None = None
    ) -> str | None:
        widgets = {name: str(value) for name, value in (arguments or {}).items()}
        return self._run(path, timeout_seconds, widgets)


class SynapseCalls(Calls):
    def run(
        self, path: str, timeout_seconds: int = NO_LIMIT, arguments: dict[str, Any] | None = None
    ) -> str:
        return self._run(path, timeout_seconds, arguments or {}) or ""

    def runMultiple(self, dag: list[str] | dict[str, Any], config: Any = None) -> Results:
        if isinstance(dag, list):
            dag = {"activities": [{"name": str(n), "path": path} for n, path in enumerate(dag)]}
        steps = {step["name"]: step for step in dag["activities"]}
        needs = {name: step.get("dependencies") or [] for name, step in steps.items()}
        unknown = {need for own in needs.values() for need in own} - set(steps)
        if unknown or len(steps) < len(dag["activities"]):
            raise ValueError(f"An activity's name is used twice, or is unknown: {sorted(unknown)}")

        results: Results = {}

        def perform(name: str) -> None:
            failed = [need for need in needs[name] if results[need]["exception"]]
            try:
                if failed:
                    raise NotebookFailed(f"It was not run, since {failed[0]} failed.")
                results[name] = {"exitVal": self._attempt(steps[name], results), "exception": None}
            except Exception as fault:
                results[name] = {"exitVal": "", "exception": fault}

        in_order(needs, perform, dag.get("concurrency") or 50)
        ordered = {name: results[name] for name in steps}
        if any(own["exception"] for own in ordered.values()):
            raise RunMultipleFailedException(ordered)
        return ordered

    def _attempt(self, step: dict[str, Any], results: Results) -> str:
        def filled(value: Any) -> Any:
            if not isinstance(value, str):
                return value
            earlier = r"@activity\('(.+?)'\)\.exitValue\(\)"
            return re.sub(earlier, lambda match: results[match[1]]["exitVal"], value)

        arguments = {name: filled(value) for name, value in (step.get("args") or {}).items()}
        for _ in range(step.get("retry") or 0):
            try:
                return self.run(step["path"], NO_LIMIT, arguments)
            except NotebookFailed:
                sleep(step.get("retryIntervalInSeconds") or 0)
        return self.run(step["path"], NO_LIMIT, arguments)


def in_order(needs: dict[str, list[str]], perform: Callable[[str], None], at_once: int) -> None:
    """Each as soon as those that it needs have ended."""
    order = TopologicalSorter(needs)
    order.prepare()
    with ThreadPoolExecutor(at_once) as pool:
        running: dict[Future[None], str] = {}
        while order.is_active():
            running |= {pool.submit(perform, name): name for name in order.get_ready()}
            for ended in wait(running, return_when=FIRST_COMPLETED).done:
                order.done(running.pop(ended))
