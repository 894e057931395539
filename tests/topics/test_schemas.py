import random
import time

import jsonschema
import msgspec
import pytest

from ops.files.reader import Rejections, read_rows
from ops.sample import FOLDER
from topics.errors import Refused
from topics.events import read_event
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument
from topics.settings import KafkaSettings
from topics.validation.schemas import EVENTS, asyncapi, event_schema


def accepted(kind, event):
    try:
        return bool(read_event(kind, event, int(time.time() * 1000)))
    except Refused:
        return False


@pytest.mark.parametrize("kind", EVENTS)
def test_the_examples_and_the_sample_pass_both_the_schema_and_molva(kind):
    schema = event_schema(kind)
    jsonschema.Draft7Validator.check_schema(schema)
    sample = [row for _, row in read_rows(str(FOLDER / f"{kind}s.ndjson"), f"{kind}s", Rejections())]
    for event in schema["examples"] + sample:
        jsonschema.Draft7Validator(schema).validate(event)
        assert accepted(kind, event)


@pytest.mark.parametrize("kind", EVENTS)
def test_the_schema_and_molva_agree_on_which_fields_are_needed(kind):
    schema, rng = event_schema(kind), random.Random(1)
    for _ in range(200):
        example = rng.choice(schema["examples"])
        event = {name: value if rng.random() < 0.8 else None for name, value in example.items() if rng.random() < 0.8}
        event |= {"best": example["best"]} if "best" in example else {}  # a schema cannot compare two fields
        assert jsonschema.Draft7Validator(schema).is_valid(event) == accepted(kind, event), event


@pytest.mark.parametrize(
    ("topic", "record"),
    [
        ("documents", ReviewDocument(id="a", text="b")),
        ("documents", PageDocument(id="https://a.example/")),
        ("clusters", Cluster(id="a", name="b", kind="company", members=["a"])),
    ],
)
def test_asyncapi_describes_what_the_public_topics_carry(topic, record):
    document = asyncapi(KafkaSettings(prefix="acme"))
    channel = document["channels"][topic]
    assert channel["address"] == f"acme.{topic}"
    schema = channel["messages"]["value"]["payload"] | {"components": document["components"]}
    validator = jsonschema.Draft7Validator(schema)
    validator.validate(msgspec.json.decode(msgspec.json.encode(record)))
    assert not validator.is_valid({"id": 5})
