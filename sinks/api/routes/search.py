"""Ranked and parametric search."""

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from sinks.api.route import Limit, Problem, Read, Route
from sinks.api.service import Service
from sinks.api.visibility import sees_everything
from sinks.documents.ratings import Rating
from sinks.documents.tables import Documents
from sinks.search.index.inverting import analyzer_ids_of, texts_of
from sinks.search.query.errors import BadParameter, Deadline
from sinks.search.query.filters import Condition, condition, parse_condition, point
from sinks.search.query.scoring import Reason
from sinks.search.query.search import FacetValue, Found, Request, search
from sinks.search.query.snippets import Highlighter
from sinks.search.records import Type
from sinks.search.rules import Schema
from sinks.search.sink import SearchSink
from sinks.search.warmup import warm_up

MAX_QUERY = 4000

_THREADS = min(4, max(2, os.cpu_count() or 0))  # more than cores would take time from the event loop
# Long queries and large pages wait only for each other.
_LIGHT, _HEAVY = ThreadPoolExecutor(_THREADS, "search"), ThreadPoolExecutor(1, "heavy-search")
_LIGHT_QUERY, _LIGHT_LIMIT = 120, 100

Value = Annotated[str, Meta(max_length=2100)]
Values = Annotated[tuple[Value, ...], Meta(max_length=100)]


class Search(Read):
    q: Annotated[
        str, Meta(max_length=MAX_QUERY, description='Words, "a phrase", +required, -excluded and field:value.')
    ] = ""
    type: Type = "review"
    match: Annotated[Literal["any", "all"], Meta(description="Whether a hit needs every word.")] = "any"
    filter: Annotated[Values, Meta(description="field:value, field:low..high, or either after a minus.")] = ()
    object: Annotated[Values, Meta(description="The reviews of an object, by any member's id.")] = ()
    source: Values = ()
    lang: Values = ()
    rating: Annotated[Values, Meta(description="On five stars: 5, 4..5 or ..2.")] = ()
    date: Annotated[Values, Meta(description="When published or fetched: 2024, or 2024-01..2024-06-30.")] = ()
    sentiment: Annotated[Values, Meta(description="positive, negative, neutral, or a range within -1..1.")] = ()
    status: tuple[Literal["published", "pending", "duplicate", "spam", "hidden", "any"], ...] = ()
    near: Annotated[Value | None, Meta(description="Latitude and longitude, as in 41.01,28.98.")] = None
    radius_km: Annotated[float, Meta(gt=0, le=21_000)] | None = None
    sort: Annotated[Value | None, Meta(description="score, distance, a field, or -field from the highest.")] = None
    facets: Annotated[Values, Meta(description="Fields to count the hits by, with commas between them.")] = ()
    limit: Limit = 10
    cursor: Annotated[Value | None, Meta(description="The `next` of the page before.")] = None
    explain: bool = False


class Hit(msgspec.Struct):
    id: str
    score: float
    snippet: Annotated[str | None, Meta(description="Escaped HTML, with <mark> around what matched.")]
    fields: Annotated[dict[str, Any], Meta(description="Those that the index rules return.")]
    rating: Annotated[Rating | None, Meta(description="An object's.")]
    distance_km: float | None
    explanation: list[Reason] | None


class Hits(msgspec.Struct):
    total: int
    hits: list[Hit]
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
    if not warm_up.cache_info().currsize:  # the first start compiles, which is no query's fault
        await asyncio.to_thread(warm_up)
    light = len(query.q) <= _LIGHT_QUERY and query.limit <= _LIGHT_LIMIT
    deadline = Deadline(service.sink(SearchSink).limits.seconds)
    pool = _LIGHT if light else _HEAVY
    answer = await asyncio.wrap_future(pool.submit(_attempt, service, query, deadline, published_only))
    if isinstance(answer, Problem):
        raise answer
    return answer


def _attempt(service: Service, query: Search, deadline: Deadline, published_only: bool) -> Hits | Problem:
    """A problem is returned, since a traceback in a future would pin the search's snapshots until a collection."""
    try:
        return _find(service, query, deadline, published_only)
    except BadParameter as error:
        return Problem(400, str(error), parameter=error.parameter)
    except TimeoutError as error:
        return Problem(504, str(error))


def _find(service: Service, query: Search, deadline: Deadline, published_only: bool) -> Hits:
    deadline.check()
    snapshot = service.sink(SearchSink).read()
    schema, documents = snapshot.rules.schemas[query.type], snapshot.stored.documents
    request = Request(
        query.type,
        query.q,
        list(_conditions(schema, query)),
        match_all=query.match == "all",
        any_status="any" in query.status,
        near=point(query.near) if query.near else None,
        radius_km=query.radius_km,
        sort=query.sort,
        limit=query.limit,
        cursor=query.cursor,
        facets=list(dict.fromkeys(name.strip() for names in query.facets for name in names.split(",") if name)),
        explain=query.explain,
        published_only=published_only,
    )
    found = search(snapshot, request, deadline, lambda member: documents.head_of(member) or member)
    return Hits(found.total, list(_hits(schema, found, documents, deadline)), found.facets, found.next)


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


def _hits(schema: Schema, found: Found, documents: Documents, deadline: Deadline) -> Iterator[Hit]:
    records, highlighter = found.records, Highlighter(found.clauses)
    returned = {name: schema.values(name, records) for name in schema.named("return")}
    texts = {name: texts_of(schema, name, records) for name in schema.named("snippet")}
    analyzer_ids = analyzer_ids_of(records, [texts_of(schema, name, records) for name in schema.searched])
    for n, record in enumerate(records):
        deadline.check()
        yield Hit(
            record.id,
            found.scores[n],
            highlighter.snippet({name: values[n] for name, values in texts.items()}, analyzer_ids[n]),
            {name: values[n] for name, values in returned.items()},
            documents.ratings.of(record.id) if schema.type == "object" else None,
            found.distances[n] if found.distances else None,
            found.reasons[n] if found.reasons else None,
        )


ROUTES = [Route("GET", "/v1/search", find)]
