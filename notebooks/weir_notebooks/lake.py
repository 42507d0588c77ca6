"""Where a notebook's addresses lead, for the Python that does not go through Spark."""

import builtins
import functools
import io
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fsspec
import pyarrow.fs
from py4j.protocol import Py4JJavaError

from weir_notebooks.model import Briefing

# The services show their stores to `open` under these.
LOCAL_VIEWS = {"/dbfs/": "dbfs:/", "/Volumes/": "dbfs:/Volumes/", "/synfs/": "synfs:/"}
DEFAULT_VIEW = "/lakehouse/default/"
WORKSPACE = "00000000-0000-0000-0000-000000000000"

SCHEMES = ("abfs", "abfss", "adl", "az", "dbfs", "gs", "s3", "s3a", "wasb", "wasbs")

TAKE_ONE_PATH = "access chdir chmod listdir lstat mkdir open remove rmdir scandir stat unlink utime"
TAKE_TWO_PATHS = "rename replace"


class Lake:
    """notebooks/java/weir/Lake.java decides, so that Spark and Python cannot disagree."""

    current: "Lake"

    def __init__(self, briefing: Briefing, spark: Any) -> None:
        self.java = spark and spark._jvm.weir.Lake(spark._jsc.hadoopConfiguration())
        self.file = Path(briefing["lake_file"])
        self.is_fabric = briefing["platform"] == "fabric"
        self.default = briefing["lakehouse"]
        self.top = f"abfss://_{self.default.encode().hex()}@weir-lakehouse"

    def published(self) -> dict[str, Any]:
        return dict(json.loads(self.file.read_text()))

    def lakehouses(self) -> dict[str, Any]:
        return dict(self.published()["lakehouses"])

    def qualified(self, address: str) -> str:
        """In Fabric, a relative path starts at the default lakehouse."""
        if ":" in address.partition("/")[0]:
            return re.sub("^az://", "abfss://", address)
        if self.is_fabric and (not address.startswith("/") or address.startswith(DEFAULT_VIEW)):
            return f"{self.top}/{address.removeprefix(DEFAULT_VIEW).removeprefix('./')}"
        return "dbfs:/" + address.lstrip("/")

    def names_in(self, address: str) -> list[str]:
        """With a lakehouse's shortcuts."""
        if not self.java:
            return sorted(os.listdir(self.locate(address)))
        return list(self.call("namesIn", self.qualified(address)))

    def with_local_paths(self, code: str) -> str:
        """Libraries such as DuckDB open files by themselves, and a shell has no view either."""
        if not self.is_fabric or DEFAULT_VIEW not in code or not self.default:
            return code
        return re.sub(f"(?<![\\w/]){DEFAULT_VIEW}[\\w/-]*", lambda m: self.local(m[0]), code)

    def call(self, method: str, *arguments: str | None) -> Any:
        try:
            return getattr(self.java, method)(*arguments)
        except Py4JJavaError as fault:
            raise OSError(fault.java_exception.getMessage()) from None

    def locate(self, address: str) -> Path:
        return Path(self.call("locate", self.qualified(address)))

    def mounted(self) -> dict[str, str]:
        return dict(json.loads(self.call("mounted")))

    def local(self, path: Any) -> Any:
        text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        if self.is_fabric and isinstance(text, str) and f"{text}/".startswith(DEFAULT_VIEW):
            inside = self.locate(f"{self.top}/{text[len(DEFAULT_VIEW) :]}")
            return f"{inside}{'/' * text.endswith('/')}"
        for view, scheme in LOCAL_VIEWS.items():
            if isinstance(text, str) and f"{text}/".startswith(view):
                return self.call("locate", scheme + text[len(view) :])
        return path

    def show_locally(self) -> None:
        """Makes /dbfs/… work in `open` and `os`, and abfss://… in pandas."""

        def translating(function: Callable[..., Any], count: int) -> Callable[..., Any]:
            @functools.wraps(function)
            def call(*arguments: Any, **named: Any) -> Any:
                return function(*map(self.local, arguments[:count]), *arguments[count:], **named)

            # A class that keeps a built-in as an attribute does not expect it to become a method.
            return functools.wraps(function)(functools.partial(call))

        builtins.open = io.open = translating(io.open, 1)
        for names, count in ((TAKE_ONE_PATH, 1), (TAKE_TWO_PATHS, 2)):
            for name in names.split():
                setattr(os, name, translating(getattr(os, name), count))

        self.divert_libraries()

    def divert_libraries(self) -> None:
        """pandas opens an address with fsspec, or with pyarrow, which has a client of its own."""
        real = pyarrow.fs.FileSystem

        class Diverted(type):
            def __instancecheck__(cls, value: Any) -> bool:
                return isinstance(value, real)

            def from_uri(cls, uri: Any) -> Any:
                if isinstance(uri, str) and uri.partition(":")[0] in SCHEMES:
                    return pyarrow.fs.LocalFileSystem(), str(self.locate(uri))
                return real.from_uri(uri)

        pyarrow.fs.FileSystem = Diverted("FileSystem", (), {})
        Lake.current = self
        for scheme in SCHEMES:
            fsspec.register_implementation(scheme, "weir_notebooks.lake_fsspec.Files", clobber=True)
