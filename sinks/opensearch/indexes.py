"""The indexes of one generation of a sink: their names, what their mappings share, and reading them in order."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sinks.opensearch.client import Connection, Json

KEYWORD: Json = {"type": "keyword", "doc_values": False}
SORTED_KEYWORD: Json = {"type": "keyword"}
COLUMN: Json = {"type": "long", "index": False}

_FIRST_PAGE, _PAGE = 128, 1000


class Indexes(NamedTuple):
    installation: str
    generation: str
    definition: str  # what the mappings are made from; for the documents, the index rules

    def name(self, short: str) -> str:
        return f"{self.installation}-{short}-{self.generation}"

    def writing(self, short: str) -> str:
        return f"{self.name(short)}-write"

    def alias(self, short: str) -> str:
        """It points to the generation that serves."""
        return f"{self.installation}-{short}"


def index_body(properties: Json, settings: Json | None = None) -> Json:
    """A document has only the mapped fields, and only `data` is stored. So nothing that users send adds a field."""
    data = {"type": "text", "index": False, "store": True}
    mappings = {"dynamic": "strict", "_source": {"enabled": False}, "properties": properties | {"data": data}}
    return {"settings": settings or {}, "mappings": mappings}


def data_of(hit: Json) -> str | None:
    """The stored JSON of a hit or of a fetched document. A tombstone may have none."""
    return hit["fields"]["data"][0] if "data" in hit.get("fields", ()) else None


def unchanged(found: Json) -> Json:
    """The condition under which a write applies only if nobody has changed a document since it was read."""
    return {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}


def all_of(*queries: Json) -> Json:
    return {"bool": {"filter": queries}}


def any_of(queries: Sequence[Json]) -> Json:
    return {"bool": {"should": queries, "minimum_should_match": 1}} if queries else {"match_none": {}}


def none_of(*queries: Json) -> Json:
    return {"bool": {"must_not": queries}}


def term(field: str, value: object) -> Json:
    return {"term": {field: {"value": value}}}


def terms(field: str, values: Sequence[object]) -> Json:
    return {"terms": {field: values}}


def count(connection: Connection, index: str, query: Json) -> int:
    total: int = connection.search(index, {"query": query, "size": 0, "track_total_hits": True})["hits"]["total"][
        "value"
    ]
    return total


def counts(connection: Connection, index: str, field: str, most: int) -> list[tuple[Any, int]]:
    """The most frequent values of a field, with the number of documents of each."""
    body = {"size": 0, "track_total_hits": False, "aggs": {"values": {"terms": {"field": field, "size": most}}}}
    buckets = connection.search(index, body)["aggregations"]["values"]["buckets"]
    return [(bucket["key"], bucket["doc_count"]) for bucket in buckets]


def pages(
    connection: Connection, index: str, query: Json, order: str, after: str | None = None, **more: Any
) -> Iterator[list[Json]]:
    """All hits in the order of a keyword that no two share, a page at a time, with their `data`."""
    size = _FIRST_PAGE
    while True:
        later = [{"range": {order: {"gt": after}}}] if after else []
        body = {"query": all_of(query, *later), "sort": [order], "size": size, "stored_fields": ["data"]}
        hits = connection.search(index, body | {"track_total_hits": False} | more)["hits"]["hits"]
        yield hits
        if len(hits) < size:
            return
        after, size = hits[-1]["sort"][0], _PAGE
