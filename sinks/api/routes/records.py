"""The source records behind the clusters, and the candidates behind a review's link."""

from typing import Literal

import msgspec

from processors.matching.linking.candidates import claimed_heads
from processors.matching.linking.mentions import mention_name, mention_of
from sinks.api.route import ById, Listing, Paging, Route, first_page
from sinks.api.service import Service
from sinks.api.services.lookup import find_cluster
from sinks.api.visibility import find_review
from sinks.documents.sink import DocumentSink
from sinks.identity.sink import IdentitySink
from topics.internal.identity import Candidate, LinkCandidates
from topics.objects import Object
from topics.packing import pack


class OfSource(Paging):
    source: str | None = None


class LinkReport(msgspec.Struct):
    object_id: str | None
    verdict: Literal["linked", "ambiguous", "weak", "no_candidate", "no_mention"]
    offers: list[LinkCandidates]


def records(service: Service, query: OfSource) -> Listing[Object]:
    """Objects as their sources gave them, in the order of their ids."""
    found = service.sink(IdentitySink).read().records(f"{query.source}:" if query.source else "", query.cursor)
    return first_page((record for record in found if query.source in (None, record.source)), query.limit)


def members(service: Service, query: ById) -> Listing[Object]:
    """The records of a cluster, its head first."""
    cluster = find_cluster(service, service.sink(DocumentSink).read(), query.id)
    return Listing(list(filter(None, map(service.sink(IdentitySink).read().record, cluster.members))), None)


def link(service: Service, query: ById) -> LinkReport:
    """Why a review is linked to its object, or to none: the best clusters of each catalog, with their scores."""
    review = find_review(service.sink(DocumentSink).read(), query.id)
    if not (mention := mention_of(review)):
        return LinkReport(None, "no_mention", [])
    if mention.id and review.object_id:
        return LinkReport(review.object_id, "linked", [LinkCandidates("id", "sure", [Candidate(review.object_id, 1)])])
    offers = service.sink(IdentitySink).read().link_candidates(mention_name(pack(mention)))
    if claims := claimed_heads(offers):
        return LinkReport(review.object_id, "linked" if len(claims) == 1 else "ambiguous", offers)
    return LinkReport(review.object_id, "weak" if offers else "no_candidate", offers)


ROUTES = [
    Route("GET", "/v1/records", records),
    Route("GET", "/v1/objects/{id}/records", members),
    Route("GET", "/v1/reviews/{id}/link", link),
]
