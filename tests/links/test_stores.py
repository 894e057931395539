"""The contract of LinkReader, on RocksDB and on OpenSearch."""

import random
import uuid
from contextlib import closing

import pytest

from processors.rank.edges import MAX_IMPORTED_LINKS
from processors.state.store import Store
from sinks.links.backlinks import NO_LINKS, Backlink, Referrer, Selection
from sinks.links.sink import LinkSink
from sinks.opensearch.client import Connection
from sinks.opensearch.generations import drop_installation, installation_name
from sinks.opensearch.links import OpenSearchLinks
from sinks.opensearch.settings import OpenSearchSettings
from tests.support.links import assert_matches, paged, paged_referrers, random_batch
from tests.support.opensearch import FedIndexes
from tests.support.systems import KafkaSystem
from topics.catalogue import IMPORTED_LINKS, LINKS
from topics.internal.links import Link
from topics.kafka.provision import existing_topics
from topics.settings import KafkaSettings, Settings


class InRocksDB(LinkSink):
    def put(self, topic, records):
        self.apply(topic, records)
        self.commit()


class InOpenSearch(FedIndexes):
    def read(self):
        return OpenSearchLinks(self.connection, self.indexes)


@pytest.fixture
def embedded(tmp_path):
    with closing(InRocksDB(Store(tmp_path / "links"), Settings())) as sink:
        yield sink


@pytest.fixture
def remote(opensearch):
    """Three shards, so that the pages of one referrer lie apart."""
    installation = f"t{uuid.uuid4().hex}"
    with closing(Connection(OpenSearchSettings(url=opensearch, shards=3))) as connection:
        with closing(InOpenSearch(connection, installation, "links")) as indexes:
            yield indexes
        drop_installation(connection, installation)


@pytest.fixture(params=["embedded", pytest.param("remote", marks=pytest.mark.opensearch)])
def store(request):
    return request.getfixturevalue(request.param)


def history(seed, steps, *stores):
    """Puts random batches, and returns the links that count in the end."""
    rng, held = random.Random(seed), {LINKS: {}, IMPORTED_LINKS: {}}
    for _ in range(steps):
        topic, batch = rng.choice([LINKS, LINKS, IMPORTED_LINKS]), random_batch(rng)
        held[topic] = {url: links for url, links in (held[topic] | dict(batch)).items() if links is not None}
        for store in stores:
            store.put(topic, batch)
            store.read()
    return held[IMPORTED_LINKS] | held[LINKS]


@pytest.mark.parametrize(("seed", "limit"), [(1, 3), (2, 1000)])
def test_answers_are_those_of_the_newest_links(store, seed, limit):
    pages = history(seed, 25, store)
    assert_matches(store.read(), pages, limit)


def test_an_empty_store_answers_too(store):
    assert_matches(store.read(), {}, 10)
    assert store.read().checksum() == NO_LINKS


def test_a_page_hides_its_imported_links_for_as_long_as_it_is_held(store):
    def anchors(topic, links):
        store.put(topic, [("http://a.test/", links)])
        return [link.anchor for link in paged(store.read(), Selection("b.test"), 10)], store.read().checksum()

    imported = anchors(IMPORTED_LINKS, [Link("http://b.test/", "imported")])
    assert imported[0] == ["imported"]
    assert anchors(LINKS, [])[0] == []
    assert anchors(LINKS, [Link("http://b.test/", "own")])[0] == ["own"]
    assert anchors(LINKS, None) == imported
    assert anchors(IMPORTED_LINKS, None) == ([], NO_LINKS)


def test_the_largest_source_and_the_longest_link_fit(store):
    source, target = (f"http://{host}.test/".ljust(2048, "x") for host in "ab")
    longest, most = (
        Link(target, "🍵" * 200, "🍵" * 200),
        [Link(f"http://c.test/{n}") for n in range(MAX_IMPORTED_LINKS)],
    )
    store.put(IMPORTED_LINKS, [(source, [longest]), ("http://a.test/", most)])
    reader = store.read()
    assert reader.total(Selection("c.test")) == MAX_IMPORTED_LINKS
    assert len(reader.backlinks(Selection("c.test"), 1000)[0]) == 1000
    assert paged(reader, Selection.page(target), 1) == [Backlink(source, target, longest.anchor, longest.rel)]


def test_control_characters_in_an_anchor_cannot_break_a_key(store):
    store.put(LINKS, [("http://a.test/", [Link("http://b.test/", "x\0y\1z\nw"), Link("http://b.test/", "x y z\nw")])])
    assert paged(store.read(), Selection("b.test"), 10) == [
        Backlink("http://a.test/", "http://b.test/", "x y z\nw", "")
    ]


def test_thousands_of_referrers_are_counted_exactly_and_listed_by_size(store):
    rng = random.Random(1)
    sizes = {f"s{n}.test": rng.choice((1, 1, 1, 2, 3, 12)) for n in range(3100)}
    store.put(LINKS, [(f"http://{s}/{n}", [Link("http://b.test/")]) for s, size in sizes.items() for n in range(size)])
    wanted = [Referrer(site, sizes[site], sizes[site]) for site in sorted(sizes, key=lambda site: (-sizes[site], site))]
    assert store.read().count_referrers("b.test") == 3100
    assert paged_referrers(store.read(), "b.test", "links", 400) == wanted


def test_both_stores_give_the_same_checksum_and_cursor(embedded, remote):
    history(4, 15, embedded, remote)
    own, other = ((r.checksum(), r.backlinks(Selection("a.test"), 3)) for r in (embedded.read(), remote.read()))
    assert own == other
    assert own[0] != NO_LINKS
    assert own[1][1]


def test_a_late_worker_overwrites_and_revives_nothing_in_opensearch(remote):
    pages = history(5, 25, remote)
    with closing(remote.new_task()) as late:
        for end in (len(remote.log) // 2, 10):
            remote.feed(remote.log[:end], late)
    assert_matches(remote.read(), pages, 1000)


def test_a_write_between_a_workers_read_and_its_write_is_kept(remote, monkeypatch):
    for topic, anchor in ((IMPORTED_LINKS, "old"), (IMPORTED_LINKS, "new"), (LINKS, "own")):
        remote.put(topic, [("http://a.test/", [Link("http://b.test/", anchor)])])
    (old, new, own), get_many = remote.log, remote.connection.get_many
    remote.log.clear()

    def overtaken(*arguments):
        found = get_many(*arguments)
        monkeypatch.undo()
        remote.feed([overtaking], other)
        return found

    with closing(remote.new_task()) as other:
        for message, overtaking in ((old, new), (old, own)):  # noqa: B007
            monkeypatch.setattr(remote.connection, "get_many", overtaken)
            remote.feed([message])
    assert [link.anchor for link in paged(remote.read(), Selection("b.test"), 10)] == ["own"]
    remote.put(LINKS, [("http://a.test/", None)])
    assert [link.anchor for link in paged(remote.read(), Selection("b.test"), 10)] == ["new"]


def test_a_replica_with_no_link_tables_serves_backlinks_and_ranks(opensearch, brokers, tmp_path):
    def rank():
        return system.request("POST", "/v1/ranks", b"")["generation"]

    with KafkaSystem(tmp_path, brokers, opensearch={"url": opensearch}, rank={"interval_seconds": 0}) as system:
        system.publish("links", [{"source": f"{site}.test", "links": ["shop.test"]} for site in "ab"])
        assert (rank(), rank()) == (1, 1)
        shop = system.get("/v1/sites/shop.test")
        assert (shop["backlinks"], shop["referring_sites"], shop["position"]) == (2, 2, 1)
        token = system.publish("links", [{"source": "a.test", "links": []}])["token"]
        assert [link["source"] for link in system.get("/v1/links", after=token)["items"]] == ["http://b.test/"]
        assert rank() == 2
        assert [path.name for path in (tmp_path / "serve" / "sinks").iterdir()] == ["collect"]
    kafka = system.settings.get(KafkaSettings)
    with closing(Connection(OpenSearchSettings(url=opensearch))) as connection:
        drop_installation(connection, installation_name(kafka, existing_topics(kafka)))
