"""The routes' reader of the documents in OpenSearch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

from sinks.documents.lists import INCIDENT, Lists
from sinks.documents.ratings import Rating, Ratings
from sinks.documents.reader import DocumentReader
from sinks.documents.unlinked import group_cursor
from sinks.opensearch.bulk import document_id
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.documents.changes import OpenSearchChanges
from sinks.opensearch.documents.feed import cursor_field
from sinks.opensearch.documents.layout import INDEX_OF, decode_parts
from sinks.opensearch.indexes import Indexes, count, counts, data_of, pages, term, terms
from topics.internal.votes import Incident
from topics.kafka.publisher import Offsets
from topics.objects import Cluster
from topics.packing import json_decoder
from topics.pages import PageDocument
from topics.ratings import AspectCount, ClusterRating
from topics.reviews import ReviewDocument

T = TypeVar("T")

MOST_GROUPS = 10_000
"""Of unlinked reviews. Only the largest are listed."""

_KEPT = 3000  # documents that one request keeps at hand


def decoded(data: str | None, part: str, model: type[T]) -> T | None:
    """One record from a document's stored data."""
    value: Any = data
    if data and part not in ("review", "incident"):
        found = decode_parts(data).get(part)
        value = found.value if found and not found.deleted else None
    model_key: Any = model
    return None if value is None else json_decoder(model_key).decode(value)


class Fetcher:
    """It keeps the documents that a request has lately met, since a route often asks for them again one by one."""

    def __init__(self, connection: Connection, indexes: Indexes) -> None:
        self.connection, self._indexes = connection, indexes
        self._kept: dict[tuple[str, str], str | None] = {}

    def index(self, kind: str) -> str:
        return self._indexes.name(INDEX_OF[kind])

    def data(self, kind: str, keys: Sequence[str]) -> list[str | None]:
        index = self.index(kind)
        found = {key: self._kept[index, key] for key in keys if (index, key) in self._kept}
        missing = list(set(keys) - found.keys())
        for key, one in zip(missing, self.connection.get_many(index, list(map(document_id, missing))), strict=True):
            found[key] = self._keep(index, key, data_of(one) if one else None)
        return [found[key] for key in keys]

    def note(self, hit: Json) -> str:
        """Keep a hit that has its `id` and `data`, and return the id."""
        key: str = hit["fields"]["id"][0]
        self._keep(hit["_index"], key, data_of(hit))
        return key

    def scan(self, index: str, query: Json, order: str, after: str | None = None) -> Iterator[tuple[str, Json]]:
        """The id of each hit, and the hit."""
        hits = chain.from_iterable(pages(self.connection, index, query, order, after, docvalue_fields=["id"]))
        return ((self.note(hit), hit) for hit in hits)

    def _keep(self, index: str, key: str, data: str | None) -> str | None:
        if len(self._kept) >= _KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[index, key] = data
        return data


class _Records(Generic[T]):
    def __init__(self, fetcher: Fetcher, kind: str, model: type[T]) -> None:
        self._fetcher, self._kind, self._model = fetcher, kind, model

    def get(self, key: str) -> T | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Iterable[str]) -> list[T | None]:
        return [decoded(data, self._kind, self._model) for data in self._fetcher.data(self._kind, list(keys))]

    def scan(self, *, after: str | None = None) -> Iterator[tuple[str, T]]:
        for key, hit in self._fetcher.scan(self._fetcher.index(self._kind), term("holds", self._kind), "id", after):
            if record := decoded(data_of(hit), self._kind, self._model):
                yield key, record


class _Ratings(Ratings):
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    @property
    def summaries(self) -> _Records[Rating]:
        return _Records(self._fetcher, "rating", Rating)

    @property
    def full(self) -> _Records[ClusterRating]:
        return _Records(self._fetcher, "rating", ClusterRating)

    def aspects(self, head: str) -> list[AspectCount]:
        return found.aspects if (found := self.full.get(head)) else []


class _Lists(Lists):
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher, self._reviews, self._incidents = fetcher, fetcher.index("review"), fetcher.index("incident")
        self._both = f"{self._reviews},{self._incidents}"

    def size(self, name: str) -> int:
        return count(self._fetcher.connection, self._both, term("lists", name))

    def members(self, name: str, after: str | None = None) -> Iterator[tuple[str, str]]:
        for key, hit in self._fetcher.scan(self._both, term("lists", name), cursor_field(name), after):
            yield hit["sort"][0], INCIDENT + key if hit["_index"] == self._incidents else key

    def written_by(self, author: str, after: str | None = None) -> Iterator[str]:
        return (key for key, _ in self._fetcher.scan(self._reviews, term("author", author), "id", after))


class _Unlinked:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher, self._reviews = fetcher, fetcher.index("review")

    def reviews(self, mention: str) -> Iterator[str]:
        return (key for key, _ in self._fetcher.scan(self._reviews, term("unlinked", mention), "id"))

    def groups(self, after: str | None) -> Iterator[tuple[str, tuple[str, int]]]:
        groups = counts(self._fetcher.connection, self._reviews, "unlinked", MOST_GROUPS)
        return (row for row in sorted((group_cursor(*group), group) for group in groups) if row[0] > (after or ""))


class OpenSearchDocuments(DocumentReader):
    def __init__(self, connection: Connection, indexes: Indexes, searchable: Offsets) -> None:
        self.fetcher, self._changes = Fetcher(connection, indexes), OpenSearchChanges(connection, indexes, searchable)

    @property
    def reviews(self) -> _Records[ReviewDocument]:
        return _Records(self.fetcher, "review", ReviewDocument)

    @property
    def pages(self) -> _Records[PageDocument]:
        return _Records(self.fetcher, "page", PageDocument)

    @property
    def clusters(self) -> _Records[Cluster]:
        return _Records(self.fetcher, "object", Cluster)

    @property
    def incidents(self) -> _Records[Incident]:
        return _Records(self.fetcher, "incident", Incident)

    @property
    def ratings(self) -> Ratings:
        return _Ratings(self.fetcher)

    @property
    def lists(self) -> Lists:
        return _Lists(self.fetcher)

    @property
    def unlinked(self) -> _Unlinked:
        return _Unlinked(self.fetcher)

    @property
    def changes(self) -> OpenSearchChanges:
        return self._changes

    def heads_of(self, members: Sequence[str]) -> list[str | None]:
        """A member that moves has two heads for a while if its new cluster arrives first. The lower one counts."""
        heads: dict[str, str] = {}
        for head, hit in self.fetcher.scan(self.fetcher.index("object"), terms("members", members), "id"):
            if cluster := decoded(data_of(hit), "object", Cluster):
                for member in (*cluster.members, *cluster.former_ids):
                    heads.setdefault(member, head)
        return list(map(heads.get, members))

    def totals(self, kind: str) -> dict[str, int]:
        connection, index = self.fetcher.connection, self.fetcher.index(kind)
        if kind != "object":
            return dict(counts(connection, index, "status", 10))
        body = {"size": 0, "track_total_hits": False, "aggs": {"records": {"stats": {"field": "records"}}}}
        found = connection.search(index, body)["aggregations"]["records"]
        return {"clusters": found["count"], "records": int(found["sum"])}
