"""`dbutils` and `mssparkutils`, the objects that the services give a notebook."""

import contextlib
import json
import sys
import uuid
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from weir_notebooks import calls, fabric, files
from weir_notebooks.lake import Lake
from weir_notebooks.model import Briefing
from weir_notebooks.switchboard import Switchboard, WeirError

MISSING: Any = object()


class Unsupported(AttributeError):
    """It exists only in the service."""


class Group(ModuleType):
    """Named members. Any other is refused by its name."""

    def __init__(self, name: str, source: object = None, **members: Any) -> None:
        super().__init__(name)
        own = {key: getattr(source, key) for key in dir(source) if not key.startswith("_")}
        self.__dict__.update(own | members)

    def __getattr__(self, name: str) -> Any:
        raise Unsupported(f"weir does not support {self.__name__}.{name}.")

    def help(self, member: str = "") -> None:
        print(f"{self.__name__} has:", *sorted(key for key in vars(self) if key[0] != "_"))


class JavaPackage:
    """One of the JVM's packages, with a member that only the service's JVM has."""

    def __init__(self, real: Any, path: list[str], member: Any) -> None:
        self._real = real
        inner = JavaPackage(getattr(real, path[0]), path[1:], member) if path[1:] else member
        setattr(self, path[0], inner)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class SecretScope(NamedTuple):
    name: str


class SecretMetadata(NamedTuple):
    key: str


class Widgets:
    def __init__(self, given: dict[str, Any]) -> None:
        self._given = {name: str(value) for name, value in given.items()}
        self._defaults: dict[str, str] = {}

    def text(self, name: str, defaultValue: str = "", *look: Any, **named_look: Any) -> None:
        self._defaults.setdefault(name, defaultValue)

    dropdown = combobox = multiselect = text

    def get(self, name: str) -> str:
        if name not in self.getAll():
            raise WeirError(
                f"InputWidgetNotDefined: No input widget named {name} is defined. "
                "Pass it in the activity's baseParameters."
            )
        return self.getAll()[name]

    def getArgument(self, name: str, defaultValue: Any = MISSING) -> Any:
        return self.get(name) if defaultValue is MISSING else self.getAll().get(name, defaultValue)

    def getAll(self) -> dict[str, str]:
        return self._defaults | self._given

    def remove(self, name: str) -> None:
        """What the activity passed stays, as in a job."""
        self._defaults.pop(name, None)

    def removeAll(self) -> None:
        self._defaults.clear()

    @contextlib.contextmanager
    def _overruled(self, values: dict[str, str]) -> Iterator[None]:
        """By those that %run passes, where $name is the value of another widget."""
        before = self._given
        self._given = before | {
            name: self.getAll().get(value[1:], value) if value.startswith("$") else value
            for name, value in values.items()
        }
        try:
            yield
        finally:
            self._given = before


class Some:
    """Scala's Option, as Databricks' context gives its values."""

    def __init__(self, value: str) -> None:
        self.value = value

    def get(self) -> str:
        return self.value

    def getOrElse(self, otherwise: Any) -> str:
        return self.value


def entry_point(briefing: Briefing, widgets: Widgets) -> Group:
    """Of all that lies behind it, notebooks mostly want their own path."""
    tags = {"notebook_path": briefing["path"]}
    context = Group(
        "getContext()",
        notebookPath=lambda: Some(briefing["path"]),
        toJson=lambda: json.dumps({"tags": {}, "extraContext": tags, "currentRunId": None}),
    )
    notebook = Group("notebook()", getContext=lambda: context)
    return Group(
        "dbutils.notebook.entry_point",
        getDbutils=lambda: Group("getDbutils()", notebook=lambda: notebook),
        getCurrentBindings=widgets.getAll,
    )


def databricks(briefing: Briefing, weir: Switchboard, lake: Lake, widgets: Widgets) -> Group:
    def secret(scope: str, key: str) -> str:
        return str(weir.ask("secret", scope=scope, key=key))

    def secrets_of(scope: str) -> list[SecretMetadata]:
        names = (name.rpartition("/") for name in weir.ask("secrets"))
        return [SecretMetadata(key) for own, _, key in names if own in ("", scope)]

    def scopes() -> list[SecretScope]:
        found = {name.rpartition("/")[0] for name in weir.ask("secrets")}
        return [SecretScope(name) for name in sorted(found - {""})]

    own_calls = calls.DatabricksCalls(weir, briefing["notebook"]["file"])
    inner = entry_point(briefing, widgets)
    dbutils = Group(
        "dbutils",
        widgets=Group("dbutils.widgets", widgets),
        fs=Group("dbutils.fs", files.DatabricksFiles(lake)),
        notebook=Group("dbutils.notebook", own_calls, entry_point=inner),
        secrets=Group(
            "dbutils.secrets",
            get=secret,
            getBytes=lambda scope, key: secret(scope, key).encode(),
            list=secrets_of,
            listScopes=scopes,
        ),
        # Nothing was installed, so there is nothing to start again for.
        library=Group("dbutils.library", restartPython=lambda: None),
        entry_point=inner,
    )
    sys.modules["pyspark.dbutils"] = Group("pyspark.dbutils", DBUtils=lambda spark=None: dbutils)
    return dbutils


def synapse(briefing: Briefing, weir: Switchboard, lake: Lake) -> Group:
    def secret(akvName: str, secret: str, linkedService: str = "") -> str:
        return str(weir.ask("secret", scope=akvName, key=secret))

    def connection_string(linkedService: str) -> str:
        return f"url={weir.ask('account', service=linkedService).removesuffix('/')}/;"

    about, job = briefing["about"], str(uuid.uuid4().int % 10**9)
    name = about.get("notebook") or briefing["path"].rpartition("/")[2]
    context = {
        "notebookname": name,
        "currentNotebookName": name,
        "workspace": about["workspace"],
        "currentWorkspaceName": about["workspace"],
        "activityrun": about["activityRunId"],
        "pipelinejobid": about["runId"],
        "ispipeline": True,
        "isForPipeline": True,
    }
    parts = {
        "fs": Group("mssparkutils.fs", files.SynapseFiles(lake, job)),
        "notebook": Group("mssparkutils.notebook", calls.SynapseCalls(weir, "")),
        "credentials": Group(
            "mssparkutils.credentials",
            getSecret=secret,
            getFullConnectionString=connection_string,
            getSecretWithLS=lambda linkedService, secret: weir.ask(
                "secret", scope=linkedService, key=secret
            ),
        ),
        "env": Group(
            "mssparkutils.env",
            getJobId=lambda: job,
            getWorkspaceName=lambda: about["workspace"],
        ),
        "runtime": Group("mssparkutils.runtime", context=context),
        "session": Group("mssparkutils.session", stop=lambda: None),
    }
    if lake.is_fabric:
        context |= fabric.context(lake)
        parts["lakehouse"] = Group("notebookutils.lakehouse", fabric.Lakehouses(lake))
        parts["variableLibrary"] = Group("notebookutils.variableLibrary", fabric.Libraries(weir))
    utilities = Group("mssparkutils", **parts)

    # They are imported in all of these ways.
    sys.modules["notebookutils"] = Group("notebookutils", mssparkutils=utilities, **parts)
    for module in ("mssparkutils", "notebookutils.mssparkutils"):
        sys.modules[module] = utilities
        sys.modules[f"{module}.handlers.notebookHandler"] = calls
        sys.modules.update({f"{module}.{part}": own for part, own in parts.items()})
    sys.modules["notebookutils.common.exceptions"] = calls
    return utilities
