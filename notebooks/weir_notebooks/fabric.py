"""What `notebookutils` has only in Fabric: lakehouses and variable libraries."""

from types import SimpleNamespace
from typing import Any

from weir_notebooks.lake import WORKSPACE, Lake
from weir_notebooks.switchboard import Switchboard, WeirError


class Record(dict[str, Any]):
    """Notebooks read its members in both ways."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Lakehouses:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake

    def get(self, name: str = "", workspaceId: str = "") -> Record:
        wanted = name or self._lake.default
        known = self._lake.lakehouses().get(wanted.lower())
        if not known:
            raise WeirError(f"The repository holds no lakehouse named '{wanted}'.")
        address = f"abfss://{WORKSPACE}@onelake.dfs.fabric.microsoft.com/{known['id']}"
        return Record(
            id=known["id"],
            displayName=known["displayName"],
            type="Lakehouse",
            workspaceId=WORKSPACE,
            properties=Record(abfsPath=address),
        )

    getWithProperties = get

    def list(self, workspaceId: str = "", maxResults: int = 1000) -> list[Record]:
        names = {known["name"] for known in self._lake.lakehouses().values()}
        return [self.get(name) for name in sorted(names)]


class Library(SimpleNamespace):
    def getVariable(self, name: str) -> Any:
        return getattr(self, name)

    __getitem__ = getVariable


class Libraries:
    def __init__(self, weir: Switchboard) -> None:
        self._weir = weir

    def getLibrary(self, variableLibraryName: str) -> Library:
        return Library(**self._weir.ask("library", name=variableLibraryName))

    def get(self, variableReference: str) -> Any:
        """As in $(/**/library/variable)."""
        library, variable = variableReference.removesuffix(")").split("/")[-2:]
        return self.getLibrary(library).getVariable(variable)


def identity(lake: Lake) -> dict[str, str]:
    """Of the default lakehouse."""
    known = lake.lakehouses().get(lake.default.lower(), {})
    return {"id": known.get("id", lake.default), "name": known.get("displayName", lake.default)}


def context(lake: Lake) -> dict[str, Any]:
    default = identity(lake)
    return {
        "currentWorkspaceId": WORKSPACE,
        "defaultLakehouseId": default["id"] or None,
        "defaultLakehouseName": default["name"] or None,
        "defaultLakehouseWorkspaceId": WORKSPACE,
        "productType": "Fabric",
    }


def spark_settings(lake: Lake) -> dict[str, str]:
    default = identity(lake)
    return {
        "trident.workspace.id": WORKSPACE,
        "trident.artifact.workspace.id": WORKSPACE,
        "trident.lakehouse.id": default["id"],
        "trident.lakehouse.name": default["name"],
    }
