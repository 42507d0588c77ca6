"""`dbutils.fs` and `mssparkutils.fs`. Their parameters are named as the services name them."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from weir_notebooks.lake import Lake


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int

    def isDir(self) -> bool:
        return self.name.endswith("/")

    def isFile(self) -> bool:
        return not self.isDir()


class MountInfo(NamedTuple):
    mountPoint: str
    source: str
    encryptionType: str = ""


@dataclass
class SynapseFileInfo:
    path: str
    name: str
    size: int
    modifyTime: int
    isDir: bool
    isFile: bool


def mount_point_of(text: str) -> str:
    return "/" + text.removeprefix("dbfs:").strip("/")


class Files:
    """What the two services have in common."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake

    def _existing(self, address: str) -> Path:
        local = self._lake.locate(address)
        if not local.exists():
            # Notebooks look for Java's name in the message.
            raise FileNotFoundError(f"java.io.FileNotFoundException: {address} (here, {local})")
        return local

    def _entries(self, address: str) -> list[tuple[str, str, int, int, bool]]:
        """Each one's address, name, size, time of change in milliseconds, and if it is a folder."""
        address = self._lake.qualified(address)
        is_container = "://" in address and address.rstrip("/").count("/") == 2
        if is_container or address.removeprefix("dbfs:").rstrip("/") in self._lake.mounted():
            self.mkdirs(address)

        local = self._existing(address)
        found = []
        for name in self._lake.names_in(address) if local.is_dir() else [local.name]:
            own = f"{address.removesuffix('/')}/{name}" if local.is_dir() else address
            entry = local / name if (local / name).exists() else self._lake.locate(own)
            # weir's own writers keep their unfinished files under that prefix.
            if entry.exists() and not name.startswith(".weir-"):
                about, is_folder = entry.stat(), entry.is_dir()
                size = 0 if is_folder else about.st_size
                found.append((own, name, size, about.st_mtime_ns // 10**6, is_folder))
        return found

    def _target(self, source: Path, address: str) -> Path:
        target = self._lake.locate(address)
        if source.is_file() and (target.is_dir() or address.endswith("/")):
            target /= source.name
        if target == source or source in target.parents:
            raise OSError(f"Cannot put {source.name} inside itself, at {address}.")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def mkdirs(self, dir: str) -> bool:
        self._lake.locate(dir).mkdir(parents=True, exist_ok=True)
        return True

    def put(self, file: str, contents: str, overwrite: bool = False) -> bool:
        local = self._lake.locate(file)
        local.parent.mkdir(parents=True, exist_ok=True)
        with local.open("wb" if overwrite else "xb") as out:
            out.write(contents.encode())
        return True

    def head(self, file: str, maxBytes: int = 65536) -> str:
        with self._existing(file).open("rb") as source:
            return source.read(maxBytes).decode(errors="replace")

    def rm(self, dir: str, recurse: bool = False) -> bool:
        local = self._lake.locate(dir)
        if not local.exists():
            return False
        if not local.is_dir():
            local.unlink()
        elif recurse:
            shutil.rmtree(local)
        else:
            local.rmdir()
        return True

    def cp(self, source: str, dest: str, recurse: bool = False) -> bool:
        local = self._existing(source)
        if local.is_dir() and not recurse:
            raise IsADirectoryError(f"{source} is a folder, so set recurse to True.")

        target = self._target(local, dest)
        if local.is_dir():
            shutil.copytree(local, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(local, target)
        return True


class DatabricksFiles(Files):
    def ls(self, dir: str) -> list[FileInfo]:
        return [
            FileInfo(path + "/" * is_folder, name + "/" * is_folder, size, changed)
            for path, name, size, changed, is_folder in self._entries(dir)
        ]

    def mv(self, source: str, dest: str, recurse: bool = False) -> bool:
        return self.cp(source, dest, recurse) and self.rm(source, recurse)

    def mounts(self) -> list[MountInfo]:
        mounted = self._lake.mounted().items()
        own = [MountInfo(point, source) for point, source in mounted if point.startswith("/mnt")]
        return [*own, MountInfo("/", "DatabricksRoot")]

    def mount(self, source: str, mount_point: str, *login: Any, **named_login: Any) -> bool:
        # What weir.yaml mounts is SERVICE/PATH, and takes the place of the notebook's own.
        if "://" in self._lake.mounted().get(mount_point_of(mount_point), ""):
            raise OSError(f"Directory already mounted: {mount_point}")
        return self.updateMount(source, mount_point)

    def updateMount(self, source: str, mount_point: str, *login: Any, **named_login: Any) -> bool:
        self._lake.call("mount", mount_point_of(mount_point), source)
        return True

    def unmount(self, mount_point: str) -> bool:
        if mount_point_of(mount_point) not in self._lake.mounted():
            raise OSError(f"Directory not mounted: {mount_point}")
        self._lake.call("mount", mount_point_of(mount_point), None)
        return True

    def refreshMounts(self) -> bool:
        return True


class SynapseFiles(Files):
    """Its mounts are the job's own, and end with it."""

    def __init__(self, lake: Lake, job: str) -> None:
        super().__init__(lake)
        self._root = f"/synfs/{job}"

    def ls(self, dir: str) -> list[SynapseFileInfo]:
        return [SynapseFileInfo(*entry, isFile=not entry[-1]) for entry in self._entries(dir)]

    def exists(self, file: str) -> bool:
        return self._lake.locate(file).exists()

    def put(self, file: str, content: str, overwrite: bool = False) -> bool:
        return super().put(file, content, overwrite)

    def append(self, file: str, content: str, createFileIfNotExists: bool = False) -> bool:
        if createFileIfNotExists and not self.exists(file):
            return self.put(file, content)
        with self._existing(file).open("ab") as out:
            out.write(content.encode())
        return True

    def cp(self, src: str, dest: str, recurse: bool = False) -> bool:
        return super().cp(src, dest, recurse)

    def fastcp(self, src: str, dest: str, recurse: bool = True, extraConfigs: Any = None) -> bool:
        return self.cp(src, dest, recurse)

    def mv(self, src: str, dest: str, create_path: bool = False, overwrite: bool = False) -> bool:
        local = self._existing(src)
        target = self._target(local, dest)
        if local.is_dir() and target.is_dir():
            target /= local.name
        if target.exists() and not (overwrite and target.is_file()):
            raise FileExistsError(f"{dest} exists already.")
        shutil.move(local, target)
        return True

    def getMountPath(self, mountPoint: str, scope: str = "job") -> str:
        return self._root + mount_point_of(mountPoint)

    def mounts(self, extraConfigs: Any = None) -> list[MountInfo]:
        return [
            MountInfo(point.removeprefix(self._root), source)
            for point, source in self._lake.mounted().items()
            if point.startswith(self._root + "/")
        ]

    def mount(self, source: str, mountPoint: str, extraConfigs: Any = None) -> bool:
        self._lake.call("mount", self.getMountPath(mountPoint), source)
        return True

    def unmount(self, mountPoint: str, extraConfigs: Any = None) -> bool:
        self._lake.call("mount", self.getMountPath(mountPoint), None)
        return True
