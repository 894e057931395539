import pytest

from tests.search.fed import FedSystem


@pytest.fixture
def fed(tmp_path):
    with FedSystem(tmp_path / "data") as system:
        yield system
