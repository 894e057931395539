"""JSON Schemas of the events and the AsyncAPI document of the public topics, from the types."""

import tomllib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from topics.catalogue import CLUSTERS, DEAD_LETTERS, DOCUMENTS, INPUTS, RATINGS
from topics.events import Kind
from topics.objects import Object
from topics.pages import Page
from topics.reviews import MAX_BEST, MAX_TEXT, Review
from topics.settings import KafkaSettings
from topics.topic import Topic
from topics.validation.fields import MAX_ID, MAX_PUBLIC_ID

Schema = dict[str, Any]

EVENTS: dict[Kind, type[msgspec.Struct]] = {"page": Page, "review": Review, "object": Object}

_NOTES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_CONTENT = {"page": ("html", "body_base64", "text", "title"), "review": ("text", "rating"), "object": ("name",)}
_OUTPUTS: dict[Topic[Any], str] = {
    DOCUMENTS: "The present state of each review and page, keyed review:ID or page:URL. A null value is a delete.",
    CLUSTERS: "The present state of each cluster, keyed by its head's id. A null value means that the head is gone.",
    RATINGS: "The present rating of each cluster, keyed by its head's id. A null value means that it has no votes.",
    DEAD_LETTERS: "Events that could not be processed, with their origin and reason.",
}


def event_schema(kind: Kind) -> Schema:
    """What a producer may send. An event has looser types than the record that is made from it."""
    _, models = msgspec.json.schema_components([EVENTS[kind]])
    model = models[EVENTS[kind].__name__]
    fields = _fields(model, _NOTES["event"] | _NOTES[kind])
    fields["deleted"] = {"type": ["boolean", "null"], "description": _NOTES["event"]["deleted"]}
    choices = [_having(name) for name in _CONTENT[kind]] + [_having("deleted", {"const": True})]
    if kind == "page":
        choices.append(_having("status", {"enum": [404, 410]}))
    if kind == "review":
        named = {"anyOf": [_having("id"), _having("name"), {"maxProperties": 0}]}
        mention = {"type": ["object", "null"], "properties": _fields(models["Mention"], _NOTES["object"])} | named
        fields["object"] = mention | {"description": _NOTES["review"]["object"]}
        fields["text"]["maxLength"], fields["rating"]["minimum"] = MAX_TEXT, 0
        fields["best"] |= {"exclusiveMinimum": 0, "maximum": MAX_BEST}
    key = "url" if kind == "page" else "id"
    fields[key]["type"].remove("null")
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the draft that AsyncAPI and schema registries read
        "title": f"{kind.title()} event",
        "description": f"Creates, replaces or deletes one {kind}. A null field counts as missing.",
        "type": "object",
        "properties": fields,
        "required": [key],
        "anyOf": choices,
        "examples": _NOTES["examples"][kind],
    }


def asyncapi(kafka: KafkaSettings) -> Schema:
    """The topics that other programs may write or read."""
    payloads, models = msgspec.json.schema_components(
        [topic.model for topic in _OUTPUTS], ref_template="#/components/schemas/{name}"
    )
    for payload in payloads:
        payload.pop("discriminator", None)  # AsyncAPI gives that word another form than OpenAPI
    taken = "One JSON event per message, in any partition. No key is needed."
    topics = [(INPUTS[kind], "receive", taken, event_schema(kind)) for kind in EVENTS]
    topics += [
        (topic, "send", f"{text} Read with isolation.level=read_committed.", payload)
        for (topic, text), payload in zip(_OUTPUTS.items(), payloads, strict=True)
    ]
    channels, operations = {}, {}
    for topic, action, description, payload in topics:
        policy = {"cleanup.policy": ["compact" if topic.form.compacted else "delete"]}
        channels[topic.name] = {
            "address": kafka.name(topic.name),
            "description": description,
            "messages": {"value": {"payload": payload}},
            "bindings": {"kafka": {"partitions": kafka.partitions, "topicConfiguration": policy}},
        }
        operations[f"{action}-{topic.name}"] = {"action": action, "channel": {"$ref": f"#/channels/{topic.name}"}}
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Molva", "version": version("molva")},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": models},
    }


def _fields(model: Schema, notes: dict[str, str]) -> Schema:
    fields = {}
    for name, strict in model["properties"].items():
        if name in ("_", "warnings"):  # Molva's own: the tag of the packed form, and what it could not read
            continue
        first: Schema = next((choice for choice in strict.get("anyOf", [strict]) if choice.get("type") != "null"), {})
        field = first | {"type": [first.get("type", "object"), "null"]}
        if name in ("id", "source", "author_id"):
            field |= {"type": ["string", "integer", "null"], "maxLength": MAX_PUBLIC_ID if name == "id" else MAX_ID}
        elif first.get("type") == "array":
            field["type"] = ["string", "integer", "array", "null"]
        fields[name] = field | ({"description": notes[name]} if name in notes else {})
    return fields


def _having(name: str, value: Schema | None = None) -> Schema:
    return {"required": [name], "properties": {name: value or {"not": {"enum": [None, ""]}}}}
