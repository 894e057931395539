"""Making a moderator's decisions, and refusing those on something that has changed since it was read."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

import msgspec

from processors.quality.status import wording
from sinks.api.access import caller
from sinks.api.route import Problem
from sinks.api.service import Service
from sinks.api.settings import ServiceSettings
from sinks.documents.reader import DocumentReader
from sinks.identity.rule_sets import now
from topics.packing import digest, pack
from topics.reviews import Moderation, Moderator, Reason, ReviewDocument

Version = Annotated[str, msgspec.Meta(description="The `version` that the moderator saw. If it has changed: 409.")]


class Choice(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    action: Literal["publish", "hide"]
    reason: Reason
    moderator: Moderator | None = None


def version_of(review: ReviewDocument) -> str:
    """It changes with all that the author gave and with any decision, but not when a feed repeats the review."""
    given = review.full_text, review.rating, review.best, review.author, review.author_id, review.object, review.photos
    return f"{digest(pack([given, review.moderation])):016x}"


def check_version(seen: str | None, present: str, what: str) -> None:
    if seen not in (None, present):
        raise Problem(409, f"{what} since that version. Read it again.", version=present)


@asynccontextmanager
async def deciding(service: Service, *, settled: bool) -> AsyncIterator[DocumentReader]:
    """The documents to decide on. With `settled`, they show every edit and decision that was accepted before."""
    if not settled:
        yield service.documents()
        return
    async with service.deciding:
        await service.gateway.settle(None, service.settings.get(ServiceSettings).after_seconds)
        yield service.documents()


def decision_event(review: ReviewDocument, choice: Choice, incident: str | None = None) -> dict[str, Any]:
    key = caller.get()
    decision = Moderation(
        action=choice.action,
        reason=choice.reason,
        moderator=choice.moderator,
        wording=wording(review) if choice.action == "publish" else None,
        key=key.name if key else None,
        incident=incident,
    )
    return {"id": f"moderation/{review.id}", "value": msgspec.to_builtins(decision)}


def together(reviews: int) -> dict[str, int]:
    """The fields that make the decisions on some reviews one entry of the history."""
    return {"together": reviews, "together_at": time.time_ns() // 1000}


def signature() -> dict[str, str]:
    """The fields that say when a decision on a pair or a link was made, and with which key."""
    return {"decided_at": now()} | ({"key": key.name} if (key := caller.get()) else {})


def withdrawal_event(review_id: str) -> dict[str, Any]:
    return {"id": f"moderation/{review_id}", "deleted": True}
