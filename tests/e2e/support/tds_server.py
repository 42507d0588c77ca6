"""Runs `weir sql --listen`, which serves an embedded database in SQL Server's protocol, TDS."""

import contextlib
import json
import os
import select
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import HANG_SECONDS, WEIR, Factory

USER = "weir"
PASSWORD = "plantedTds4plugh"


@dataclass
class TdsServer:
    factory: Factory
    process: subprocess.Popen
    log: Path
    announced: dict

    @property
    def port(self):
        return int(self.announced["address"].rpartition(":")[2])

    @property
    def odbc(self):
        return f"Driver=FreeTDS;Server=127.0.0.1;Port={self.port};Uid={USER};Pwd={PASSWORD}"

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        assert self.process.wait(HANG_SECONDS) == 0, self.log.read_text()


def certificate_options(factory):
    """Makes cert.pem, which is good for loopback, and gives the options that serve with it."""
    certificate, key = str(factory.root / "cert.pem"), str(factory.root / "key.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=weir"
    request += " -addext subjectAltName=IP:127.0.0.1"
    command = [*request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return "--tls-cert", certificate, "--tls-key", key


@contextlib.contextmanager
def run_tds_server(factory, *args, listen="127.0.0.1:0", password=PASSWORD):
    """Serves the service `db`. It fails on leaving if the server has crashed, or will not stop."""
    command = [WEIR, "-C", str(factory.root), "sql", "db", "--json", "--listen", listen, *args]
    env = {name: value for name, value in os.environ.items() if name != "WEIR_SQL_PASSWORD"}
    if password:
        env["WEIR_SQL_PASSWORD"] = password

    log = factory.root / "tds.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, env=env
        ) as process,
    ):
        try:
            has_spoken = select.select([process.stdout], [], [], HANG_SECONDS)[0]
            line = process.stdout.readline() if has_spoken else b""
            assert b'"address"' in line, f"The server did not start: {line}\n{log.read_text()}"

            server = TdsServer(factory, process, log, json.loads(line))
            yield server
            server.stop()
        finally:
            process.kill()
