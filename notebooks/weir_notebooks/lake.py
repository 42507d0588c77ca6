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

# The services show their stores to `open` under these.
LOCAL_VIEWS = {"/dbfs/": "dbfs:/", "/Volumes/": "dbfs:/Volumes/", "/synfs/": "synfs:/"}

SCHEMES = ("abfs", "abfss", "adl", "az", "dbfs", "gs", "s3", "s3a", "wasb", "wasbs")

TAKE_ONE_PATH = "access chdir chmod listdir lstat mkdir open remove rmdir scandir stat unlink utime"
TAKE_TWO_PATHS = "rename replace"


class Lake:
    """notebooks/java/weir/Lake.java decides, so that Spark and Python cannot disagree."""

    current: "Lake"

    def __init__(self, spark: Any) -> None:
        self.java = spark._jvm.weir.Lake(spark._jsc.hadoopConfiguration())

    def call(self, method: str, *arguments: str | None) -> Any:
        try:
            return getattr(self.java, method)(*arguments)
        except Py4JJavaError as fault:
            raise OSError(fault.java_exception.getMessage()) from None

    def locate(self, address: str) -> Path:
        return Path(self.call("locate", re.sub("^az://", "abfss://", address)))

    def mounted(self) -> dict[str, str]:
        return dict(json.loads(self.call("mounted")))

    def local(self, path: Any) -> Any:
        text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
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
