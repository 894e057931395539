"""Counting hits by the values of a field."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from processors.text.terms import keyword
from sinks.opensearch.client import Json
from sinks.opensearch.documents.reader import decoded
from sinks.opensearch.indexes import all_of, data_of, terms
from sinks.opensearch.search.dictionary import Session
from sinks.opensearch.search.joins import joinable, rows
from sinks.search.results import FACET_VALUES, FacetValue, merged_values
from sinks.search.rules import Schema
from topics.objects import Cluster

_COUNTED = 10 * FACET_VALUES  # spellings, so that the rare ones of a frequent value are among them


def facet(session: Session, schema: Schema, name: str, hits: Json) -> list[FacetValue]:
    if name in schema.facets:
        return _merged(_most_frequent(session, schema, f"facet_{name}", hits))
    if name == "object_id":
        return _objects(session, {int(key): count for key, count in _most_frequent(session, schema, "parent", hits)})
    reviews = {row.values[0]: row.documents for row in joinable(rows(session, "review", hits, ["parent"]), "facets")}
    objects = joinable(rows(session, "object", terms("key", list(reviews)), ["key", f"facet_{name}"]), "facets")
    return _merged((row.values[1], reviews[row.values[0]]) for row in objects)


def _most_frequent(session: Session, schema: Schema, field: str, hits: Json) -> list[tuple[str, int]]:
    aggregations = {"values": {"terms": {"field": field, "size": _COUNTED}}}
    body = {"query": all_of(hits), "size": 0, "track_total_hits": False, "aggs": aggregations}
    buckets = session.search(schema.type, body)["aggregations"]["values"]["buckets"]
    return [(bucket["key"], bucket["doc_count"]) for bucket in buckets]


def _merged(counts: Iterable[tuple[str, int]]) -> list[FacetValue]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in counts:
        spellings[keyword(value)][value] += count
    return merged_values(spellings.values())


def _objects(session: Session, counts: dict[int, int]) -> list[FacetValue]:
    """`counts` has the most frequent first. A review may name a cluster that has yet to arrive."""
    keys = list(counts)[: 2 * FACET_VALUES]
    body = {"query": terms("key", keys), "sort": ["key"], "size": len(keys), "stored_fields": ["data"]}
    hits = sorted(session.search("object", body)["hits"]["hits"], key=lambda hit: -counts[hit["sort"][0]])
    found = ((decoded(data_of(hit), "object", Cluster), counts[hit["sort"][0]]) for hit in hits[:FACET_VALUES])
    values = [FacetValue(cluster.id, count, cluster.name) for cluster, count in found if cluster]
    return sorted(values, key=lambda one: (-one.count, one.value))
