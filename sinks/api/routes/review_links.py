"""Which object a review describes: why it is linked or not, the unlinked reviews, and people's decisions on them."""

import asyncio
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Literal

import msgspec

from processors.matching.linking.candidates import claimed_heads
from processors.matching.linking.mentions import name_of_mention
from sinks.api.http.batches import RejectedLines
from sinks.api.route import ById, Listing, Named, Paging, Problem, Query, Route, first_page
from sinks.api.service import Receipt, Service
from sinks.api.services.lookup import find_cluster
from sinks.api.services.moderation import Version, check_version, deciding, signature, together
from sinks.api.visibility import find_review
from sinks.identity.reader import Identity
from sinks.identity.rule_sets import Event
from topics.decisions import LinkChoice
from topics.internal.identity import Candidate, LinkCandidates
from topics.objects import Mention
from topics.packing import digest, pack
from topics.reviews import ReviewDocument

Verdict = Literal["linked", "decided", "ambiguous", "weak", "no_candidate", "no_mention"]

_EXAMPLES = 5


class OfMention(Query):
    mention: Annotated[str, msgspec.Meta(description="The `id` of a group of unlinked reviews.")]


class Choice(LinkChoice, kw_only=True):
    version: Version | None = None


class LinkReport(msgspec.Struct):
    object_id: str | None
    verdict: Verdict
    offers: list[LinkCandidates]
    version: str  # changes with the mention, the link and any decision on it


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
    version: str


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
        items.append(Unlinked(mention, review.object, count, ids, report.verdict, candidates, _group_version(ids)))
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


async def decide(service: Service, query: Named, body: Choice) -> Receipt:
    """Link a review to an object, or with null to none. It holds until the review names its object otherwise."""
    async with deciding(service, settled=body.version is not None) as documents:
        review = await service.read(find_review, documents, query.id)
        check_version(body.version, _version(review), "The review's link has changed")
        return await _decide(service, [review.id], name_of_mention(review), body, {})


async def withdraw(service: Service, query: Named) -> Receipt:
    """Withdraw the decision on a review's link, and leave it to the rule set."""
    return await service.publish_one("decision", _withdrawal(query.id))


async def decide_group(service: Service, query: OfMention, body: Choice) -> Receipt:
    """Decide alike on every review that is now in a group of unlinked ones."""
    async with deciding(service, settled=body.version is not None) as documents:
        reviews = await asyncio.to_thread(list, documents.unlinked.reviews(query.mention))
        check_version(body.version, _group_version(reviews), "The group has changed, or someone has decided on it,")
        if not reviews:
            raise Problem(404, f"No unlinked review makes the mention {query.mention!r}.")
        return await _decide(service, reviews, query.mention, body, together(len(reviews)))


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
        return LinkReport(
            review.object_id, "decided" if review.link_decided else "no_mention", offers, _version(review)
        )
    if claims := claimed_heads(offers):
        return LinkReport(review.object_id, "linked" if len(claims) == 1 else "ambiguous", offers, _version(review))
    return LinkReport(review.object_id, "weak" if offers else "no_candidate", offers, _version(review))


def _version(review: ReviewDocument) -> str:
    return f"{digest(pack([review.object, review.object_id, review.link_decided])):016x}"


def _group_version(reviews: list[str]) -> str:
    return f"{digest(pack(reviews[:_EXAMPLES])):016x}"


async def _decide(
    service: Service, reviews: list[str], mention: str, choice: Choice, shared: dict[str, int]
) -> Receipt:
    if choice.object_id:
        await service.read(find_cluster, service, service.documents(), choice.object_id)
    value = {"object_id": choice.object_id, "note": choice.note, "moderator": choice.moderator, "mention": mention}
    fields = {"value": value} | signature() | shared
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
