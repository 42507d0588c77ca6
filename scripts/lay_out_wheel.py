"""Lays a self-contained tree out as an unpacked wheel, for `wheel pack`.

usage: lay_out_wheel.py TREE VERSION FOLDER

The wheel has no Python in it. An installer puts its "scripts" in the environment's bin/ and its
"data" at the environment's root, which gives the tree back: bin/weir finds lib/weir beside it.
"""

import os
import shutil
import sys
from pathlib import Path

# The oldest C library that the program runs with is 2.34.
TAG = "py3-none-manylinux_2_34_x86_64"


def main() -> None:
    tree, version, folder = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])

    data = folder / f"weir-{version}.data"
    for source, target in [("bin", "scripts"), ("lib", "data/lib"), ("share", "data/share")]:
        shutil.copytree(tree / source, data / target, copy_function=os.link)

    info = folder / f"weir-{version}.dist-info"
    info.mkdir()
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: weir\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    )
    (info / "METADATA").write_text(
        "Metadata-Version: 2.1\n"
        "Name: weir\n"
        f"Version: {version}\n"
        "Summary: Runs Azure Data Factory pipelines on your own machine\n"
        "License: Apache-2.0, and for its libraries see share/weir/licences\n"
    )


if __name__ == "__main__":
    main()
