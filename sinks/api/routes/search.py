"""Ranked search."""

from typing import Annotated, Literal

import msgspec

from sinks.api.route import Limit, Read, Route
from sinks.api.service import Service
from sinks.search.sink import SearchSink


class Search(Read):
    q: str
    type: Literal["review", "page", "object"] = "review"
    limit: Limit = 10
    cursor: Annotated[int, msgspec.Meta(ge=0)] = 0


class Hit(msgspec.Struct):
    id: str
    score: float


class Hits(msgspec.Struct):
    total: int
    hits: list[Hit]
    next: str | None


def search(service: Service, query: Search) -> Hits:
    """The records that hold any of the words, by BM25."""
    found, end = service.sink(SearchSink).search(query.type, query.q), query.cursor + query.limit
    return Hits(len(found), [Hit(*hit) for hit in found[query.cursor : end]], str(end) if end < len(found) else None)


ROUTES = [Route("GET", "/v1/search", search)]
