"""The lake, as the file system that pandas opens an address with."""

from typing import Any

from fsspec.implementations.local import LocalFileSystem

from weir_notebooks.lake import Lake


class Files(LocalFileSystem):  # type: ignore[misc]
    def __init__(self, **credentials: Any) -> None:
        super().__init__(auto_mkdir=True)

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        if isinstance(path, str) and not path.startswith("/"):
            return str(Lake.current.locate(path))
        return super()._strip_protocol(path)
