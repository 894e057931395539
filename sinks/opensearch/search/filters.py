"""A search's conditions and its place, as OpenSearch queries."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sinks.opensearch.client import Json
from sinks.opensearch.indexes import all_of, any_of, none_of, terms
from sinks.opensearch.search import formulas
from sinks.opensearch.search.dictionary import Session
from sinks.opensearch.search.fields import filter_term, number_field
from sinks.opensearch.search.joins import objects_of
from sinks.search.results import Request
from sinks.search.rules import IndexRules, Schema
from sinks.search.understanding.conditions import Condition, grouped
from sinks.search.understanding.ranking import kilometres_between


class Filters(NamedTuple):
    """A faceted field's plain conditions stand apart, as its own choice must not narrow its facet."""

    always: list[Json]
    chosen: dict[str, Json]
    kilometres: formulas.Formula | None


def filters_of(
    session: Session, rules: IndexRules, request: Request, conditions: Sequence[Condition], hits: Json
) -> Filters:
    """`hits` is the query for what the words find. It narrows a join that would otherwise be too large."""
    schema, always, chosen = rules.schemas[request.type], list[Json](), {}
    groups = sorted(grouped(conditions).items(), key=lambda group: group[0][0] in schema.related)
    for (field, negated, required), own in groups:
        if field in schema.related:
            met = _met(rules.schemas["object"], field, own)
            found = objects_of(session, all_of(hits, *always), met, ["key"], "filter")
            query = terms("parent", [row.values[0] for row in found])
        else:
            query = _met(schema, field, own)
        if field in request.facets and not (negated or required):
            chosen[field] = query
        else:
            always.append(none_of(query) if negated else query)
    if not request.near:
        return Filters(always, chosen, None)
    if schema.placed:
        return Filters([*always, _around(request)], chosen, formulas.kilometres_from(request.near))
    # A review is where its object is.
    found = objects_of(session, all_of(hits, *always), _around(request), ["key", "number_lat", "number_lon"], "near")
    keys, lats, lons = ([row.values[n] for row in found] for n in range(3))
    distances = dict(zip(keys, kilometres_between(request.near, lats, lons).tolist(), strict=True))
    return Filters([*always, terms("parent", keys)], chosen, formulas.looked_up("parent", distances))


def _met(schema: Schema, field: str, conditions: list[Condition]) -> Json:
    if field in schema.named("filter"):
        return terms(f"keyword_{field}", [filter_term(field, one.value) for one in conditions])
    bounds = ({"gte": one.low, "lte": one.high} for one in conditions)
    finite = ({side: bound for side, bound in own.items() if math.isfinite(bound)} for own in bounds)
    return any_of([{"range": {number_field(schema, field): own}} for own in finite])


def _around(request: Request) -> Json:
    if not (request.near and request.radius_km):
        return {"exists": {"field": "place"}}
    metres = request.radius_km * 1000 + 0.5  # a distance is rounded to the metre
    return {"geo_distance": {"distance": f"{metres:.3f}m", "place": {"lat": request.near[0], "lon": request.near[1]}}}
