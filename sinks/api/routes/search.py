"""Ranked and parametric search."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from sinks.api.route import Limit, Problem, Read, Route
from sinks.api.service import Service
from sinks.api.services.searching import Correct, Near, Radius, Value, searched
from sinks.api.visibility import sees_everything
from sinks.documents.ratings import Rating
from sinks.search.errors import Deadline
from sinks.search.records import Type
from sinks.search.results import FacetValue, Found, Reason, Request
from sinks.search.rules import Schema
from sinks.search.searcher import Searcher
from sinks.search.understanding.conditions import Condition, condition, parse_condition, point
from sinks.search.understanding.plan import Clause, Correction
from sinks.search.understanding.snippets import Highlighter, Passage
from sinks.search.values import analyzer_ids_of, texts_of

MAX_QUERY = 4000

Values = Annotated[tuple[Value, ...], Meta(max_length=100)]


class Search(Read):
    q: Annotated[
        str, Meta(max_length=MAX_QUERY, description='Words, "a phrase", +required, -excluded and field:value.')
    ] = ""
    type: Type = "review"
    match: Annotated[Literal["any", "all"], Meta(description="Whether a hit needs every word.")] = "any"
    filter: Annotated[Values, Meta(description="field:value, field:low..high, or either after a minus or a plus.")] = ()
    object: Annotated[Values, Meta(description="The reviews of an object, by any member's id.")] = ()
    source: Values = ()
    lang: Values = ()
    rating: Annotated[Values, Meta(description="On five stars: 5, 4..5 or ..2.")] = ()
    date: Annotated[Values, Meta(description="When published or fetched: 2024, or 2024-01..2024-06-30.")] = ()
    sentiment: Annotated[Values, Meta(description="positive, negative, neutral, or a range within -1..1.")] = ()
    status: tuple[Literal["published", "pending", "duplicate", "spam", "hidden", "any"], ...] = ()
    near: Near = None
    radius_km: Radius = None
    correct: Correct = True
    sort: Annotated[Value | None, Meta(description="score, distance, a field, or -field from the highest.")] = None
    facets: Annotated[Values, Meta(description="Fields to count the hits by, with commas between them.")] = ()
    limit: Limit = 10
    cursor: Annotated[Value | None, Meta(description="The `next` of the page before.")] = None
    explain: bool = False


class Mentions(msgspec.Struct):
    """The published reviews by which an object was found: how many, and the one that matches best."""

    count: int
    review_id: str
    snippet: str | None


class Hit(msgspec.Struct):
    id: str
    score: float
    snippet: Annotated[str | None, Meta(description="Escaped HTML, with <mark> around what matched.")]
    fields: Annotated[dict[str, Any], Meta(description="Those that the index rules return.")]
    rating: Annotated[Rating | None, Meta(description="An object's.")]
    mentions: Mentions | None
    distance_km: float | None
    explanation: list[Reason] | None


class Hits(msgspec.Struct):
    total: int
    hits: list[Hit]
    corrections: list[Correction]
    facets: dict[str, list[FacetValue]]
    next: str | None


async def find(service: Service, query: Search) -> Hits:
    """Search reviews, pages or objects by words, by filters, or by both.

    Only published records are found, unless `status` asks for others. For reviews that needs the scope `moderate`.
    """
    published_only = query.type == "review" and not sees_everything()
    if published_only and set(query.status) - {"published"}:
        raise Problem(
            403, "status: finding reviews that are not published needs the scope moderate", parameter="status"
        )
    return await searched(service, query.q, query.limit, partial(_find, query, published_only))


def _find(query: Search, published_only: bool, searcher: Searcher, deadline: Deadline) -> Hits:
    schema = searcher.rules.schemas[query.type]
    request = Request(
        query.type,
        query.q,
        list(_conditions(schema, query)),
        match_all=query.match == "all",
        any_status="any" in query.status,
        near=point(query.near) if query.near else None,
        radius_km=query.radius_km,
        sort=query.sort,
        correct=query.correct,
        limit=query.limit,
        cursor=query.cursor,
        facets=list(dict.fromkeys(name.strip() for names in query.facets for name in names.split(",") if name)),
        explain=query.explain,
        published_only=published_only,
    )
    found = searcher.search(request)
    return Hits(
        found.total,
        list(_hits(searcher, schema, found, deadline)),
        found.plan.corrections,
        found.facets or {},
        found.next,
    )


def _conditions(schema: Schema, query: Search) -> Iterator[Condition]:
    """The named parameters are short for filters. An empty one, as a form sends, is none."""
    yield from (parse_condition(schema, text) for text in query.filter if text)
    fields = {"object": "object_id", "date": "published_at" if query.type == "review" else "fetched_at"}
    for parameter in ("object", "source", "lang", "rating", "date", "sentiment"):
        for value in filter(None, getattr(query, parameter)):
            field = "mood" if parameter == "sentiment" and value in ("positive", "negative", "neutral") else parameter
            yield condition(schema, fields.get(field, field), value, parameter)
    if "any" not in query.status and query.status != ("published",):
        yield from (condition(schema, "status", status, "status") for status in query.status)


def _hits(searcher: Searcher, schema: Schema, found: Found, deadline: Deadline) -> Iterator[Hit]:
    records, clauses, mentioned = found.records, found.plan.clauses, found.mentions or [None] * len(found.records)
    returned = {name: schema.values(name, records) for name in schema.named("return")}
    quoted = _passages(searcher.rules.schemas["review"], [one.best for one in mentioned if one], clauses)
    for n, (record, passage, said) in enumerate(
        zip(records, _passages(schema, records, clauses), mentioned, strict=True)
    ):
        deadline.check()
        mentions = None
        if said:
            mentions = Mentions(said.reviews, said.best.id, (quote := next(quoted)).html)
            passage = max(passage, quote, key=lambda one: one.clauses)
        yield Hit(
            record.id,
            found.scores[n],
            passage.html,
            {name: values[n] for name, values in returned.items()},
            searcher.documents.ratings.of(record.id) if schema.type == "object" else None,
            mentions,
            found.distances[n],
            found.reasons[n] if found.reasons else None,
        )


def _passages(schema: Schema, records: list[Any], clauses: list[Clause]) -> Iterator[Passage]:
    highlighter = Highlighter(clauses, schema.names)
    texts = {name: texts_of(schema, name, records) for name in dict.fromkeys(schema.searched + schema.named("snippet"))}
    for n, analyzer_id in enumerate(analyzer_ids_of(records, [texts[name] for name in schema.searched])):
        yield highlighter.passage({name: texts[name][n] for name in schema.named("snippet")}, analyzer_id)


ROUTES = [Route("GET", "/v1/search", find)]
