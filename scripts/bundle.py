"""Makes an installed tree self-contained: adds the toolchain's libraries, with their licences.

usage: bundle.py ENVIRONMENT PROGRAM TREE PACKAGING_ENVIRONMENT
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

# No dependency of the program names these.
LOADED_ON_DEMAND = ("libduckdb.so", "libtdsodbc.so")
MODULE = "lib/weir/libweir-data.so"

# conda writes its environment's path into libraries, as the place of their settings, plug-ins and
# certificates. On another machine that folder is missing, or is somebody else's. The first entry
# that fits replaces it.
NEW_PLACES = {
    "/ssl/cacert.pem": "/etc/ssl/certs/ca-certificates.crt",
    "/ssl/cert.pem": "/etc/ssl/certs/ca-certificates.crt",
    "/share/terminfo": "/lib/terminfo:/usr/share/terminfo",
    "/etc": "/etc",
    # Not the system's, whose plug-ins and openssl.cnf are for its own builds of these libraries.
    "": "/opt/weir",
}


def needed_libraries(file: Path, environment: Path) -> set[Path]:
    """All that the loader finds for this file in the environment, which has no C library."""
    listing = subprocess.check_output(["ldd", file], env={"PATH": os.environ["PATH"]}, text=True)
    if missing := re.findall(r"(\S+) => not found", listing):
        sys.exit(f"bundle: {file} needs {', '.join(missing)}, which the environment lacks")
    found = (Path(os.path.normpath(path)) for path in re.findall(r"=> (.+) \(0x", listing))
    return {path for path in found if path.resolve().is_relative_to(environment.resolve())}


def relocated(library: bytes, environment: Path) -> bytes:
    """Edits C strings in place, padding each to its old length, as conda does."""
    prefix = bytes(environment)

    def edit(match: re.Match[bytes]) -> bytes:
        text = match[0]
        for old, new in NEW_PLACES.items():
            text = text.replace(prefix + old.encode(), new.encode())
        if len(text) > len(match[0]):
            sys.exit(f"bundle: no room to replace {match[0]!r}; use a longer XDG_CACHE_HOME")
        return text.ljust(len(match[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"[^\0]*", edit, library)


def owning_packages(libraries: set[Path], environment: Path) -> list[dict[str, Any]]:
    files = {str(library.resolve().relative_to(environment.resolve())) for library in libraries}
    records = sorted(environment.glob("conda-meta/*.json"))
    packages = (json.loads(record.read_bytes()) for record in records)
    return [package for package in packages if files.intersection(package["files"])]


def write_licences(packages: list[dict[str, Any]], folder: Path) -> None:
    folder.mkdir()
    lines = ["The libraries in lib/weir are from these conda-forge packages.", ""]
    for package in packages:
        name = package["name"]
        lines.append(f"{name} {package['version']} {package['build']}: {package['license']}")
        texts = Path(package["link"]["source"], "info", "licenses")
        if texts.is_dir():
            shutil.copytree(texts, folder / name)
        else:
            lines[-1] += " (the package cache had no text)"
    (folder / "README.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def add_crate_licences(folder: Path) -> None:
    manifest = Path(__file__).resolve().parents[1] / "bridge" / "Cargo.toml"
    command = ["cargo", "metadata", "--quiet", "--format-version=1", f"--manifest-path={manifest}"]
    listing = subprocess.check_output([*command, "--filter-platform=x86_64-unknown-linux-gnu"])
    lines = ["", "The program itself is built with these Rust crates.", ""]
    for crate in json.loads(listing)["packages"]:
        if crate["source"] is None:
            continue
        lines.append(f"{crate['name']} {crate['version']}: {crate['license']}")
        target = folder / "crates" / crate["name"]
        for text in Path(crate["manifest_path"]).parent.iterdir():
            if text.is_file() and re.match("LICEN[CS]E|COPYING|NOTICE", text.name, re.IGNORECASE):
                target.mkdir(parents=True, exist_ok=True)
                shutil.copy(text, target)
    with (folder / "README.txt").open("a", encoding="utf-8") as index:
        index.write("\n".join(lines) + "\n")


def main() -> None:
    environment, program, tree, packaging = map(Path, sys.argv[1:])
    libraries = {environment / "lib" / name for name in LOADED_ON_DEMAND}
    stubs = (program.parents[1] / "late_stubs.s").read_text()
    libraries |= {environment / "lib" / name for name in re.findall(r'"(lib\S+\.so\.\d+)"', stubs)}
    for file in [program, program.parents[1] / MODULE, *libraries]:
        libraries |= needed_libraries(file, environment)

    folder = tree / "lib" / "weir"
    folder.mkdir(parents=True, exist_ok=True)
    for library in libraries:
        content = relocated(library.read_bytes(), environment)
        if library.name.startswith("libtinfo"):
            # conda files terminals as 78/xterm, and systems as x/xterm. Without its terminal's
            # entry, a prompt starts with a complaint.
            content = content.replace(b"%s/./%02x/%s\0", b"%s/./%c/%s\0\0\0")
        (folder / library.name).write_bytes(content)
    installer = packaging / "bin" / "micromamba"  # It is linked statically.
    shutil.copy(installer, folder)

    licences = tree / "share" / "weir" / "licences"
    packages = owning_packages(libraries, environment) + owning_packages({installer}, packaging)
    write_licences(packages, licences)
    add_crate_licences(licences)


if __name__ == "__main__":
    main()
