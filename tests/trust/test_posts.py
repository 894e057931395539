"""Mappings: over HTTP, and on a user's own topic."""

import http.client
import json
import random
import uuid
from contextlib import closing
from urllib.parse import urlencode

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from ops.client import ServiceError
from processors.posts.feed import Feed
from processors.posts.mapping import parse_mapping
from processors.posts.values import TYPES, convert
from tests.support.kafka import eventually
from tests.support.systems import KafkaSystem, LocalSystem
from topics.errors import Refused
from topics.events import read_event
from topics.graph import STAGES
from topics.topic import Message

CARS = """
kind = "car"
redirect = "https://cars.test/thanks?review={id}"
[fields]
id = "review"
author_id = { from = "user", required = true }
text = { from = "body", required = true }
rating = "stars"
best = { default = 10 }
"object.name" = { from = ["make", "model"] }
"object.country" = { default = "TR" }
"attributes.mileage" = { from = "km", type = "integer" }
"""
SHOP = """
envelope = "debezium"
[fields]
id = "pk"
text = "content.parts.0"
published_at = { from = "created", type = "epoch_us" }
"""
POST = {"user": "7", "body": "Тихий & <b>удобный</b>", "stars": "8", "make": "Elm", "model": "GT", "km": "12000"}
TIME = 1_700_000_000_000


@pytest.fixture
def site(tmp_path):
    (tmp_path / "cars.toml").write_text(CARS)
    with LocalSystem(tmp_path / "data", posts={"mappings": str(tmp_path)}) as system:
        yield system


def submit(system, path, fields):
    with closing(http.client.HTTPConnection(system.url.removeprefix("http://"))) as connection:
        connection.request("POST", path, urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"})
        response = connection.getresponse()
        return response.status, response.headers["Location"]


def own(system, **query):
    return system.get("/v1/authors/cars:7/reviews", **query)["items"]


def change(op, key, text=None, time=TIME):
    row = {"pk": key, "content": {"parts": [text]}, "created": TIME * 1000}
    payload = {"op": op, "before" if op == "d" else "after": row, "source": {"ts_ms": time}}
    return json.dumps({"schema": {}, "payload": payload}).encode()


def test_a_form_creates_edits_and_deletes_a_review(site):
    status, location = submit(site, "/v1/posts/cars", POST)
    key = location.removeprefix("https://cars.test/thanks?review=")
    (review,) = own(site)
    assert (status, review["id"], review["text"], review["kind"]) == (303, f"cars:{key}", POST["body"], "car")
    assert (review["rating"], review["best"], review["attributes"]) == (8, 10, {"mileage": 12000})
    assert (review["object"]["name"], review["object"]["country"]) == ("Elm GT", "TR")
    submit(site, f"/v1/posts/cars/{key}", {"user": "7", "body": "Loud"})
    assert [(r["text"], r["published_at"], r["object"]) for r in own(site)] == [("Loud", review["published_at"], None)]
    submit(site, f"/v1/posts/cars/{key}/delete", {"user": "7"})
    assert own(site) == []


def test_only_the_author_may_edit_or_delete(site):
    site.request("POST", "/v1/posts/cars", POST | {"review": 1})
    for method, path in (("PUT", "/1"), ("DELETE", "/1"), ("POST", "")):
        with pytest.raises(ServiceError, match="403"):
            site.request(method, f"/v1/posts/cars{path}", POST | {"review": 1, "user": 8})
    with pytest.raises(ServiceError, match="404"):
        site.request("PUT", "/v1/posts/cars/2", POST)
    assert own(site, after=site.request("DELETE", "/v1/posts/cars/1", {"user": 7})["token"]) == []


def test_an_author_lists_reviews_in_every_status(site):
    site.request("POST", "/v1/posts/cars", POST | {"review": 1, "body": "Buy now at https://pills.test"})
    site.request("POST", "/v1/posts/cars", POST | {"review": 2})
    site.request("POST", "/v1/posts/cars", POST | {"review": 3, "user": 70})
    site.settle()
    assert [review["status"] for review in own(site)] == ["spam", "published"]
    assert [review["id"] for review in own(site, cursor="cars:1")] == ["cars:2"]


def test_bad_input_is_refused_under_the_site_s_own_name(site):
    for name, value in (
        ("stars", 11),
        ("stars", "many"),
        ("stars", True),
        ("km", "1.5"),
        ("body", " "),
        ("body", "x" * 100_001),
        ("user", None),
    ):
        with pytest.raises(ServiceError, match=f"400: {name}: "):
            site.request("POST", "/v1/posts/cars", POST | {name: value})
    for source in ("boats", "..%2Fcars"):
        with pytest.raises(ServiceError, match="404"):
            site.request("POST", f"/v1/posts/{source}", POST)
    assert own(site) == []


@pytest.mark.parametrize("field", ["title", "pros", "cons"])
def test_no_text_field_is_cut_silently(field):
    with pytest.raises(Refused, match=f"{field}: is longer"):
        read_event("review", {"id": 1, "rating": 1, field: "x" * 100_001}, TIME)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[fields]\ntext = "a"\nmileage = "km"', "fields.mileage"),
        ('[fields]\ntext = { from = "a", type = "prose" }', "no type 'prose'"),
        ('topic = "t"\n[fields]\ntext = "a"', "fields.id"),
        ('[fields]\ntext = { form = "a" }', "form"),
        ("[fields", "line|end of document"),
    ],
)
def test_a_wrong_mapping_names_its_fault(text, problem):
    with pytest.raises(Refused, match=problem):
        parse_mapping("s", text.encode())


def test_any_value_is_converted_or_refused():
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(
            rng.choices(["1", "9" * 9, "e", "-", ".", "nan", "inf", "T", ":", "2024-02-30"], k=rng.randrange(5))
        )
        value = rng.choice([text, text, [text, {}], {}, 1e308, True])
        try:
            json.dumps(convert(value, rng.choice(TYPES), "p"), allow_nan=False)
        except Refused as refusal:
            assert refusal.detail.startswith("p: must be")


def test_debezium_changes_are_versioned_by_the_source_s_time_and_then_their_order():
    feed = Feed(parse_mapping("shop", SHOP.encode()))
    values = [
        change("c", 1, "b"),
        change("u", 1, "a"),
        change("d", 1),
        change("c", 1, "c"),
        change("r", 1, "d", TIME + 1),
    ]
    changes = [
        read_event("review", feed.event(Message("t", 0, None, v, n, TIME + 9), TIME + 9), TIME)
        for n, v in enumerate(values)
    ]
    assert [(c.record and c.record.text, c.version.time - TIME * 1000) for c in changes] == [
        ("b", 0),
        ("a", 1),
        (None, 2),
        ("c", 3),
        ("d", 1000),
    ]
    assert (changes[0].id, changes[0].record.published_at) == ("shop:1", "2023-11-14T22:13:20Z")
    assert feed.event(Message("t", 0, b'{"pk": 1}', None, 9, TIME), TIME) is None
    for value, problem in ((change("t", 1), "op: "), (change("u", 1, "__debezium_unavailable_value"), "REPLICA")):
        with pytest.raises(Refused, match=problem):
            feed.event(Message("t", 0, None, value, 10, TIME), TIME)


@pytest.mark.parametrize("key", [b"1", b'"1"', b'{"pk": 1}'])
def test_a_plain_topic_s_tombstone_deletes_at_the_message_s_time(key):
    feed = Feed(parse_mapping("shop", SHOP.replace("debezium", "none").encode()))
    event = feed.event(Message("t", 0, key, None, 0, TIME), TIME + 5)
    found = read_event("review", event, TIME + 5)
    assert (found.id, found.record, found.version.time) == ("shop:1", None, TIME * 1000)


def test_on_kafka_a_topic_is_imported_and_an_author_waits_for_normalize_alone(tmp_path, brokers):
    topic, admin = f"shop-{uuid.uuid4().hex}", AdminClient({"bootstrap.servers": brokers})
    admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    producer = Producer({"bootstrap.servers": brokers})
    for value in (change("c", 1, "medlar"), b"{broken", change("d", 1, time=TIME + 1), None, change("c", 2, "quince")):
        producer.produce(topic, value)
    assert producer.flush(30) == 0
    (tmp_path / "shop.toml").write_text(f'topic = "{topic}"{SHOP}')
    (tmp_path / "cars.toml").write_text(CARS)
    sections = {"posts": {"mappings": str(tmp_path)}, "worker": {"stages": ["records"]}}
    with KafkaSystem(tmp_path / "data", brokers, partitions=2, service={"after_seconds": 240}, **sections) as system:
        token = system.request("POST", "/v1/posts/cars", POST)["token"]
        assert [(r["status"], r["reasons"]) for r in own(system, after=token)] == [("pending", ["processing"])]
        system.start("later", "worker", worker={"stages": [node.name for node in STAGES if node.name != "records"]})
        eventually(lambda: system.find("reviews", "shop:2"))
        system.settle()
        assert (system.find("reviews", "shop:1"), own(system)[0]["status"]) == (None, "published")
        assert [(dead.stage, dead.topic, dead.offset) for dead in system.dead_letters()] == [("import", topic, 1)]
        assert own(system, after=system.request("POST", "/v1/authors/cars:7/erasure", b"")["token"]) == []
