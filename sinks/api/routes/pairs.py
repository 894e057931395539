"""Pairs of records: why they are one or not, which are in doubt, and people's decisions on them."""

from typing import Annotated

import msgspec

from processors.matching.catalog import Matchers, catalog_of, company_catalog
from processors.matching.scoring.explanation import Explanation, explain
from sinks.api.route import Listing, Paging, Problem, Query, Read, Route, first_page
from sinks.api.service import Receipt, Service
from sinks.api.services.forecast import Forecast, forecast, pair_version
from sinks.api.services.lookup import missing
from sinks.api.services.moderation import Version, check_version, deciding, signature
from sinks.api.visibility import sees_everything
from sinks.identity.rule_sets import active_rules
from topics.decisions import PublicId
from topics.internal.identity import pair_name, pair_of
from topics.objects import Object
from topics.reviews import Moderator

WithForecast = Annotated[bool, msgspec.Meta(description="Also say what each decision would merge or split.")]


class Asked(Read, kw_only=True):
    a: PublicId
    b: PublicId
    forecast: WithForecast = False


class Target(Query):
    a: PublicId
    b: PublicId


class OfCountry(Paging):
    country: str | None = None
    forecast: WithForecast = False


class PairDecision(msgspec.Struct, forbid_unknown_fields=True):
    same: bool  # true is a must-link, false a cannot-link
    note: Annotated[str, msgspec.Meta(max_length=1000)] | None = None
    moderator: Moderator | None = None
    version: Version | None = None  # of the forecast


class ExplainedPair(Explanation, kw_only=True):
    forecast: Forecast | None


class Decided(msgspec.Struct):
    a: str
    b: str
    same: bool
    note: str | None
    decided_at: str | None


class Uncertain(msgspec.Struct):
    a: Object
    b: Object
    score: float
    same_cluster: bool
    conflict: str | None
    note: str | None
    forecast: Forecast | None


def explain_pair(service: Service, query: Asked) -> ExplainedPair:
    """Why two records are in one cluster or are not, field by field, under the active rule set."""
    _check_distinct(query.a, query.b)
    identity = service.identity()
    a, b = identity.member(query.a), identity.member(query.b)
    if not (a and b):
        raise missing(service, query.b if a else query.a)
    cluster, rules = (documents := service.documents()).cluster_of(query.a), active_rules(identity)
    members = map(identity.member, cluster.members if cluster and query.b in cluster.members else [])
    found = explain(a, b, list(filter(None, members)), identity.decision, Matchers(rules))
    effects = forecast(documents, identity, rules, query.a, query.b) if query.forecast else None
    return ExplainedPair(**msgspec.structs.asdict(found), forecast=effects)


def uncertain_pairs(service: Service, query: OfCountry) -> Listing[Uncertain]:
    """The undecided pairs near the threshold, from the highest score down, and then near misses of a conflict.

    Two clusters are listed once, by their best pair, and not at all once any pair between them is decided.
    """
    identity, documents = service.identity(), service.documents()
    catalog, items, last = query.country and company_catalog(query.country.upper()), list[Uncertain](), None
    matchers = Matchers(rules := active_rules(identity))
    for cursor, pair, uncertain in identity.uncertain_pairs(query.cursor):
        if catalog and uncertain.catalog != catalog:
            continue
        ours, theirs = (cluster.members if (cluster := documents.cluster_of(key)) else [key] for key in pair)
        if identity.first_between(*((pair[:1], pair[1:]) if (same := ours == theirs) else (ours, theirs))) != cursor:
            continue
        if len(items) == query.limit:
            return Listing(items, last)
        if (a := identity.record(pair[0])) and (b := identity.record(pair[1])):
            matcher, last = matchers[uncertain.catalog], cursor
            found = matcher.compare(matcher.read(a), matcher.read(b))
            effects = forecast(documents, identity, rules, *pair) if query.forecast else None
            items.append(Uncertain(a, b, uncertain.score, same, found.conflict, found.note, effects))
    return Listing(items, None)


def decisions(service: Service, query: Paging) -> Listing[Decided]:
    """All must-links and cannot-links. Only a moderator gets their notes."""
    page = first_page(service.identity().notes("pair", query.cursor), query.limit, lambda row: row[0])
    items = [
        Decided(*pair_of(name), note.value["same"], note.value.get("note"), note.attributes.get("decided_at"))
        for name, note in page.items
    ]
    if not sees_everything():
        items = [msgspec.structs.replace(item, note=None) for item in items]
    return Listing(items, page.next)


async def decide(service: Service, query: Target, body: PairDecision) -> Receipt:
    """Say that two records are one, or are not. It holds whenever both exist, so it may come before they do."""
    _check_distinct(query.a, query.b)
    a, b = [await service.read(service.identity().record, key) for key in (query.a, query.b)]
    if body.same and a and b and catalog_of(a) != catalog_of(b):
        raise Problem(409, f"{catalog_of(a)} and {catalog_of(b)} are matched apart; correct the country or kind first.")
    async with deciding(service, settled=body.version is not None) as documents:
        if body.version is not None:
            present = await service.read(pair_version, documents, service.identity(), query.a, query.b)
            check_version(body.version, present, "Their clusters have changed, or someone has decided on them,")
        value = {"same": body.same, "note": body.note, "moderator": body.moderator}
        event = {"id": f"pair/{pair_name(query.a, query.b)}", "value": value}
        return await service.publish_one("decision", event | signature())


async def withdraw(service: Service, query: Target) -> Receipt:
    """Withdraw the decision on a pair, and leave it to the rule set."""
    return await service.publish_one("decision", {"id": f"pair/{pair_name(query.a, query.b)}", "deleted": True})


def _check_distinct(a: str, b: str) -> None:
    if a == b:
        raise Problem(400, "A pair needs two different ids.")


ROUTES = [
    Route("GET", "/v1/pairs/uncertain", uncertain_pairs),
    Route("GET", "/v1/pairs/decisions", decisions),
    Route("GET", "/v1/pairs/{a}/{b}", explain_pair),
    Route("PUT", "/v1/pairs/{a}/{b}", decide, status=202, scope="moderate"),
    Route("DELETE", "/v1/pairs/{a}/{b}", withdraw, status=202, scope="moderate"),
]
