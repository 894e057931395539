"""Keeping the archive in step with the documents, clusters and links."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import msgspec

from sinks.archive.files import LAYOUTS, LinkRow, Row, replace_rows
from sinks.archive.settings import ArchiveSettings
from sinks.sink import Sink
from sinks.store import Store
from topics.catalogue import CLUSTERS, DOCUMENTS, IMPORTED_LINKS, LINKS
from topics.graph import Node
from topics.packing import digest, pack, unpack
from topics.settings import Settings
from topics.topic import Topic

NODE = Node("archive", reads=(DOCUMENTS, CLUSTERS, LINKS, IMPORTED_LINKS))
"""It is not in the graph: one process keeps an archive, however many replicas there are."""

STATE = ".state"
"""The folder in the archive that holds this sink's data directory, so that the two move together."""


class _File(msgspec.Struct, array_like=True):
    """The file of a table that takes new rows."""

    date: str
    number: int
    size: int


class ArchiveSink(Sink):
    """Applying a batch only notes, along with its offsets, what each file is owed. Paying that twice does no harm."""

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self._root, self._options = store.path.parents[2], settings.get(ArchiveSettings)
        self._places = self.tables.records("places", tuple[str, int])  # a record's file, and a digest of its rows
        self._filling = self.tables.records("filling", _File)
        self._owed = self.tables.table("owed")  # by file and key: the rows that replace those of the key
        self._flushed = time.monotonic()
        if not next(self._filling.scan(), None):  # a new or wiped store reads everything again
            for table in LAYOUTS:
                for path in self._root.glob(f"{table}/date=*/molva-*.parquet"):
                    path.unlink()

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        today = datetime.now(UTC).date().isoformat()
        for key, record in dict(records).items():
            if topic in (LINKS, IMPORTED_LINKS):
                rows = [LinkRow(key, link.target, link.anchor, link.rel) for link in record or ()]
                self._put(topic.name, key, rows, today)
            else:
                kind, record_id = ("object", key) if topic is CLUSTERS else key.split(":", 1)
                self._put(f"{kind}s", record_id, [record] if record else [], today)

    def maintain(self) -> bool:
        if time.monotonic() - self._flushed >= self._options.flush_seconds:
            self.flush()
        return False

    def flush(self) -> None:
        """Rows only move to a file that sorts later, so in this order no reader of one file meets a row twice."""
        self.store.sync()  # a file must never hold a row whose place a power cut could make the store forget
        for name, debts in groupby(self._owed.scan(), key=lambda row: row[0].partition(b"\0")[0].decode()):
            keys, rows = [], []
            for key, packed in debts:
                keys.append(key.partition(b"\0")[2].decode())
                rows += unpack(packed, list[Row])
                self._owed.delete(key)
            replace_rows(self._root / name, LAYOUTS[name.partition("/")[0]], keys, rows)
            self.commit()
        self._flushed = time.monotonic()

    def _put(self, table: str, key: str, rows: list[Any], today: str) -> None:
        packed, place = pack(rows), self._places.get(f"{table}\0{key}")
        if place and place[1] == digest(packed):
            return
        if place:
            self._owed.put(f"{place[0]}\0{key}".encode(), pack([]))
        place = (self._file_for(table, len(packed), today), digest(packed)) if rows else None
        if place:
            self._owed.put(f"{place[0]}\0{key}".encode(), packed)
        self._places.put(f"{table}\0{key}", place)

    def _file_for(self, table: str, size: int, today: str) -> str:
        file = self._filling.get(table) or _File(today, 0, 0)
        if today > file.date or file.size >= self._options.file_bytes:
            file = _File(max(today, file.date), file.number + 1, 0)
        file.size += size
        self._filling.put(table, file)
        return f"{table}/date={file.date}/molva-{file.number:08}.parquet"


SINK = ArchiveSink
