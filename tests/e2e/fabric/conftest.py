import pytest
from fabric_items import Workspace


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path / "workspace")
