"""Clusters and their ratings, by the id of any member."""

from typing import Annotated

import msgspec

from sinks.api.route import ById, Read, Route
from sinks.api.service import Service
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.ratings import Rating
from sinks.documents.sink import DocumentSink
from sinks.identity.lookup import find_cluster


class Ids(Read):
    ids: Annotated[str, msgspec.Meta(description="Public ids, with commas between them.")]


class RatingsById(msgspec.Struct):
    ratings: dict[str, Rating | None]


class SourceRating(msgspec.Struct):
    source: str | None
    rating: Rating


class MonthRating(msgspec.Struct):
    month: str | None
    rating: Rating


class Breakdown(msgspec.Struct):
    id: str
    rating: Rating
    by_source: list[SourceRating]
    by_month: list[MonthRating]


async def one_object(service: Service, query: ById) -> RatedCluster:
    """The cluster that a record belongs to, with its rating. A deleted id answers 410."""
    documents = service.sink(DocumentSink).read()
    return rated(documents, find_cluster(service, documents, query.id))


async def ratings(service: Service, query: Ids) -> RatingsById:
    """The ratings of many objects; null for an unknown id."""
    documents = service.sink(DocumentSink).read()
    clusters = {key: documents.cluster_of(key) for key in query.ids.split(",")}
    return RatingsById({key: documents.ratings.of(c.id) if c else None for key, c in clusters.items()})


def breakdown(service: Service, query: ById) -> Breakdown:
    """A cluster's rating by source and by month of publication, for the id of any member."""
    documents = service.sink(DocumentSink).read()
    head = find_cluster(service, documents, query.id).id
    sources, months = (documents.ratings.by(head, part) for part in ("source", "month"))
    rating = documents.ratings.of(head)
    return Breakdown(head, rating, [SourceRating(*row) for row in sources], [MonthRating(*row) for row in months])


ROUTES = [
    Route("GET", "/v1/objects/{id}", one_object),
    Route("GET", "/v1/objects/{id}/ratings", breakdown),
    Route("GET", "/v1/ratings", ratings),
]
