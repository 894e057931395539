"""The moderators' queue, and their decisions on single reviews."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import msgspec
from msgspec.structs import asdict

from sinks.api.route import ById, Named, Paging, Route, first_page
from sinks.api.service import Receipt, Service
from sinks.api.services.moderation import (
    Choice,
    Version,
    check_version,
    deciding,
    decision_event,
    version_of,
    withdrawal_event,
)
from sinks.api.visibility import find_review
from sinks.documents.lists import INCIDENT, queue_name
from sinks.documents.reader import DocumentReader
from topics.internal.votes import Incident
from topics.reviews import ReviewDocument


class Queue(Paging):
    status: Literal["pending", "flagged", "spam", "duplicate", "hidden"] = "pending"
    object: Annotated[str | None, msgspec.Meta(description="The id of any member of a cluster.")] = None
    author: Annotated[str | None, msgspec.Meta(description="`source:author_id`, or `author_id` alone.")] = None
    reason: Annotated[str | None, msgspec.Meta(description="One of a review's `reasons` or `flags`.")] = None


class QueueItem(ReviewDocument, kw_only=True, tag="review"):
    """A review. With `incident`, it stands for all the reviews that wait with it."""

    version: str
    incident: Incident | None


class QueuePage(msgspec.Struct):
    total: int
    items: list[QueueItem]
    next: str | None


class ReviewChoice(Choice, kw_only=True):
    version: Version | None = None


class Withdrawal(Named):
    version: Version | None = None


def queue(service: Service, query: Queue) -> QueuePage:
    """What waits for a moderator, oldest first; or the reviews flagged, rejected, found to be copies or hidden.

    An incident is one item, except in an author's queue.
    """
    documents = service.documents()
    head = query.object and (documents.head_of(query.object) or query.object)
    given = {"author": query.author, "object": head, "reason": query.reason}
    parts = [(field, value) for field, value in given.items() if value]
    name = queue_name(query.status, *parts[0]) if parts else queue_name(query.status)

    def fitting(after: str | None) -> Iterator[tuple[str, QueueItem]]:
        for cursor, item in _items(documents, documents.lists.members(name, after)):
            if head in (None, "", item.object_id) and query.reason in (None, "", *item.reasons, *item.flags):
                yield cursor, item

    page = first_page(fitting(query.cursor), query.limit, lambda row: row[0])
    total = sum(1 for _ in fitting(None)) if len(parts) > 1 else documents.lists.size(name)
    return QueuePage(total, [item for _, item in page.items], page.next)


async def decide(service: Service, query: ById, body: ReviewChoice) -> Receipt:
    """Publish or hide a review, with a reason. The decision outranks every check, and outlasts a recrawl."""
    async with deciding(service, settled=body.version is not None) as documents:
        review = await service.read(_as_seen, documents, query.id, body.version)
        return await service.publish_one("decision", decision_event(review, body))


async def withdraw(service: Service, query: Withdrawal) -> Receipt:
    """Withdraw a moderator's decision, and leave the review to the checks again."""
    async with deciding(service, settled=query.version is not None) as documents:
        if query.version is not None:
            await service.read(_as_seen, documents, query.id, query.version)
        return await service.publish_one("decision", withdrawal_event(query.id))


def _as_seen(documents: DocumentReader, review_id: str, version: str | None) -> ReviewDocument:
    review = find_review(documents, review_id)
    check_version(version, version_of(review), "The review has changed, or someone has decided on it,")
    return review


def _items(documents: DocumentReader, rows: Iterable[tuple[str, str]]) -> Iterator[tuple[str, QueueItem]]:
    """An incident and its reviews come on two topics, so for a moment it may have none, and is left out."""
    for cursor, key in rows:
        incident = documents.incidents.get(key.removeprefix(INCIDENT)) if key.startswith(INCIDENT) else None
        shown = next(documents.lists.of_incident(incident, waiting=True), ("", ""))[1] if incident else key
        if review := documents.reviews.get(shown):
            yield cursor, QueueItem(**asdict(review), version=version_of(review), incident=incident)


ROUTES = [
    Route("GET", "/v1/moderation", queue, scope="moderate"),
    Route("POST", "/v1/reviews/{id}/moderation", decide, status=202, scope="moderate"),
    Route("DELETE", "/v1/reviews/{id}/moderation", withdraw, status=202, scope="moderate"),
]
