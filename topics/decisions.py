"""Decisions: what people tell the system, as ordinary versioned events."""

from typing import Any

import msgspec

from topics.validation.fields import build, identifier, invalid


class Decision(msgspec.Struct, kw_only=True, omit_defaults=True, tag="decision", tag_field="_"):
    """A decision's id is its type, a slash and its subject, as in `rules/active`."""

    id: str
    value: dict[str, Any] = msgspec.field(default_factory=dict)
    source: str | None = None
    updated_at: str | None = None
    attributes: dict[str, Any] = msgspec.field(default_factory=dict)

    @property
    def type(self) -> str:
        return self.id.partition("/")[0]

    @property
    def subject(self) -> str:
        return self.id.partition("/")[2]


def decision_id(event: dict[str, Any]) -> str:
    """Unlike other ids it takes no source, and has room for two public ids."""
    given = event.get("id")
    if not isinstance(given, str) or not all(given.partition("/")) or len(given) > 4096 or "\0" in given:
        raise invalid("id", "must be a type, a slash and a subject")
    identifier(given.partition("/")[0], "id")
    return given


def read_decision(event: dict[str, Any]) -> Decision:
    return build(Decision, event | {"id": decision_id(event)})
