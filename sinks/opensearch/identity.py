"""The identity topic in OpenSearch: a document for each fact."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from processors.matching.catalog import catalog_of
from sinks.identity.history import entry_of
from sinks.identity.reader import Identity, car_model, pair_in
from sinks.opensearch.bulk import document_id, versioned
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.feed import Feed, Update
from sinks.opensearch.indexes import (
    KEYWORD,
    SORTED_KEYWORD,
    Indexes,
    all_of,
    counts,
    data_of,
    index_body,
    pages,
    term,
    terms,
)
from topics.internal.identity import AnyFact, Member, Note, UncertainPair, pair_of
from topics.objects import Object
from topics.topic import Topic

_FACTS = "identity"
_MOST_CATALOGS = 10_000
_decode: Callable[[str], Any] = msgspec.json.Decoder(AnyFact).decode


class IdentityFeed(Feed):
    @staticmethod
    def index_bodies(definition: str) -> dict[str, Json]:
        ordered, plain = ("key", "catalog", "queue", "history"), ("car_model", "pair", "about")
        return {_FACTS: index_body(dict.fromkeys(ordered, SORTED_KEYWORD) | dict.fromkeys(plain, KEYWORD))}

    def apply(self, topic: Topic[Any], updates: Sequence[Update]) -> None:
        index = self.indexes.writing(_FACTS)
        self.writer.submit([versioned(index, u.key, _document(u.key, u.value), u.version) for u in updates])


def _document(key: str, fact: AnyFact | None) -> Json:
    if fact is None:
        return {}
    document: Json = {"key": key, "data": msgspec.json.encode(fact).decode()}
    if isinstance(fact, Member):
        document["catalog"] = catalog_of(fact.record)
        if fact.record.kind == "car":
            document["car_model"] = document_id(car_model(fact.record))
    elif found := pair_in(key, fact):
        document |= {"pair": pair_of(found[0]), "queue": found[1]}
    if entry := entry_of(key, fact):
        document |= {"history": entry.cursor, "about": entry.about}
    return document


class OpenSearchIdentity(Identity):
    def __init__(self, connection: Connection, indexes: Indexes) -> None:
        self._connection, self._index = connection, indexes.name(_FACTS)

    def facts(self, prefix: str, after: str | None = None) -> Iterator[tuple[str, AnyFact]]:
        within = {"range": {"key": {"gte": prefix, "lt": prefix + "\U0010ffff"}}}
        return ((hit["sort"][0], _decode(data_of(hit) or "")) for hit in self._hits(within, "key", after))

    def uncertain_pairs(self, after: str | None) -> Iterator[tuple[str, tuple[str, str], UncertainPair]]:
        for hit in self._hits({"range": {"queue": {"gt": ""}}}, "queue", after, docvalue_fields=["key"]):
            yield hit["sort"][0], pair_of(hit["fields"]["key"][0].split("\0")[1]), _decode(data_of(hit) or "")

    def first_between(self, some: Collection[str], others: Collection[str]) -> str | None:
        query = all_of(terms("pair", list(some)), terms("pair", list(others)))
        hits = self._connection.search(self._index, {"query": query, "sort": ["queue"], "size": 1})["hits"]["hits"]
        return hits[0]["sort"][0] if hits else None

    def history(self, about: Sequence[str], after: str | None) -> Iterator[tuple[str, str, Note]]:
        for hit in self._hits(terms("about", about), "history", after):
            yield hit["sort"][0], hit["sort"][0].rpartition("\0")[2], _decode(data_of(hit) or "")

    def catalog_sizes(self) -> Iterator[tuple[str, int]]:
        return iter(sorted(counts(self._connection, self._index, "catalog", _MOST_CATALOGS)))

    def same_model(self, car: Object) -> Iterator[str]:
        return (
            hit["sort"][0].split("\0")[1] for hit in self._hits(term("car_model", document_id(car_model(car))), "key")
        )

    def _hits(self, query: Json, order: str, after: str | None = None, **more: Any) -> Iterator[Json]:
        return chain.from_iterable(pages(self._connection, self._index, query, order, after, **more))
