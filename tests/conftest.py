import os

import pytest

from tests.support.kafka import kafka_address
from tests.support.systems import KafkaSystem, LocalSystem


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    """The address of a real broker that the whole run shares."""
    with kafka_address(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def opensearch():
    """The address of a real node."""
    if not (url := os.environ.get("TEST_OPENSEARCH_URL")):
        pytest.skip("needs OpenSearch: set TEST_OPENSEARCH_URL, or run `python -m ops.local.opensearch make test`")
    return url


@pytest.fixture
def local(tmp_path):
    """The whole system in this process, behind its HTTP API."""
    with LocalSystem(tmp_path / "local") as system:
        yield system


@pytest.fixture
def live(tmp_path, brokers):
    """A worker and a query service on real Kafka, under a prefix of their own."""
    with KafkaSystem(tmp_path / "live", brokers) as system:
        yield system


def pytest_collection_modifyitems(items):
    for item in items:
        if "brokers" in item.fixturenames:
            item.add_marker(pytest.mark.kafka)
        if "opensearch" in item.fixturenames:
            item.add_marker(pytest.mark.opensearch)
