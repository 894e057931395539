"""What changed, for a client that keeps a copy."""

from typing import Literal

import msgspec

from sinks.api.route import Limit, Problem, Read, Route
from sinks.api.service import Service
from sinks.api.visibility import sees_everything, visible
from sinks.documents.changes import Changed, Since
from topics.errors import Refused
from topics.validation.fields import instant, microseconds


class ChangesSince(Read):
    type: Literal["review", "page", "object", "rating"]
    since: str = "0"
    limit: Limit = 100


class ChangeList(msgspec.Struct):
    changes: list[Changed]
    next: str


def changes(service: Service, query: ChangesSince) -> ChangeList:
    """The records or ratings that changed since a time or since an earlier answer's `next`, deletes included.

    A review that the key may not see counts as deleted, so that a copy drops it once it is hidden.
    """
    position, _, progress = query.since.partition("~")
    documents = service.documents()
    found, reached = documents.changes.page(query.type, Since(_position(position), progress), query.limit)
    if query.type == "review" and not sees_everything():
        shown = {review.id for review in visible(documents.reviews.get_many(change.id for change in found))}
        found = [msgspec.structs.replace(change, deleted=change.id not in shown) for change in found]
    elif query.type == "rating":
        for change, rating in zip(found, documents.ratings.summaries.get_many(c.id for c in found), strict=True):
            change.rating = rating
    return ChangeList(found, str(reached))


def _position(since: str) -> int:
    if since.isascii() and since.isdigit() and len(since) < 19 and len(since) not in (4, 8):  # not a year or a day
        return int(since)
    try:
        return max(0, microseconds(instant(since, "since")))
    except Refused as refusal:
        raise Problem(400, f"{refusal.detail}, nor the `next` of an earlier answer", parameter="since") from None


ROUTES = [Route("GET", "/v1/changes", changes)]
