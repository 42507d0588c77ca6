"""The database that the clients work on, and a way to run a client's own program of checks."""

import contextlib
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from adf import define_stores
from harness import HANG_SECONDS
from tds_server import PASSWORD, run_tds_server

HERE = Path(__file__).parent

# Each type with its edge values, as text that CAST takes. Bytes are in hexadecimal.
WORDS = "Zoë 世界 🌊"
SAMPLES = {
    "bit": ["0", "1"],
    "tinyint": ["0", "255"],
    "smallint": ["-32768", "32767"],
    "int": ["-2147483648", "2147483647", "0"],
    "bigint": ["-9223372036854775808", "9223372036854775807", "9007199254740993"],
    "decimal(9,2)": ["-9999999.99", "9999999.99", "0.01", "0.00"],
    "numeric(19,0)": ["-9999999999999999999", "4294967296"],
    "decimal(28,14)": ["99999999999999.99999999999999", "-0.00000000000001"],
    "decimal(38,10)": [f"-{'9' * 28}.{'9' * 10}", f"{'9' * 28}.{'9' * 10}", "0.0000000001"],
    "smallmoney": ["-214748.3648", "214748.3647"],
    "money": ["-922337203685477.5808", "922337203685477.5807", "0.0001"],
    "real": ["-1.7014118346046923e38", "1.5", "0"],
    "float": ["-1.7976931348623157e308", "0.30000000000000004", "1e-300"],
    "char(4)": ["ab  ", "abcd"],
    "varchar(20)": ["", "it's ", "café"],
    "varchar(max)": ["", "x" * 8000, "é" * 20_001],
    "text": ["café", "x" * 9000],
    "nchar(4)": ["世界  ", "abcd"],
    "nvarchar(20)": ["", WORDS, "NULL"],
    "nvarchar(4000)": ["世" * 4000],
    "nvarchar(max)": ["", WORDS, "a" + "🌊" * 20_000],
    "ntext": [WORDS, "世" * 5000],
    "binary(4)": ["00ff0000", "01020304"],
    "varbinary(20)": ["00", "00ff00"],
    "varbinary(max)": ["", "00", bytes(range(256)).hex() * 100],
    "image": ["00ff", "ab" * 9000],
    "uniqueidentifier": ["6F9619FF-8B86-D011-B42D-00C04FC964FF"],
    "date": ["0001-01-01", "9999-12-31", "2024-02-29"],
    "time(0)": ["00:00:00", "23:59:59"],
    "time(3)": ["23:59:59.999"],
    "time(7)": ["23:59:59.9999999", "00:00:00.0000001"],
    "smalldatetime": ["1900-01-01T00:00:00", "2079-06-06T23:59:00"],
    "datetime": ["1753-01-01T00:00:00", "9999-12-31T23:59:59.997", "2024-02-29T07:08:09.003"],
    "datetime2(3)": ["1969-12-31T23:59:59.999"],
    "datetime2(7)": ["0001-01-01T00:00:00", "9999-12-31T23:59:59.9999999"],
    "datetimeoffset(3)": ["2024-03-05T07:08:09.123+00:00"],
    "datetimeoffset(7)": ["2024-03-05T01:08:09.1234567+05:30", "1999-12-31T23:00:00-14:00"],
}


def table_for(purpose, kind):
    """`filled` holds a type's samples and then NULL. Clients write to `bound` and `loaded`."""
    return f"{purpose}_{list(SAMPLES).index(kind)}"


def literal(kind, text):
    if text is None:
        return "NULL"
    if "binary" in kind or kind == "image":
        return f"0x{text}"
    return "N'" + text.replace("'", "''") + "'"


def type_tables():
    for kind, texts in SAMPLES.items():
        for purpose in ("filled", "bound", "loaded"):
            yield f"CREATE TABLE {table_for(purpose, kind)} (id int NOT NULL, v {kind} NULL);"
        for row, text in enumerate([*texts, None]):
            yield f"INSERT {table_for('filled', kind)} VALUES ({row}, {literal(kind, text)});"


def make_shop(factory, with_types=False):
    define_stores(factory)
    scripts = [factory.write("shop.sql", (HERE / "shop.sql").read_text()).name]
    if with_types:
        scripts.append(factory.write("types.sql", "\n".join(type_tables())).name)
    factory.write("weir.yaml", {"linkedServices": {"db": {"tsql": "shop.db", "init": scripts}}})
    return factory


def items(factory):
    """What is ordered, as another process sees it in the file."""
    return factory.rows("db", "SELECT list FROM items")[0]["list"]


def checks_in(program):
    """The names of the checks that a program spells out."""
    return re.findall(r'\bcheck\(\s*"([^"]+)"[,)]', program.read_text())


@dataclass
class Report:
    """What a program of checks printed, and what it left in the tables of each type."""

    problems: dict
    errors: str
    tables: dict

    def assert_passed(self, name):
        assert name in self.problems, f"The program never got to this check.\n{self.errors}"
        assert not self.problems[name], self.problems[name]

    def assert_wrote(self, verb, purpose, kind):
        self.assert_passed(f"{verb} {kind}")
        assert self.tables[table_for(purpose, kind)] == self.tables[table_for("filled", kind)]


def run_checks(factory, *command):
    """Runs a program once, since starting it costs more than all of its checks.

    It is given the port, the password, and a file with a line for each type: the type, then its
    samples, with tabs between. For each check it prints the name, a tab, and any problem.
    """
    make_shop(factory, with_types=True)
    lines = ["\t".join([kind, *texts]) for kind, texts in SAMPLES.items()]
    samples = factory.write("samples.tsv", "\n".join(lines))

    with (
        run_tds_server(factory) as server,
        subprocess.Popen(
            [*command, str(server.port), PASSWORD, samples],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"TZ": "UTC"},
        ) as process,
    ):
        # A program that hangs has still reported on the checks before that one.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=HANG_SECONDS)
        process.kill()
        output, errors = process.communicate()

    problems = dict(line.split("\t", 1) for line in output.split("\n") if "\t" in line)
    return Report(problems, errors, read_type_tables(factory))


def read_type_tables(factory):
    """Reads the file itself, so that a mistake made in both directions cannot cancel out."""
    names = [table_for(use, kind) for use in ("filled", "bound", "loaded") for kind in SAMPLES]
    queries = "\n".join(f"SELECT * FROM {name} ORDER BY id;" for name in names)

    # As text, a decimal keeps all of its digits.
    reply = json.loads(factory.cli("sql", "db", "--json", "-c", queries).stdout, parse_float=str)
    return {name: found["rows"] for name, found in zip(names, reply["resultSets"], strict=True)}


def serve_shop(factory):
    """The body of a fixture, as `shop = pytest.fixture(serve_shop)`."""
    with run_tds_server(make_shop(factory)) as server:
        yield server
