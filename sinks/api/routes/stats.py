"""How much the service holds, and how its index stands."""

from typing import get_args

import msgspec

from sinks.api.route import Read, Route
from sinks.api.service import Service
from sinks.api.visibility import sees_everything
from sinks.search.searcher import IndexState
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


def stats(service: Service, query: Read) -> Stats:
    """Totals by type and status. Reviews that are not published are counted only for a moderator."""
    documents = service.documents()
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
    return service.backend.index_state()


ROUTES = [Route("GET", "/v1/stats", stats), Route("GET", "/v1/index", index_state)]
