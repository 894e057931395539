"""A user's own topic applies in its order, whatever the times in it say."""

import json
import random
import time
import uuid
from contextlib import closing

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from processors.posts.feed import Feed
from processors.posts.mapping import parse_mapping
from tests.support.kafka import eventually
from tests.support.systems import KafkaSystem
from topics.events import read_event
from topics.topic import Message

NOW, HOUR = 1_750_000_000_000, 3_600_000
FIELDS = '[fields]\nid = "pk"\ntext = "body"\n'


def change(key, text, ms):
    """A Debezium event. With no text it is a delete."""
    row = {"op": "u", "after": {"pk": key, "body": text}} if text else {"op": "d", "before": {"pk": key}}
    return json.dumps(row | {"source": {"ts_ms": ms}}).encode()


def mapping(envelope, fields=""):
    return parse_mapping("shop", f'envelope = "{envelope}"\n{FIELDS}{fields}'.encode())


def versions(feed, messages, now=NOW):
    return [read_event("review", feed.event(message, now), now).version.time for message in messages]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("envelope", ["debezium", "none"])
def test_versions_rise_with_offsets_and_are_the_same_after_any_restart(envelope, seed):
    rng, messages = random.Random(seed), []
    for offset in sorted(rng.sample(range(300), 100)):
        ms = NOW - HOUR + rng.choice([0, 0, -5000, offset * 1000, 10**12 if messages else 0])
        if envelope == "debezium":
            messages.append(Message("t", 0, b"1", change(1, rng.choice(["a", None]), ms), offset, NOW - 300 + offset))
        else:
            messages.append(Message("t", 0, b"1", rng.choice([b'{"pk": 1, "body": "a"}', None]), offset, ms))
    whole = versions(Feed(mapping(envelope)), messages)
    assert whole == sorted(set(whole))
    assert whole[-1] < (NOW + 1) * 1000
    for cut in range(0, 100, 9):
        versions(before := Feed(mapping(envelope)), messages[:cut])
        assert versions(Feed(mapping(envelope), base=before.base), messages[cut:], NOW + HOUR) == whole[cut:]


def test_a_clock_that_runs_ahead_dates_nothing_in_the_future():
    messages = [Message("t", 0, None, change(1, "a", NOW + 8 * HOUR), 0, NOW + HOUR)]
    assert versions(Feed(mapping("debezium")), messages) == [NOW * 1000]


def test_a_mapped_date_is_the_version_and_a_tombstone_comes_after_it():
    feed = Feed(mapping("none", 'updated_at = { from = "at", type = "epoch_ms" }'))
    rows = [json.dumps({"pk": 1, "body": "a", "at": at}).encode() for at in (NOW + 3 * HOUR, NOW - HOUR)]
    messages = [Message("t", 0, b"1", value, n, NOW) for n, value in enumerate([*rows, None])]
    assert versions(feed, messages) == [(NOW + 3 * HOUR) * 1000, (NOW - HOUR) * 1000, (NOW + 3 * HOUR) * 1000 + 2]


@pytest.mark.slow
def test_on_kafka_the_order_holds_across_restarts_rebalances_and_offsets_set_by_hand(tmp_path, brokers):
    topic, admin = f"shop-{uuid.uuid4().hex}", AdminClient({"bootstrap.servers": brokers})
    admin.create_topics([NewTopic(topic, 2, 1)])[topic].result()
    (tmp_path / "shop.toml").write_text(f'topic = "{topic}"\nenvelope = "debezium"\n{FIELDS}')
    producer, start = Producer({"bootstrap.servers": brokers}), int(time.time()) * 1000 - HOUR
    system = KafkaSystem(tmp_path / "data", brokers, partitions=1, posts={"mappings": str(tmp_path)})

    def apply(*changes):
        """Send changes, each to the partition of its key, and return the texts of reviews 0 to 3 after them."""
        marker = uuid.uuid4().hex
        for key, text, ms in (*changes, (8, marker, start), (9, marker, start)):
            producer.produce(topic, change(key, text, ms), partition=key % 2)
        assert producer.flush(30) == 0
        eventually(lambda: [(system.find("reviews", f"shop:{n}") or {}).get("text") for n in (8, 9)] == [marker] * 2)
        system.settle()
        return [(system.find("reviews", f"shop:{key}") or {}).get("text") for key in range(4)]

    def restart(offset=None):
        """With an offset, the group is set to it while no worker runs, with no metadata."""
        for name in [name for name, child in system.children.items() if name != "serve" and child.running]:
            system.children[name].process.terminate()
            system.children[name].process.wait()
        if offset is not None:
            group = f"{system.prefix}.import.shop"
            eventually(lambda: not admin.describe_consumer_groups([group])[group].result().members)
            with closing(Consumer({"bootstrap.servers": brokers, "group.id": group})) as tool:
                tool.commit(offsets=[TopicPartition(topic, p, offset) for p in (0, 1)], asynchronous=False)
        system.start("worker-0", "worker")

    with system:
        first = [(key, "first", start + 9000) for key in range(4)]
        assert apply(*first, (0, "back", start), (1, "far", start + 10**12)) == ["back", "far", "first", "first"]
        restart()
        assert apply((1, "again", start), (2, None, start - 1000)) == ["back", "again", None, "first"]
        system.start("worker-1", "worker", worker={"stages": ["records"]})
        group = f"{system.prefix}.import.shop"
        eventually(lambda: len(admin.describe_consumer_groups([group])[group].result().members) == 2)
        assert apply((2, "anew", start), (3, "shared", start)) == ["back", "again", "anew", "shared"]
        system.delete("reviews", "shop:0")
        restart(offset=2)
        assert apply((1, None, start - 5000), (2, "last", 0)) == [None, None, "last", "shared"]
        assert system.dead_letters() == []
