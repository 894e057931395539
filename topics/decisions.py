"""Decisions: what people tell the system, as ordinary versioned events."""

from typing import Annotated, Any

import msgspec

from topics.reviews import Moderator
from topics.validation.fields import MAX_PUBLIC_ID, build, identifier, invalid

PublicId = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_PUBLIC_ID, pattern=r"^[^\x00-\x1f]*$")]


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


class LinkChoice(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    object_id: PublicId | None  # of any member; null leaves the review unlinked
    note: Annotated[str, msgspec.Meta(max_length=1000)] | None = None
    moderator: Moderator | None = None


class LinkDecision(LinkChoice, kw_only=True):
    """The value of `link/ID`. It holds only while the review makes the mention that the person saw."""

    mention: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]


def decision_id(event: dict[str, Any]) -> str:
    """Unlike other ids it takes no source, and has room for two public ids."""
    given = event.get("id")
    if not isinstance(given, str) or not all(given.partition("/")) or len(given) > 4096 or "\0" in given:
        raise invalid("id", "must be a type, a slash and a subject")
    identifier(given.partition("/")[0], "id")
    return given


def read_decision(event: dict[str, Any]) -> Decision:
    return build(Decision, event | {"id": decision_id(event)})
