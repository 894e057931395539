"""The moderators' queue, and their decisions."""

from typing import Literal

import msgspec

from processors.quality.status import wording
from sinks.api.route import ById, Named, Paging, Route
from sinks.api.routes.reviews import ReviewList, listed
from sinks.api.service import Receipt, Service
from sinks.api.visibility import find_review
from sinks.documents.sink import DocumentSink
from topics.reviews import Moderation


class Queue(Paging):
    status: Literal["pending", "flagged", "spam", "duplicate", "hidden"] = "pending"


def queue(service: Service, query: Queue) -> ReviewList:
    """The reviews that wait for a moderator, oldest first; or those flagged, rejected, found to be copies or hidden."""
    return listed(service.sink(DocumentSink).read(), f"queue/{query.status}", query.limit, query.cursor)


async def decide(service: Service, query: ById, body: Moderation) -> Receipt:
    """Publish or hide a review, with a reason. The decision outranks every check, and outlasts a recrawl."""
    review = find_review(service.sink(DocumentSink).read(), query.id)
    body.wording = wording(review) if body.action == "publish" else None
    return await service.publish_one("decision", {"id": f"moderation/{query.id}", "value": msgspec.to_builtins(body)})


async def withdraw(service: Service, query: Named) -> Receipt:
    """Withdraw a moderator's decision, and leave the review to the checks again."""
    return await service.publish_one("decision", {"id": f"moderation/{query.id}", "deleted": True})


ROUTES = [
    Route("GET", "/v1/moderation", queue, scope="moderate"),
    Route("POST", "/v1/reviews/{id}/moderation", decide, status=202, scope="moderate"),
    Route("DELETE", "/v1/reviews/{id}/moderation", withdraw, status=202, scope="moderate"),
]
