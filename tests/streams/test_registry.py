"""Messages framed by a Schema Registry, against one on loopback."""

import base64
import io
import json
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import fastavro
import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from google.protobuf import descriptor_pb2, text_format

from processors.posts.feed import Feed
from processors.posts.mapping import parse_mapping
from streams.recovery.replay import letter_messages
from tests.support.kafka import eventually
from tests.support.systems import KafkaSystem, LocalSystem
from tests.support.web import Site
from topics.errors import Refused, Unavailable
from topics.kafka.registry import as_json
from topics.settings import KafkaSettings
from topics.topic import Message

AVRO = {
    "type": "record",
    "name": "Review",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "text", "type": ["null", "string"]},
        {"name": "rating", "type": {"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 1}},
        {"name": "published_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}
PROTO = """package: "shop" dependency: ["google/protobuf/timestamp.proto", "firm.proto"] syntax: "proto3"
message_type { name: "Other" }
message_type { name: "Review"
  field { name: "id" number: 1 type: TYPE_STRING } field { name: "text" number: 2 type: TYPE_STRING }
  field { name: "rating" number: 3 type: TYPE_FLOAT }
  field { name: "published_at" number: 4 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
  field { name: "object" number: 5 type: TYPE_MESSAGE type_name: ".shop.Firm" } }"""
FIRM = (
    'package: "shop" syntax: "proto3" message_type { name: "Firm" field { name: "name" number: 1 type: TYPE_STRING } }'
)


def protobuf(text, **more):
    file = text_format.Parse(text, descriptor_pb2.FileDescriptorProto())
    return {"schemaType": "PROTOBUF", "schema": base64.b64encode(file.SerializeToString()).decode(), **more}


SCHEMAS = {
    "/schemas/ids/1": {"schemaType": "JSON", "schema": '{"type": "object"}'},
    "/schemas/ids/2": {"schema": json.dumps(AVRO)},
    "/schemas/ids/3": protobuf(PROTO, references=[{"name": "firm.proto", "subject": "firm", "version": 1}]),
    "/schemas/ids/4": {"schema": '"string"'},
    "/subjects/firm/versions/1": protobuf(FIRM, subject="firm", version=1, id=9),
}


def framed(schema, payload):
    return b"\0" + schema.to_bytes(4) + payload


def avro(key):
    day = datetime(1970, 1, 1, 0, 1, tzinfo=UTC)
    fastavro.schemaless_writer(
        out := io.BytesIO(), AVRO, {"id": key, "text": "Çay", "rating": Decimal("4.5"), "published_at": day}
    )
    return framed(2, out.getvalue())


MESSAGES = {
    "j": framed(1, b'{"id": "j", "text": "\\u00c7ay", "rating": 4.5, "published_at": "1970-01-01T00:01:00Z"}'),
    "a": avro("a"),
    "p": framed(3, b"\x02\x02" + b"\x0a\x01p\x12\x04\xc3\x87ay\x1d\x00\x00\x90\x40\x22\x02\x08\x3c\x2a\x03\x0a\x01K"),
}


class Schemas:
    status = 200

    def get(self, path, default):
        found = SCHEMAS.get(path.partition("?")[0])
        if self.status != 200 or not found:
            status = self.status if self.status != 200 else 404
            return status, {}, json.dumps({"error_code": 40403 if self.status == 200 else status, "message": "no"})
        return 200, {}, json.dumps(found)


@pytest.fixture
def registry():
    with Site(Schemas()) as site:
        site.settings = {"schema_registry": site.url}
        yield site


def test_each_format_gives_the_review_and_only_a_bad_message_is_a_dead_letter(tmp_path, registry):
    with LocalSystem(tmp_path, partitions=1, kafka=registry.settings) as system:
        for value in (*MESSAGES.values(), framed(77, b"x"), avro("cut")[:-3], framed(1, b'{"id": "no text"}')):
            system.send_raw("reviews", value)
        system.settle()
        found = {r["id"]: (r["text"], r["rating"], r["published_at"]) for r in system.items("/v1/reviews")}
        assert found == dict.fromkeys("jap", ("Çay", 4.5, "1970-01-01T00:01:00Z"))
        assert system.find("reviews", "p")["object"]["name"] == "K"
        assert [letter.reason for letter in system.dead_letters()] == ["unknown_schema", "unreadable", "invalid_event"]


def test_with_no_registry_json_is_read_and_the_rest_can_be_replayed_later(local, registry):
    for value in MESSAGES.values():
        local.send_raw("reviews", value)
    local.settle()
    assert [review["id"] for review in local.items("/v1/reviews")] == ["j"]
    assert ["kafka.schema_registry" in letter.detail for letter in local.dead_letters()] == [True, True]
    assert letter_messages(local.dead_letters(), KafkaSettings(**registry.settings), None)[1] == [None, None]


@pytest.mark.parametrize("status", [401, 404, 500])
def test_a_failing_registry_is_not_the_message_s_fault(registry, status):
    kafka, registry.pages.status = KafkaSettings(**registry.settings), status
    with pytest.raises(Unavailable):
        as_json(avro("a"), kafka)
    registry.pages.status = 200
    assert json.loads(as_json(avro("a"), kafka))["id"] == "a"


def test_on_kafka_input_and_imported_topics_wait_for_the_registry(tmp_path, brokers, registry):
    topic, producer, registry.pages.status = f"shop-{uuid.uuid4().hex}", Producer({"bootstrap.servers": brokers}), 503
    admin = AdminClient({"bootstrap.servers": brokers})
    admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    (tmp_path / "shop.toml").write_text(f'topic = "{topic}"\n[fields]\nid = "id"\ntext = "text"\n')
    for key, value in (
        (None, avro("kept")),
        (None, avro("gone")),
        (framed(4, b"\x08gone"), None),
        (None, MESSAGES["p"]),
    ):
        producer.produce(topic, value, key, partition=0)
    assert producer.flush(30) == 0
    with KafkaSystem(tmp_path, brokers, 1, kafka=registry.settings, posts={"mappings": str(tmp_path)}) as system:
        system.send_raw("reviews", MESSAGES["p"])
        eventually(lambda: {path.partition("?")[0] for path, _ in registry.log} == {"/schemas/ids/2", "/schemas/ids/3"})
        registry.pages.status = 200
        eventually(lambda: system.find("reviews", "shop:p") and system.find("reviews", "p"))
        system.settle()
        assert {review["id"] for review in system.items("/v1/reviews")} == {"p", "shop:p", "shop:kept"}
        assert system.dead_letters() == []


def test_debezium_s_mongodb_envelope_and_nanosecond_times_are_read():
    fields = 'id = "_id"\ntext = "body"\nrating = "stars"\npublished_at = "at"\n'
    fields += '"attributes.seen" = {from = "ns", type = "epoch_ns"}'
    feed = Feed(parse_mapping("shop", f'envelope = "debezium"\n[fields]\n{fields}'.encode()))
    document = {
        "_id": {"$oid": "5f1"},
        "body": "Good",
        "stars": {"$numberLong": "4"},
        "at": {"$date": 60_000},
        "ns": 10**12 + 1999,
    }

    def event(operation, after):
        value = {"op": operation, "after": after, "source": {"connector": "mongodb", "ts_ns": 10**18}}
        key = json.dumps({"id": json.dumps(document["_id"])}).encode()
        return feed.event(Message("t", 0, key, json.dumps(value).encode(), 0, 2 * 10**12), 2 * 10**12)

    created = event("c", json.dumps(document))
    assert (created["id"], created["rating"], created["published_at"]) == ("5f1", 4, "1970-01-01T00:01:00Z")
    assert (created["attributes"]["seen"], created["updated_at"]) == (
        "1970-01-01T00:16:40.000001Z",
        "2001-09-09T01:46:40Z",
    )
    assert event("d", None).items() >= {"id": "5f1", "deleted": True}.items()
    with pytest.raises(Refused, match=r"capture\.mode"):
        event("u", None)
