"""Pages by id, and all records of a type."""

import asyncio
from collections.abc import Iterator
from typing import Annotated, TypeVar

import msgspec

from sinks.api.route import ById, Listing, Paging, Problem, Route, first_page
from sinks.api.routes.reviews import Passage, passages_in
from sinks.api.service import Service
from sinks.api.visibility import visible
from sinks.documents.keyed import Keyed
from sinks.documents.rated import RatedCluster, rated
from topics.pages import PageDocument
from topics.ratings import ClusterRating
from topics.reviews import ReviewDocument
from topics.validation.page_ids import normalize_url

T = TypeVar("T")


class Objects(Paging):
    id: Annotated[tuple[str, ...], msgspec.Meta(max_length=100, description="Only the clusters of these members.")] = ()


class PagePassages(msgspec.Struct):
    passages: list[Passage]
    original_passages: list[Passage]


async def page(service: Service, query: ById) -> PageDocument:
    """A page's title and text, by its URL."""
    if found := await service.read(service.documents().pages.get, normalize_url(query.id) or ""):
        return found
    raise Problem(404, f"There is no page {query.id!r}.")


async def page_passages(service: Service, query: ById) -> PagePassages:
    """The words that a duplicate page has in common with its original, as they stand in each."""
    copy = await page(service, query)
    original = await service.read(service.documents().pages.get, copy.duplicate_of or "")
    own, theirs = copy.text or "", (original and original.text) or ""
    return PagePassages(
        *[await asyncio.to_thread(passages_in, "text", *texts) for texts in ((own, theirs), (theirs, own))]
    )


def reviews(service: Service, query: Paging) -> Listing[ReviewDocument]:
    """All reviews that the key may see, in the order of their ids."""
    return first_page(visible(_rows(service.documents().reviews, query)), query.limit)


def pages(service: Service, query: Paging) -> Listing[PageDocument]:
    """All pages, in the order of their URLs."""
    return first_page(_rows(service.documents().pages, query), query.limit)


def objects(service: Service, query: Objects) -> Listing[RatedCluster]:
    """All clusters, in the order of their heads' ids."""
    documents = service.documents()
    if query.id:
        heads = {head for head in documents.heads_of(query.id) if head and head > (query.cursor or "")}
        found = first_page(filter(None, documents.clusters.get_many(sorted(heads))), query.limit)
    else:
        found = first_page(_rows(documents.clusters, query), query.limit)
    return Listing([rated(documents, cluster) for cluster in found.items], found.next)


def ratings(service: Service, query: Paging) -> Listing[ClusterRating]:
    """All ratings as the `ratings` topic has them, in the order of their heads' ids."""
    return first_page(_rows(service.documents().ratings.full, query), query.limit)


def _rows(table: Keyed[T], query: Paging) -> Iterator[T]:
    return (record for _, record in table.scan(after=query.cursor))


ROUTES = [
    Route("GET", "/v1/pages/{id}", page),
    Route("GET", "/v1/pages/{id}/passages", page_passages),
    Route("GET", "/v1/reviews", reviews),
    Route("GET", "/v1/pages", pages),
    Route("GET", "/v1/objects", objects),
    Route("GET", "/v1/cluster-ratings", ratings),
]
