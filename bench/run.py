"""Measures weir beside a baseline in one run, and prints the ratios."""

import argparse
import tempfile
from pathlib import Path

import copies
import flows
import growth
import monitor
import postgres
import rehearsal
import scheduling
import validate
from harness import Bench

import daemon
import spark
import tsql

SUBJECTS = {
    "scheduling": scheduling.measure,
    "copies": copies.measure,
    "growth": growth.measure,
    "postgres": postgres.measure,
    "flows": flows.measure,
    "spark": spark.measure,
    "tsql": tsql.measure,
    "daemon": daemon.measure,
    "monitor": monitor.measure,
    "validate": validate.measure,
    "try": rehearsal.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", metavar="WEIR", type=Path, help="the program to measure")
    parser.add_argument(
        "names", metavar="NAME", nargs="*", help=f"any of {', '.join(SUBJECTS)}; default: all"
    )
    parser.add_argument("--rows", type=int, default=2_000_000, help="default: %(default)s")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.names if name not in SUBJECTS]:
        parser.error(f"there is no subject '{unknown[0]}'; choose from {', '.join(SUBJECTS)}")
    for name in arguments.names or SUBJECTS:
        with tempfile.TemporaryDirectory() as folder:
            SUBJECTS[name](Bench(str(arguments.weir.resolve()), Path(folder)), arguments.rows)


if __name__ == "__main__":
    main()
