"""Pages by id, all records of a type, and what changed."""

from itertools import islice
from typing import Any, Generic, Literal, TypeVar

import msgspec

from processors.table import Records
from sinks.api.route import ById, Limit, Problem, Read, Route
from sinks.api.service import Service
from sinks.documents.changes import Changed
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.sink import DocumentSink
from topics.errors import Refused
from topics.fields import instant, microseconds
from topics.pages import PageDocument
from topics.reviews import ReviewDocument
from topics.urls import normalize_url

T = TypeVar("T")


class Paging(Read):
    limit: Limit = 100
    cursor: str | None = None


class Listing(msgspec.Struct, Generic[T]):
    items: list[T]
    next: str | None


class Since(Read):
    type: Literal["review", "page", "object"]
    since: str = "0"
    limit: Limit = 100


class ChangeList(msgspec.Struct):
    changes: list[Changed]
    next: str


async def page(service: Service, query: ById) -> PageDocument:
    """A page's title and text, by its URL."""
    if found := service.sink(DocumentSink).read().pages.get(normalize_url(query.id) or ""):
        return found
    raise Problem(404, f"There is no page {query.id!r}.")


def reviews(service: Service, query: Paging) -> Listing[ReviewDocument]:
    """All reviews, in any status, in the order of their ids."""
    return _listing(service.sink(DocumentSink).read().reviews, query)


def pages(service: Service, query: Paging) -> Listing[PageDocument]:
    """All pages, in the order of their URLs."""
    return _listing(service.sink(DocumentSink).read().pages, query)


def objects(service: Service, query: Paging) -> Listing[RatedCluster]:
    """All clusters, in the order of their heads' ids."""
    documents = service.sink(DocumentSink).read()
    found = _listing(documents.clusters, query)
    return Listing([rated(documents, cluster) for cluster in found.items], found.next)


def changes(service: Service, query: Since) -> ChangeList:
    """The records that changed since a time or since an earlier answer's `next`, deletes included."""
    position = _position(query.since)
    found = list(islice(service.sink(DocumentSink).read().changes.since(query.type, position), query.limit))
    return ChangeList(found, str(found[-1].position if found else position))


def _position(since: str) -> int:
    if since.isascii() and since.isdigit() and len(since) < 19:
        return int(since)
    try:
        return max(0, microseconds(instant(since, "since")))
    except Refused as refusal:
        raise Problem(400, f"{refusal.detail}, nor the `next` of an earlier answer", parameter="since") from None


def _listing(table: Records[Any], query: Paging) -> Listing[Any]:
    rows = list(islice(table.scan(after=query.cursor), query.limit + 1))
    return Listing([value for _, value in rows[: query.limit]], rows[-2][0] if len(rows) > query.limit else None)


ROUTES = [
    Route("GET", "/v1/pages/{id}", page),
    Route("GET", "/v1/reviews", reviews),
    Route("GET", "/v1/pages", pages),
    Route("GET", "/v1/objects", objects),
    Route("GET", "/v1/changes", changes),
]
