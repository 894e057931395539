"""The records that the index is made from, kept apart from it: for hits, for snippets and for new generations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import asdict

from processors.state.table import Records, Tables
from sinks.search.records import MODELS, LinkedPage, Type, keys_of, row_of
from topics.internal.links import PageSignals
from topics.objects import Cluster
from topics.packing import decoder, pack
from topics.pages import PageDocument
from topics.reviews import ReviewDocument


class Edit(NamedTuple):
    """What the index of one type must do."""

    type: Type
    gone: list[int]  # keys, of records that are replaced as well
    added: list[Any]


class Stored:
    """A page's signals may come before it, so they are kept whether or not it has come."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    @cached_property
    def _signals(self) -> Records[PageSignals]:
        return self._tables.records("signals", PageSignals)

    def get(self, kind: Type, keys: Sequence[int]) -> list[Any]:
        decode = decoder(MODELS[kind]).decode
        return [row and decode(row) for row in self._tables.table(kind).get_many(list(map(row_of, keys)))]

    def scan(self, kind: Type, after: int) -> Iterator[tuple[int, Any, int]]:
        """Records in the order of their keys, each with its key and its size."""
        decode = decoder(MODELS[kind]).decode
        for key, row in self._tables.table(kind).scan(after=row_of(after)):
            yield int.from_bytes(key), decode(row), len(row)

    def put_reviews(self, reviews: Mapping[str, ReviewDocument | None]) -> Edit:
        return self._put("review", reviews)

    def put_clusters(self, clusters: Mapping[str, Cluster | None]) -> Edit:
        return self._put("object", clusters)

    def put_pages(self, pages: Mapping[str, PageDocument | None]) -> Edit:
        rows = zip(pages.items(), self._signals.get_many(pages), strict=True)
        return self._put("page", {url: page and _linked(page, signals) for (url, page), signals in rows})

    def put_signals(self, signals: Mapping[str, PageSignals | None]) -> Edit:
        for url, found in signals.items():
            self._signals.put(url, found)
        return self.put_pages({page.id: page for page in self.get("page", keys_of(signals).tolist()) if page})

    def _put(self, kind: Type, records: Mapping[str, Any]) -> Edit:
        table, keys, edit = self._tables.table(kind), keys_of(records).tolist(), Edit(kind, [], [])
        rows = list(map(row_of, keys))
        for key, row, record, old in zip(keys, rows, records.values(), table.get_many(rows), strict=True):
            if (new := None if record is None else pack(record)) != old:
                table.writes[row] = new
                if old:
                    edit.gone.append(key)
                if new:
                    edit.added.append(record)
        return edit


def _linked(page: PageDocument, signals: PageSignals | None) -> LinkedPage:
    rank, anchors = (signals.rank, signals.anchors) if signals else (0.0, [])
    fields: dict[str, Any] = asdict(page) | {"rank": rank, "anchors": anchors}
    return LinkedPage(**fields)
