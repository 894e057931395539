"""Clusters and their ratings, by the id of any member."""

import asyncio
from typing import Annotated

import msgspec

from sinks.api.route import ById, Problem, Read, Route
from sinks.api.service import Service
from sinks.api.services.lookup import find_cluster, missing
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.ratings import Rating, rating_of

_MOST_IDS, _IDS_ON_THE_LOOP = 1000, 20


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
    return await service.read(_rated_cluster, service, query.id)


def _rated_cluster(service: Service, member: str) -> RatedCluster:
    documents = service.documents()
    if member not in (cluster := find_cluster(service, documents, member)).members:
        raise missing(service, member)
    return rated(documents, cluster)


async def ratings(service: Service, query: Ids) -> RatingsById:
    """The ratings of up to 1,000 objects; null for an unknown id."""
    if len(ids := query.ids.split(",")) > _MOST_IDS:
        raise Problem(400, f"ids: has {len(ids)} ids and the limit is {_MOST_IDS}", parameter="ids")
    if len(ids) <= _IDS_ON_THE_LOOP:
        return await service.read(_look_up, service, ids)
    return await asyncio.to_thread(_look_up, service, ids)


def _look_up(service: Service, ids: list[str]) -> RatingsById:
    documents = service.backend.documents(scans=False)
    heads = zip(ids, documents.heads_of(ids), strict=True)
    return RatingsById({key: documents.ratings.of(head) if head else None for key, head in heads})


def breakdown(service: Service, query: ById) -> Breakdown:
    """A cluster's rating by source and by month of publication, for the id of any member."""
    documents = service.documents()
    head = find_cluster(service, documents, query.id).id
    found = documents.ratings.full.get(head)
    sources, months = (found.sources, found.months) if found else ({}, {})
    return Breakdown(
        head,
        documents.ratings.of(head),
        [SourceRating(source or None, rating_of([subtotal])) for source, subtotal in sources.items()],
        [MonthRating(month or None, rating_of([subtotal])) for month, subtotal in months.items()],
    )


ROUTES = [
    Route("GET", "/v1/objects/{id}", one_object),
    Route("GET", "/v1/objects/{id}/ratings", breakdown),
    Route("GET", "/v1/ratings", ratings),
]
