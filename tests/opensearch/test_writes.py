"""What the feed guarantees, whatever the order of its writes and whatever OpenSearch answers."""

import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import pytest

from sinks.opensearch.bulk import document_id
from sinks.opensearch.client import Connection
from sinks.opensearch.documents.layout import definition_of
from sinks.opensearch.documents.reader import OpenSearchDocuments
from sinks.opensearch.generations import drop_installation
from sinks.opensearch.indexes import counts
from sinks.opensearch.settings import OpenSearchSettings
from sinks.search.rules import load_rules
from tests.search.fed import cluster, review
from tests.support.opensearch import FedIndexes, StandIn
from topics.catalogue import CLUSTERS, DOCUMENTS, LINKS, RATINGS
from topics.errors import Unavailable
from topics.internal.links import Link
from topics.pages import PageDocument
from topics.ratings import ClusterRating
from topics.topic import Message


class SharedDocument(NamedTuple):
    fed: FedIndexes
    index: str
    id: str
    messages: list[Message]

    def read(self):
        return self.fed.connection.get_many(self.index, [self.id])[0]


@pytest.fixture(scope="module")
def proxy(opensearch):
    with StandIn(opensearch) as server:
        yield server


@pytest.fixture(scope="module")
def fed(proxy):
    with closing(Connection(OpenSearchSettings(url=proxy.url))) as connection:
        installation = f"t{uuid.uuid4().hex}"
        with closing(FedIndexes(connection, installation, "documents", definition_of(load_rules()[0]))) as indexes:
            set_setting(indexes, "index.gc_deletes", "0s")  # or a real delete would be remembered throughout a test
            yield indexes
        drop_installation(connection, installation)


@pytest.fixture(scope="module")
def fed_links(fed):
    installation = f"t{uuid.uuid4().hex}"
    with closing(FedIndexes(fed.connection, installation, "links")) as indexes:
        yield indexes
    drop_installation(fed.connection, installation)


@pytest.fixture(params=["objects", "pages", "links"])
def shared(request, fed, fed_links):
    """A new record for an index whose documents two topics write."""
    key = f"http://{uuid.uuid4().hex}.test/"
    sink, topic, prefix, record = {
        "objects": (fed, CLUSTERS, "", cluster(key, "Blue Heron")),
        "pages": (fed, DOCUMENTS, "page:", PageDocument(id=key, text="text")),
        "links": (fed_links, LINKS, "", [Link("http://target.test/")]),
    }[request.param]
    index = sink.generations.indexes(sink.generation).name(request.param)
    return SharedDocument(sink, index, document_id(key), new_messages(sink, topic, [(prefix + key, record)]))


@pytest.fixture(autouse=True)
def _plain_proxy(proxy):
    yield
    proxy.answer = lambda request, body: None


def set_setting(fed, name, value):
    with fed.connection.client() as client:
        client.indices.put_settings(index=",".join(fed.generations.names(fed.generation)), body={name: value})


def documents(fed):
    return OpenSearchDocuments(fed.connection, fed.generations.indexes(fed.generation), {})


def new_messages(fed, topic, records):
    fed.put(topic, records)
    return fed.log[-len(records) :]


def rating(key, count):
    return ClusterRating(key, count, 5.0, 4.0, {"5": count}, 5.0 * count, [], {}, {}, count)


@pytest.mark.parametrize("seed", [1, 2])
def test_replays_and_fenced_workers_never_overwrite_or_revive(fed, seed):
    rng, keys, last, start = random.Random(seed), [f"k{seed}-{n}" for n in range(6)], {}, len(fed.log)
    makers = {
        "reviews": (DOCUMENTS, "review:", lambda key, n: review(key, f"version {n}")),
        "pages": (DOCUMENTS, "page:", lambda key, n: PageDocument(id=key, text=f"version {n}")),
        "clusters": (CLUSTERS, "", lambda key, n: cluster(key, f"Version {n}")),
        "ratings": (RATINGS, "", rating),
    }
    for n in range(120):
        table, key = rng.choice(list(makers)), rng.choice(keys)
        topic, prefix, make = makers[table]
        last[table, key] = None if rng.random() < 0.35 else make(key, n)
        fed.put(topic, [(prefix + key, last[table, key])])
    log = fed.log[start:]
    batches = [log[n : n + 15] for n in range(0, len(log), 15)]

    def worker(order):
        with closing(fed.new_task()) as task:
            for batch in order:
                fed.feed(batch, task)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(worker, [batches[::-1], rng.sample(batches, len(batches))]))
    found = documents(fed)
    tables = {"reviews": found.reviews, "pages": found.pages, "clusters": found.clusters, "ratings": found.ratings.full}
    assert {(table, key): tables[table].get(key) for table, key in last} == last


def test_an_offset_that_is_used_again_under_a_later_leader_wins(fed):
    for offset, epoch, text in ((900, 0, "before the cut"), (5, 1, "after the cut"), (901, 0, "from a fenced worker")):
        fed.feed([Message("documents", 0, b"review:cut", DOCUMENTS.encode(review("cut", text)), offset, 0, epoch)])
    assert documents(fed).reviews.get("cut").text == "after the cut"


def test_a_replay_restores_a_write_that_only_a_failed_primary_had(shared, proxy):
    shared.fed.feed(shared.messages)
    last_answers = [(200, {"docs": [shared.read()]})]
    with shared.fed.connection.client() as client:
        client.delete(index=shared.index, id=shared.id)  # the copy that takes over never got the write
    proxy.answer = lambda request, body: last_answers.pop() if "_mget" in request.path and last_answers else None
    shared.fed.feed(shared.messages)
    assert not last_answers
    assert shared.read()


def test_a_replay_leaves_a_document_and_its_place_in_the_changes_feed_as_they_were(shared):
    shared.fed.feed(shared.messages)
    before = shared.read()["fields"]
    shared.fed.feed(shared.messages)
    assert shared.read()["fields"] == before


def test_a_document_that_keeps_changing_fails_its_batch_and_is_no_dead_letter(shared, proxy):
    conflicts = [(200, {"errors": True, "items": [{"create": {"status": 409, "error": {}}}]})] * 30

    def conflict(request, body):
        return conflicts.pop() if "_bulk" in request.path and shared.id.encode() in body and conflicts else None

    proxy.answer = conflict
    with closing(shared.fed.new_task()) as task, pytest.raises(Unavailable, match="keeps changing the same"):
        shared.fed.feed(shared.messages, task)
    assert shared.fed.dead_letters == []


def test_a_replayed_review_is_written_again_so_that_every_copy_acknowledges_it(fed):
    index = fed.generations.indexes(fed.generation).name("reviews")
    messages, writes = new_messages(fed, DOCUMENTS, [("review:again", review("again", "text"))]), set()
    for _ in range(2):
        fed.feed(messages)
        writes.add(fed.connection.get_many(index, [document_id("again")])[0]["_seq_no"])
    assert len(writes) == 2


def test_items_that_get_a_429_are_sent_again(fed, proxy):
    refused = []

    def busy_for_the_last_item(request, body):
        lines = body.splitlines(keepends=True)
        if "_bulk" in request.path and b"review_offset" in body and not refused:
            refused.append(lines[-1])
            items = json.loads(proxy.forward(request, b"".join(lines[:-2]))[1])["items"]
            return 200, {"errors": True, "items": [*items, {"index": {"status": 429, "error": {"type": "rejected"}}}]}
        return None

    proxy.answer = busy_for_the_last_item
    fed.feed(new_messages(fed, DOCUMENTS, [(f"review:busy{n}", review(f"busy{n}", "text")) for n in range(3)]))
    assert b"busy2" in refused[0]
    assert all(documents(fed).reviews.get_many(f"busy{n}" for n in range(3)))


@pytest.mark.parametrize(("status", "cause"), [(429, "is overloaded"), (503, "answers 503")])
def test_a_batch_that_is_refused_is_neither_acknowledged_nor_a_dead_letter(fed, proxy, monkeypatch, status, cause):
    monkeypatch.setattr("sinks.opensearch.bulk._PAUSES", (0.01,))
    proxy.answer = lambda request, body: (status, {}) if "_bulk" in request.path else None
    for topic, record in ((DOCUMENTS, ("review:late", review("late", "text"))), (RATINGS, ("late", rating("late", 1)))):
        with closing(fed.new_task()) as task, pytest.raises(Unavailable, match=cause):
            fed.feed(new_messages(fed, topic, [record]), task)
    assert fed.dead_letters == []


def test_a_read_only_index_is_named(fed):
    set_setting(fed, "index.blocks.write", True)
    try:
        with (
            closing(fed.new_task()) as task,
            pytest.raises(Unavailable, match=r"takes no writes.*read-only.*index \[t"),
        ):
            fed.feed(new_messages(fed, DOCUMENTS, [("review:blocked", review("blocked", "text"))]), task)
    finally:
        set_setting(fed, "index.blocks.write", False)


def test_odd_documents_are_taken_whole_and_add_no_field(fed):
    def mappings():
        with fed.connection.client() as client:
            return client.indices.get_mapping(index=",".join(fed.generations.names(fed.generation)))

    before, attributes = mappings(), {"a.b": {"": [1, "x"]}, "_id": 2**63, "mileage": "NaN", "price": "1e999"}
    odd = review("я" * 1000, "x" * 100_000 + " a|b \n" + "-a" * 20_000, kind="car", attributes=attributes)
    far = cluster("far", "Ā" * 900, kind="product", lat=91.0, lon=0.0, category=["c" * 40_000], attributes=attributes)
    fed.feed(new_messages(fed, DOCUMENTS, [(f"review:{odd.id}", odd)]) + new_messages(fed, CLUSTERS, [("far", far)]))
    assert (documents(fed).reviews.get(odd.id), documents(fed).clusters.get("far")) == (odd, far)
    assert mappings() == before


def test_an_unreadable_message_is_a_dead_letter_and_the_rest_goes_on(fed):
    good = new_messages(fed, DOCUMENTS, [("review:good", review("good", "text"))])
    fed.feed([Message("documents", 0, b"review:bad", b"{broken", 7), *good])
    assert b'"unreadable"' in fed.dead_letters.pop().value
    assert documents(fed).reviews.get("good")


def test_only_words_that_no_document_has_are_forgotten(fed):
    texts = {"erased": "zanzibarian marmalade", "kept": "marmalade"}
    fed.feed(new_messages(fed, DOCUMENTS, [(f"review:{key}", review(key, text)) for key, text in texts.items()]))
    fed.feed(new_messages(fed, DOCUMENTS, [("review:erased", None)]))

    def words_after_forgetting(seconds):
        with closing(fed.new_task()) as task:
            task.feed.forget_unused(seconds)
        fed.feed([])
        index = fed.generations.indexes(fed.generation).name("words")
        return {word for word, _ in counts(fed.connection, index, "word", 1000)} & {"zanzibarian", "marmalade"}

    assert words_after_forgetting(3600) == {"zanzibarian", "marmalade"}  # a worker may still count on it
    assert words_after_forgetting(0) == {"marmalade"}
