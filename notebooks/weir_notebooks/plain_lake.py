"""The lake of a Fabric notebook that has no Spark. It reaches only lakehouses."""

import re
from pathlib import Path

from weir_notebooks.lake import Lake


class PlainLake(Lake):
    """It follows notebooks/java/weir/Lakehouses.java."""

    def call(self, method: str, *arguments: str | None) -> str:
        if method == "mounted":
            return "{}"
        if method != "locate":
            raise OSError("weir does not support mounts in a notebook that has no Spark.")

        address = str(arguments[0])
        if address.startswith(("file:", "dbfs:/")):
            return "/" + address.partition(":")[2].lstrip("/")
        if own := re.fullmatch(r"abfss://_(\w*)@weir-lakehouse/?(.*)", address):
            return str(self._inside(bytes.fromhex(own[1]).decode(), own[2]))
        if named := re.fullmatch(r"abfss?://[^/]+@[\w-]*onelake\.[^/]+/([^/]+)/?(.*)", address):
            return str(self._inside(re.sub(r"(?i)\.Lakehouse$", "", named[1]), named[2]))
        raise OSError(f"A notebook that has no Spark reaches only lakehouses, and not {address}.")

    def _inside(self, name: str, path: str) -> Path:
        place = self.lakehouses().get(name.lower())
        if not place and not re.fullmatch(r"[\w-]+", name):
            raise OSError(f"The notebook has no lakehouse '{name}' for '{path}' to be in.")
        place = place or {"folder": f"{self.published()['storage']}/{name}"}

        for start, target in place.get("shortcuts", {}).items():
            if f"{path}/".startswith(f"{start}/"):
                place, path = target, path.removeprefix(start).lstrip("/")
                break
        if "folder" not in place:
            raise OSError(place["refusal"])
        if ".." in Path(path).parts:
            raise OSError(f"The path '{path}' leads outside its store.")
        return Path(place["folder"], path.lstrip("/"))
