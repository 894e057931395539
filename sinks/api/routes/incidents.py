"""Incidents: bursts of votes, each of which a moderator decides at once."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import chain
from typing import Literal

import msgspec

from sinks.api.http.batches import RejectedLines
from sinks.api.route import ById, Listing, Named, Paging, Problem, Route, first_page
from sinks.api.routes.reviews import ReviewList
from sinks.api.service import Receipt, Service
from sinks.api.services.moderation import (
    Choice,
    Version,
    check_version,
    deciding,
    decision_event,
    together,
    withdrawal_event,
)
from sinks.documents.reader import DocumentReader
from topics.internal.votes import Incident
from topics.reviews import ReviewDocument


class ReviewsOf(Paging, kw_only=True):
    id: str


class IncidentChoice(Choice, kw_only=True):
    version: Version


class Period(msgspec.Struct):
    start: str
    reviews: int


class Timeline(msgspec.Struct):
    step: Literal["hour", "day"]
    periods: list[Period]  # those with any review; none for an incident of undated reviews


def incidents(service: Service, query: Paging) -> Listing[Incident]:
    """All incidents, decided or not. The moderators' queue has those that wait."""
    rows = service.documents().incidents.scan(after=query.cursor)
    return first_page((found for _, found in rows), query.limit)


def incident(service: Service, query: ById) -> Incident:
    """A burst of votes on one cluster, with the evidence for it."""
    return _find(service.documents(), query.id)


def reviews(service: Service, query: ReviewsOf) -> ReviewList:
    """An incident's reviews, oldest first."""
    documents = service.documents()
    found = _find(documents, query.id)
    page = first_page(documents.lists.of_incident(found, query.cursor), query.limit, lambda row: row[0])
    return ReviewList(found.reviews, list(_reviews(documents, page.items)), page.next)


def timeline(service: Service, query: ById) -> Timeline:
    """How many of an incident's reviews were published in each hour, or in each day if it lasts over two."""
    found = _find(documents := service.documents(), query.id)
    hours = Counter(cursor[:13] for cursor, _ in documents.lists.of_incident(found)) if found.first_day else Counter()
    days = Counter[str]()
    for hour, count in hours.items():
        days[hour[:10]] += count
    if days and date.fromisoformat(max(days)) - date.fromisoformat(min(days)) > timedelta(1):
        return Timeline("day", [Period(f"{day}T00:00:00Z", count) for day, count in days.items()])
    return Timeline("hour", [Period(f"{hour}:00:00Z", count) for hour, count in hours.items()])


async def decide(service: Service, query: ById, body: IncidentChoice) -> Receipt:
    """Publish or hide all of an incident's reviews that have no decision. Those that join it later wait again."""
    async with deciding(service, settled=True) as documents:
        found = await service.read(_find, documents, query.id)
        check_version(body.version, found.version, "The incident has changed, or someone has decided on it,")
        if found.published + found.hidden == found.reviews:
            raise Problem(409, "All of the incident's reviews are decided. Withdraw that decision first.")
        undecided = (r for r in _reviews(documents, documents.lists.of_incident(found)) if not r.moderation)
        shared = together(found.reviews - found.published - found.hidden) | {"object_id": found.object_id}
        return await _publish(service, (decision_event(review, body, found.id) | shared for review in undecided))


async def withdraw(service: Service, query: Named) -> Receipt:
    """Withdraw the decisions that were made on an incident as a whole. Those on single reviews stay."""
    async with deciding(service, settled=True) as documents:
        # A merge or an earlier vote gives an incident a new id, and its decisions keep the old one.
        lists, name = documents.lists, f"decided/{query.id}"

        def withdrawals() -> Iterator[object]:
            found = documents.incidents.get(query.id) if lists.size(name) else _find(documents, query.id)
            rows = chain(lists.members(name), lists.of_incident(found) if found else ())
            decided = {r.id for r in _reviews(documents, rows) if r.moderation and r.moderation.incident}
            yield from map(withdrawal_event, sorted(decided))

        return await _publish(service, withdrawals())


def _find(documents: DocumentReader, incident_id: str) -> Incident:
    if not (found := documents.incidents.get(incident_id)):
        raise Problem(404, f"There is no incident {incident_id!r}.")
    return found


def _reviews(documents: DocumentReader, rows: Iterable[tuple[str, str]]) -> Iterator[ReviewDocument]:
    return filter(None, (documents.reviews.get(key) for _, key in rows))


async def _publish(service: Service, events: Iterable[object]) -> Receipt:
    return await service.publish("decision", enumerate(events, 1), RejectedLines())


ROUTES = [
    Route("GET", "/v1/incidents", incidents, scope="moderate"),
    Route("GET", "/v1/incidents/{id}", incident, scope="moderate"),
    Route("GET", "/v1/incidents/{id}/reviews", reviews, scope="moderate"),
    Route("GET", "/v1/incidents/{id}/timeline", timeline, scope="moderate"),
    Route("POST", "/v1/incidents/{id}/moderation", decide, status=202, scope="moderate"),
    Route("DELETE", "/v1/incidents/{id}/moderation", withdraw, status=202, scope="moderate"),
]
