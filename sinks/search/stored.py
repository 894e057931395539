"""The index's way into the document store: from the numeric key of a hit to its record."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from processors.state.table import Records, Tables
from processors.text.tokens import Array
from sinks.documents.tables import Documents
from sinks.search.records import Type, keys_of, linked_page


class StoredRecords:
    """It keeps the id that belongs to each key. The records themselves are the document store's."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self.documents = tables, Documents(tables)

    def get(self, kind: Type, keys: Sequence[int]) -> list[Any]:
        """The records behind keys that are in the index."""
        ids = self._tables.table(f"{kind}-ids").get_many([key.to_bytes(8) for key in keys])
        return self.joined(kind, self._table(kind).get_many(row.decode() for row in ids if row is not None))

    def scan(self, kind: Type, after: str | None) -> Iterator[tuple[Any, int]]:
        """Documents in the order of their ids, each with its stored size."""
        records = self._table(kind)
        for _, row in records.table.scan(after=None if after is None else after.encode()):
            yield records.decode(row), len(row)

    def joined(self, kind: Type, documents: Collection[Any]) -> list[Any]:
        """Documents as the index rules read them: a page comes with its rank and anchor texts."""
        if kind != "page":
            return list(documents)
        return list(map(linked_page, documents, self.documents.signals.get_many(page.id for page in documents)))

    def register(self, kind: Type, changed: Mapping[str, object | None]) -> Array:
        """Note the ids of documents and forget those of deleted ones. Returns the keys of all."""
        keys = keys_of(changed)
        ids = [None if document is None else record_id.encode() for record_id, document in changed.items()]
        self._tables.table(f"{kind}-ids").writes.update(zip(keys.astype(">i8").view("V8").tolist(), ids, strict=True))
        return keys

    def _table(self, kind: Type) -> Records[Any]:
        documents = self.documents
        return documents.reviews if kind == "review" else documents.pages if kind == "page" else documents.clusters
