"""The schemas of the events and the topics."""

from typing import Any, Literal

from sinks.api.route import Query, Route
from sinks.api.service import Service
from topics.settings import KafkaSettings
from topics.validation.schemas import asyncapi, event_schema


class OfKind(Query):
    kind: Literal["page", "review", "object"]


def schema(service: Service, query: OfKind) -> dict[str, Any]:
    """The JSON Schema of an event."""
    return event_schema(query.kind)


def topics(service: Service, query: Query) -> dict[str, Any]:
    """The AsyncAPI document of the public topics."""
    return asyncapi(service.settings.get(KafkaSettings))


ROUTES = [Route("GET", "/schemas/{kind}", schema, scope="open"), Route("GET", "/asyncapi.json", topics, scope="open")]
