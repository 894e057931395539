"""Joins between indexes, made at query time from the keys of one side. So a company's edit rewrites no review."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sinks.opensearch.client import Json
from sinks.opensearch.indexes import all_of, terms
from sinks.opensearch.search.dictionary import Session
from sinks.search.errors import BadParameter
from sinks.search.records import Type

MOST_JOINED = 50_000
"""OpenSearch's default limits are 65,535 buckets in an answer and 65,536 terms in a query."""


class Row(NamedTuple):
    values: list[Any]  # of the fields that were asked for. A document has a row for each value of a list
    matches: list[bool]  # for each of the queries that were asked about
    documents: int


def rows(
    session: Session, kind: Type, query: Json, fields: Sequence[str], about: Sequence[Json] = ()
) -> list[Row] | None:
    """The distinct values that some fields have in a query's hits, or None if they are too many to join."""
    sources = [{field: {"terms": {"field": field}}} for field in fields]
    matches = {str(n): {"filter": one} for n, one in enumerate(about)}
    aggregation = {"composite": {"sources": sources, "size": MOST_JOINED + 1}, "aggs": matches}
    body = {"query": query, "size": 0, "track_total_hits": False, "aggs": {"rows": aggregation}}
    if len(buckets := session.search(kind, body)["aggregations"]["rows"]["buckets"]) > MOST_JOINED:
        return None
    return [
        Row([one["key"][field] for field in fields], [one[n]["doc_count"] > 0 for n in matches], one["doc_count"])
        for one in buckets
    ]


def objects_of(session: Session, reviews: Json, objects: Json, fields: Sequence[str], parameter: str) -> list[Row]:
    """The rows of the objects that a query finds, or at least of those that some reviews describe."""
    if (found := rows(session, "object", objects, fields)) is not None:
        return found
    parents = [row.values[0] for row in joinable(rows(session, "review", reviews, ["parent"]), parameter)]
    return joinable(rows(session, "object", all_of(objects, terms("key", parents)), fields), parameter)


def joinable(found: list[Row] | None, parameter: str) -> list[Row]:
    if found is None:
        raise BadParameter(parameter, f"reaches more than {MOST_JOINED:,} objects: add words, filters or a radius")
    return found
