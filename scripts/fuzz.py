"""Fuzzes each named target, or all, starting from the tests' cases and the samples.

usage: fuzz.py WEIR_FUZZ [TARGET...]

FUZZ_SECONDS sets the time for each (600). What the fuzzer learns is kept beside the program.
"""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tds_seeds import tds

ROOT = Path(__file__).resolve().parents[1]


def cases(layer: str) -> Iterator[Any]:
    for file in (ROOT / "tests" / layer / "cases").glob("*.jsonl"):
        yield from (json.loads(line) for line in file.read_text().splitlines() if line)


def samples(pattern: str) -> Iterator[str]:
    return (file.read_text() for file in (ROOT / "samples").glob(pattern))


def expressions() -> Iterator[str]:
    return (case["expr"] for case in cases("expressions") if isinstance(case["expr"], str))


def tsql() -> Iterator[str]:
    return (f"{case.get('setup', '')}\nGO\n{case['sql']}" for case in cases("tsql"))


def flows() -> Iterator[str]:
    for case in cases("dataflow"):
        steps = case.get("steps") or f"rows derive(v = {case['expression']}) ~> result"
        yield f"source(output(s as string, n as integer)) ~> rows\n{steps}\nresult sink() ~> out"
    for text in samples("*/dataflow/*.json"):
        flow = json.loads(text)["properties"]["typeProperties"]
        yield flow.get("script") or "\n".join(flow["scriptLines"])


def definitions() -> Iterator[str]:
    yield from samples("*/weir.yaml")
    for text in samples("*/*/*.json"):
        yield json.dumps(json.loads(text), separators=(",", ":"))
    wait = {"name": "[concat('a', parameters('p'))]", "type": "Wait", "typeProperties": {}}
    resource = {
        "name": "[concat(parameters('factoryName'), '/p')]",
        "type": "Microsoft.DataFactory/factories/pipelines",
        "properties": {"activities": [wait]},
    }
    yield json.dumps({"parameters": {"p": {"defaultValue": "x"}}, "resources": [resource]})


def dates() -> Iterator[str]:
    yield "yyyy-MM-ddTHH:mm:ss.fffffffK\n2024-02-29T23:59:58.1234567+05:30"
    yield "dddd, d MMMM yy 'at' h:mm tt zzz\nThursday, 4 July 24 at 9:05 PM -08:00"
    yield "R\n7/4/2024 9:05:03 AM"
    yield "#,##0.00;(0%);E+0\n-1234.5678"
    yield "N2\n1.02:03:04.5"


def delta() -> Iterator[str]:
    nested = {"type": "map", "keyType": "string", "valueType": "decimal(10,2)"}
    fields = [{"name": "p", "type": "date"}, {"name": "v", "type": nested, "metadata": {}}]
    schema = json.dumps({"type": "struct", "fields": fields})
    table = {"id": "t", "schemaString": schema, "partitionColumns": ["p"], "configuration": {}}
    file = {"path": "p=1/a%20b.parquet", "partitionValues": {"p": "1"}, "size": 1, "stats": "{}"}
    for protocol in (
        {"minReaderVersion": 1, "minWriterVersion": 2},
        {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["timestampNtz"]},
    ):
        commits: list[list[Any]] = [
            [{"protocol": protocol}, {"metaData": table}, {"add": file}],
            [{"remove": file}, {"txn": {"appId": "a", "version": 1}}, {"commitInfo": {}}],
        ]
        yield "\n\n".join("\n".join(map(json.dumps, commit)) for commit in commits)


def delimited() -> Iterator[str]:
    yield '\0\0a,b\r\n"x\\"y",\n\n"two\nlines",NULL\n'
    yield "\0\x26'a'||b\r\n\\N||'c''d'~~"


SEEDS: dict[str, Callable[[], Iterator[str | bytes]]] = {
    seeds.__name__: seeds
    for seeds in (expressions, tsql, tds, flows, definitions, dates, delta, delimited)
}


def fuzz(program: Path, target: str) -> bool:
    corpus = program.parents[1] / "corpus" / target
    findings = ROOT / "tests" / "fuzz" / "findings" / target
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[target]():
        content = seed if isinstance(seed, bytes) else seed.encode(errors="replace")
        (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)
    log = corpus.with_suffix(".log")
    options = [
        f"-max_total_time={os.environ.get('FUZZ_SECONDS', '600')}",
        f"-artifact_prefix={findings}/",
        "-max_len=4096",
        "-timeout=60",
        "-report_slow_units=60",
        "-rss_limit_mb=4096",
    ]
    with log.open("w") as output:
        status = subprocess.call(
            [program, corpus, *options],
            env=os.environ | {"WEIR_FUZZ_TARGET": target},
            stderr=output,
        )
    print(f"{target}: {log.read_text(errors='replace').splitlines()[-1][:200]}", flush=True)
    if status != 0:
        print(f"  failed: the input is in {findings}, and the report in {log}", flush=True)
    return status == 0


def main() -> int:
    targets = sys.argv[2:] or list(SEEDS)
    if unknown := set(targets) - set(SEEDS):
        print(f"No target is named {min(unknown)}. There are: {', '.join(SEEDS)}", file=sys.stderr)
        return 2
    results = [fuzz(Path(sys.argv[1]).resolve(), target) for target in targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
