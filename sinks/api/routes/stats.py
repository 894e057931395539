"""How much this replica holds, and how its index stands."""

from typing import get_args

import msgspec

from sinks.api.route import Read, Route
from sinks.api.service import Service
from sinks.api.visibility import sees_everything
from sinks.documents.sink import DocumentSink
from sinks.search.index.index import Index
from sinks.search.sink import SearchSink
from topics.reviews import Status


class ByStatus(msgspec.Struct):
    total: int
    by_status: dict[str, int]


class ObjectTotals(msgspec.Struct):
    total: int
    records: int


class Stats(msgspec.Struct):
    reviews: ByStatus
    pages: ByStatus
    objects: ObjectTotals


class IndexedField(msgspec.Struct):
    type: str
    use: list[str]
    weight: float


class IndexedType(msgspec.Struct):
    """`deleted` counts the old versions whose postings await a merge."""

    documents: int
    deleted: int
    segments: int
    postings_bytes: int
    fields: dict[str, IndexedField]


class IndexState(msgspec.Struct):
    generation: str
    building: str | None
    rules_error: str | None
    types: dict[str, IndexedType]


async def stats(service: Service, query: Read) -> Stats:
    """Totals by type and status. Reviews that are not published are counted only for a moderator."""
    documents = service.sink(DocumentSink).read()
    counted = {
        status: n for status, n in documents.totals("review").items() if status == "published" or sees_everything()
    }
    reviews = dict.fromkeys(get_args(Status), 0) | counted
    pages, objects = {"published": 0, "duplicate": 0} | documents.totals("page"), documents.totals("object")
    return Stats(
        ByStatus(sum(reviews.values()), reviews),
        ByStatus(sum(pages.values()), pages),
        ObjectTotals(objects.get("clusters", 0), objects.get("records", 0)),
    )


def index_state(service: Service, query: Read) -> IndexState:
    """The index generation that serves, with its fields and sizes, and the one that is being built."""
    sink = service.sink(SearchSink)
    snapshot = sink.read()
    types = {str(kind): _describe(index) for kind, index in snapshot.indexes.items()}
    return IndexState(snapshot.rules.name, snapshot.building, sink.rules_error, types)


def _describe(index: Index) -> IndexedType:
    deleted = sum(placed.deleted for placed in index.segments)
    return IndexedType(
        sum(placed.segment.documents for placed in index.segments) - deleted,
        deleted,
        len(index.segments),
        sum(placed.segment.size for placed in index.segments),
        {name: IndexedField(f.type, list(f.use), f.weight) for name, f in index.schema.fields.items()},
    )


ROUTES = [Route("GET", "/v1/stats", stats), Route("GET", "/v1/index", index_state)]
