"""Which object a review describes: why it is linked or not, the unlinked reviews, and people's decisions on them."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Literal

import msgspec

from processors.matching.linking.candidates import claimed_heads
from processors.matching.linking.mentions import name_of_mention
from sinks.api.access import caller
from sinks.api.http.batches import RejectedLines
from sinks.api.route import ById, Listing, Named, Paging, Problem, Query, Route, first_page
from sinks.api.service import Receipt, Service
from sinks.api.services.lookup import find_cluster
from sinks.api.visibility import find_review
from sinks.identity.reader import Identity
from sinks.identity.rule_sets import Event, now
from topics.decisions import LinkChoice
from topics.internal.identity import Candidate, LinkCandidates
from topics.objects import Mention
from topics.reviews import ReviewDocument

Verdict = Literal["linked", "decided", "ambiguous", "weak", "no_candidate", "no_mention"]

_EXAMPLES = 5


class OfMention(Query):
    mention: Annotated[str, msgspec.Meta(description="The `id` of a group of unlinked reviews.")]


class LinkReport(msgspec.Struct):
    object_id: str | None
    verdict: Verdict
    offers: list[LinkCandidates]


class NamedCandidate(Candidate):
    name: str
    address: str | None
    city: str | None


class Unlinked(msgspec.Struct):
    id: str
    mention: Mention | None
    count: int
    reviews: list[str]  # the first few
    verdict: Verdict
    candidates: list[NamedCandidate]


class DecidedReview(msgspec.Struct):
    id: str
    object_id: str | None
    mention: str
    note: str | None
    decided_at: str | None
    key: str | None  # the name of the key that decided


def link(service: Service, query: ById) -> LinkReport:
    """Why a review is linked to its object, or to none: the best clusters of each catalog, with their scores."""
    review = find_review(service.documents(), query.id)
    return _report(service.identity(), review)


def unlinked(service: Service, query: Paging) -> Listing[Unlinked]:
    """The published reviews that are linked to no object, grouped by their mention, the largest group first."""
    documents, identity = service.documents(), service.identity()
    page, items = first_page(documents.unlinked.groups(query.cursor), query.limit, lambda row: row[0]), []
    for _, (mention, count) in page.items:
        ids = list(islice(documents.unlinked.reviews(mention), _EXAMPLES))
        report = _report(identity, review := find_review(documents, ids[0]))
        best = sorted((one for offer in report.offers for one in offer.candidates), key=lambda one: -one.score)
        candidates = [
            NamedCandidate(one.id, one.score, cluster.name, cluster.address, cluster.city)
            for one in best[:_EXAMPLES]
            if (cluster := documents.cluster_of(one.id))
        ]
        items.append(Unlinked(mention, review.object, count, ids, report.verdict, candidates))
    return Listing(items, page.next)


def decisions(service: Service, query: Paging) -> Listing[DecidedReview]:
    """All decisions on links, by the id of their review."""
    notes = service.identity().notes("link", query.cursor)
    found = (
        DecidedReview(
            key, v["object_id"], v["mention"], v.get("note"), *map(note.attributes.get, ("decided_at", "key"))
        )
        for key, note in notes
        if (v := note.value)
    )
    return first_page(found, query.limit)


async def decide(service: Service, query: Named, body: LinkChoice) -> Receipt:
    """Link a review to an object, or with null to none. It holds until the review names its object otherwise."""
    review = await service.read(find_review, service.documents(), query.id)
    return await _decide(service, [review.id], name_of_mention(review), body)


async def withdraw(service: Service, query: Named) -> Receipt:
    """Withdraw the decision on a review's link, and leave it to the rule set."""
    return await service.publish_one("decision", _withdrawal(query.id))


async def decide_group(service: Service, query: OfMention, body: LinkChoice) -> Receipt:
    """Decide alike on every review that is now in a group of unlinked ones."""
    unlinked_reviews = service.documents().unlinked
    if not await service.read(any, unlinked_reviews.reviews(query.mention)):
        raise Problem(404, f"No unlinked review makes the mention {query.mention!r}.")
    return await _decide(service, unlinked_reviews.reviews(query.mention), query.mention, body)


async def withdraw_group(service: Service, query: OfMention) -> Receipt:
    """Withdraw the decisions on all reviews that make a mention."""
    notes = service.identity().notes("link")
    return await _publish(service, (_withdrawal(key) for key, note in notes if note.value["mention"] == query.mention))


def _report(identity: Identity, review: ReviewDocument) -> LinkReport:
    offers = list[LinkCandidates]()
    if review.object and not review.object.id:
        offers = identity.link_candidates(name_of_mention(review))
    elif review.object_id and not review.link_decided:
        offers = [LinkCandidates("id", "sure", [Candidate(review.object_id, 1)])]
    if review.link_decided or not review.object:
        return LinkReport(review.object_id, "decided" if review.link_decided else "no_mention", offers)
    if claims := claimed_heads(offers):
        return LinkReport(review.object_id, "linked" if len(claims) == 1 else "ambiguous", offers)
    return LinkReport(review.object_id, "weak" if offers else "no_candidate", offers)


async def _decide(service: Service, reviews: Iterable[str], mention: str, choice: LinkChoice) -> Receipt:
    if choice.object_id:
        await service.read(find_cluster, service, service.documents(), choice.object_id)
    fields = {"value": msgspec.to_builtins(choice) | {"mention": mention}, "decided_at": now()}
    if caller_key := caller.get():
        fields["key"] = caller_key.name
    return await _publish(service, ({"id": f"link/{key}", **fields} for key in reviews))


def _withdrawal(review: str) -> Event:
    return {"id": f"link/{review}", "deleted": True}


async def _publish(service: Service, events: Iterable[Event]) -> Receipt:
    return await service.publish("decision", enumerate(events, 1), RejectedLines())


ROUTES = [
    Route("GET", "/v1/reviews/{id}/link", link),
    Route("PUT", "/v1/reviews/{id}/link", decide, status=202, scope="moderate"),
    Route("DELETE", "/v1/reviews/{id}/link", withdraw, status=202, scope="moderate"),
    Route("GET", "/v1/unlinked", unlinked, scope="moderate"),
    Route("PUT", "/v1/unlinked/{mention}", decide_group, status=202, scope="moderate"),
    Route("DELETE", "/v1/unlinked/{mention}", withdraw_group, status=202, scope="moderate"),
    Route("GET", "/v1/link-decisions", decisions, scope="moderate"),
]
