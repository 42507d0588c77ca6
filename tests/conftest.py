import os
import shutil
import subprocess
from pathlib import Path

import pytest
from azurite_server import run_azurite
from flows import open_flows
from harness import Factory
from loopback import Server
from postgres_server import run_postgres
from steps import Steps
from store_servers import run_minio, run_sshd


@pytest.fixture
def factory(tmp_path):
    return Factory(tmp_path / "factory")


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def flows(factory):
    return open_flows(factory)


@pytest.fixture
def steps(server):
    return Steps(server)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with run_postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running


@pytest.fixture
def database(postgres):
    with postgres.database() as new:
        yield new


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with run_azurite(tmp_path_factory.mktemp("azurite")) as accounts:
        yield accounts


@pytest.fixture
def account(azurite):
    return next(azurite)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with run_minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture
def buckets(minio):
    minio.empty()
    return minio


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    with run_sshd(tmp_path_factory.mktemp("sshd")) as running:
        yield running


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    compilers = os.environ.get("CC", "cc"), "x86_64-conda-linux-gnu-gcc", "gcc"
    compiler = next(filter(shutil.which, compilers))
    library = tmp_path_factory.mktemp("shim") / "faults.so"
    source = Path(__file__).parent / "e2e" / "daemon" / "faults.c"
    subprocess.run([compiler, "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}
