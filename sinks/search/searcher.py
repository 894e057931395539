"""What the routes ask of a search index. RocksDB and OpenSearch each implement it."""

from typing import Protocol

import msgspec

from sinks.documents.reader import DocumentReader
from sinks.search.results import Found, Request
from sinks.search.rules import IndexRules, Schema


class Searcher(Protocol):
    """One serves one request, within its deadline and under one version of the index rules."""

    @property
    def rules(self) -> IndexRules: ...
    @property
    def documents(self) -> DocumentReader: ...

    def search(self, request: Request) -> Found: ...

    def complete(self, request: Request) -> Found:
        """The open objects that have every word in one of their names, the last perhaps half typed."""

    def top_list(self, request: Request) -> Found:
        """Open, rated objects from the highest Bayesian score down. Near a point, distance takes from the score."""


class IndexedField(msgspec.Struct):
    type: str
    use: list[str]
    weight: float


class IndexedType(msgspec.Struct):
    """`deleted` counts the old versions whose postings await a merge."""

    documents: int
    deleted: int
    segments: int
    postings_bytes: int
    fields: dict[str, IndexedField]


class IndexState(msgspec.Struct):
    generation: str
    building: str | None
    rules_error: str | None
    types: dict[str, IndexedType]


def indexed_fields(schema: Schema) -> dict[str, IndexedField]:
    return {name: IndexedField(f.type, list(f.use), f.weight) for name, f in schema.fields.items()}
