"""An installation on real Kafka moves to OpenSearch, lives through what happens there, and moves back.

The tests share it, and run in their order.
"""

from contextlib import closing

import pytest

from ops.client import ServiceError
from ops.local.claims import free_port
from sinks.opensearch.client import Connection
from sinks.opensearch.settings import OpenSearchSettings
from tests.support import world
from tests.support.commands import molva
from tests.support.kafka import eventually, eventually_answers
from tests.support.opensearch import StandIn
from tests.support.systems import Api, KafkaSystem


class Moved:
    """`system` serves from RocksDB throughout, and `api` from OpenSearch, which is behind `proxy`."""

    def __init__(self, system, proxy, connection, rules):
        self.system, self.proxy, self.connection, self.rules = system, proxy, connection, rules
        port, opensearch = free_port(), {"url": proxy.url, "shards": 2, "purge_seconds": 8}
        system.start("sink", "worker", opensearch=opensearch, worker={"stages": ["opensearch"]})
        system.start("second", "serve", opensearch=opensearch, service={"port": port}, search={"rules": str(rules)})
        self.api = Api(f"http://127.0.0.1:{port}")
        self.api.settle = lambda: self.api.request("POST", "/v1/settle", b"", timeout=240)

    def sink(self):
        return next(step for step in self.api.get("/v1/status")["stages"] if step["name"] == "documents")

    def aliased(self, short):
        with self.connection.client() as client:
            return list(client.indices.get_alias(name=f"{self.system.prefix}-*-{short}"))


@pytest.fixture(scope="module")
def moved(tmp_path_factory, brokers, opensearch):
    (rules := (folder := tmp_path_factory.mktemp("moving")) / "rules.toml").touch()
    connection = Connection(OpenSearchSettings(url=opensearch))
    with KafkaSystem(folder, brokers, partitions=2) as system, StandIn(opensearch) as proxy, closing(connection):
        world.publish(system, world.history(3))
        system.settle()
        yield Moved(system, proxy, connection, rules)


def test_an_installation_moves_over_while_it_serves(moved):
    moved.system.publish("reviews", [{"id": "meanwhile", "text": "kumquat sorbet", "shade": "ochre"}])
    eventually(moved.api.ready)
    assert world.answers(moved.api) == world.answers(moved.system)
    assert [path.name for path in (moved.system.folder / "second" / "sinks").glob("[di]*")] == []
    assert [owner["name"] for owner in eventually(lambda: moved.sink()["owners"])] == ["sink"]


def test_a_read_with_the_token_shows_the_write_in_search_and_in_the_changes(moved):
    since = moved.api.get("/v1/changes", type="review", limit=1000)["next"]
    token = moved.api.publish("reviews", [{"id": "fresh", "text": "persimmon"}])["token"]
    assert moved.api.search("persimon", after=token) == ["fresh"]
    changes = moved.api.get(
        "/v1/changes", type="review", since=since, after=moved.api.delete("reviews", "fresh")["token"]
    )
    assert [(change["id"], change["deleted"]) for change in changes["changes"]] == [("fresh", True)]


def test_refused_writes_are_lag_that_the_status_explains(moved):
    moved.proxy.answer = lambda request, body: (429, {}) if "_bulk" in request.path else None
    token = moved.api.publish("reviews", [{"id": "patient", "text": "tamarind"}])["token"]
    assert "is overloaded" in eventually(lambda: moved.sink()["problem"])
    assert eventually(lambda: moved.sink()["lag"])
    moved.system.kill("sink")
    moved.proxy.answer = lambda request, body: None
    moved.system.children["sink"].start()
    moved.api.settle()
    assert moved.api.search("tamarind", after=token) == ["patient"]
    eventually(lambda: not moved.sink()["problem"])
    assert moved.system.dead_letters() == []


def test_reads_in_an_outage_get_a_503_with_its_cause(moved):
    moved.proxy.answer = lambda request, body: (401, b"Unauthorized")
    with pytest.raises(ServiceError, match="refuses a client") as raised:
        moved.api.get("/v1/reviews/patient")
    assert raised.value.status == 503
    eventually(lambda: not moved.api.ready())
    moved.proxy.answer = lambda request, body: None
    eventually(moved.api.ready)


def test_a_replica_starts_and_serves_while_the_indexes_are_read_only(moved):
    def block(value):
        with moved.connection.client() as client:
            client.indices.put_settings(index=f"{moved.system.prefix}-*", body={"index.blocks.read_only": value})

    block(True)
    try:
        moved.system.kill("second")
        moved.system.children["second"].start()
        eventually(moved.api.ready)
        assert moved.api.search("tamarind") == ["patient"]
        assert "read-only" in moved.sink()["problem"]
    finally:
        block(False)


def test_an_erased_review_leaves_the_segments_and_the_vocabulary(moved):
    moved.api.request("POST", "/v1/reviews/patient/erasure", b"")
    moved.api.settle()

    def purged():
        reviews, words = moved.aliased("reviews")[0], moved.aliased("words")[0]
        with moved.connection.client() as client:
            deleted = client.indices.stats(index=[reviews, words], metric="docs")["_all"]["total"]["docs"]["deleted"]
            return (
                not deleted and not client.count(index=words, body={"query": {"term": {"word": "tamarind"}}})["count"]
            )

    eventually(purged, 240)


def test_new_rules_build_new_indexes_and_swap_the_alias(moved):
    old, generation = moved.aliased("reviews"), moved.api.get("/v1/index")["generation"]
    moved.rules.write_text('[review]\nshade = { from = "attributes.shade", use = ["search"] }')

    def swapped():
        assert moved.api.search("kumquat") == ["meanwhile"]
        return moved.api.get("/v1/index")["generation"] != generation

    eventually(swapped)
    assert moved.api.search("ochre") == ["meanwhile"]
    eventually(lambda: moved.aliased("reviews") != old)
    assert len(moved.aliased("reviews")) == 1


def test_a_deleted_index_is_built_again(moved):
    (old,) = moved.aliased("identity")
    with moved.connection.client() as client:
        client.indices.delete(index=old)
    assert eventually_answers(lambda: list(moved.api.items("/v1/records"))) == list(moved.system.items("/v1/records"))


def test_it_moves_back_and_leaves_no_index(moved, capfd, monkeypatch, opensearch):
    assert world.answers(moved.api) == world.answers(moved.system)
    since = moved.api.get("/v1/changes", type="review")["next"]
    for name in ("second", "sink"):
        moved.system.kill(name)
    assert moved.system.get("/v1/changes", type="review", since=since)["changes"]
    monkeypatch.setenv("MOLVA_OPENSEARCH_URL", opensearch)
    assert molva(capfd, "topics", "--delete-indexes", "--url", moved.system.url)[0] == 0
    with moved.connection.client() as client:
        assert client.indices.get_alias(index=f"{moved.system.prefix}-*") == {}
