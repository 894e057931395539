"""Keeping the archive in step with the documents, clusters and links."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from processors.state.disk import sync
from processors.state.store import Store
from sinks.archive.columns import Row
from sinks.archive.files import LAYOUTS, LinkRow, read_keys, replace_rows
from sinks.archive.settings import ArchiveSettings
from sinks.sink import Sink
from topics.catalogue import CLUSTERS, DOCUMENTS, IMPORTED_LINKS, LINKS
from topics.errors import MolvaError
from topics.graph import Node
from topics.packing import digest, pack, unpack
from topics.settings import Settings
from topics.topic import Topic

NODE = Node("archive", reads=(DOCUMENTS, CLUSTERS, LINKS, IMPORTED_LINKS))
"""It is not in the graph: one process keeps an archive, however many replicas there are."""

STATE = ".state"
"""The folder in the archive that holds this sink's data directory, so that the two move together."""

_REPLACING = b"replacing"
_SHRINK = 0.1  # the share of a table's records that may be missing when its files are replaced


class _File(msgspec.Struct, array_like=True):
    """The file of a table that takes new rows."""

    date: str
    number: int
    size: int


class ArchiveSink(Sink):
    """Applying a batch only notes, along with its offsets, what each file is owed. Paying that twice does no harm."""

    # All files of a table must have the same columns, so a release that changes one writes the archive again.
    layout = digest("".join(str(table.schema) for table in LAYOUTS.values()).encode()) % 2**31

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self._root, self._options = store.path.parents[2], settings.get(ArchiveSettings)
        self._places = self.tables.records("places", tuple[str, int])  # a record's file, and a digest of its rows
        self._filling = self.tables.records("filling", _File)
        self._owed = self.tables.table("owed")  # by file and key: the rows that replace those of the key
        self._flushed = time.monotonic()
        # A new or wiped store reads everything again. The files that it finds stay until it can replace them.
        self._flags = self.tables.table("flags")
        if not next(self._filling.scan(), None) and self._files():
            self._flags.put(_REPLACING, b"")
            self.commit()

    @property
    def replacing(self) -> bool:
        """The folder holds files from before this store. Nothing is written until `drop_old_files`."""
        return self._flags.get(_REPLACING) is not None

    def drop_old_files(self, *, force: bool = False) -> None:
        """Call it once the topics are read to their end. It refuses if they lack much of what the files hold."""
        held, missing = Counter[str](), Counter[str]()
        for table, path in [] if force else self._files():
            keys = read_keys(path, LAYOUTS[table])
            held[table] += len(keys)
            missing[table] += self._places.get_many(f"{table}\0{key}" for key in keys).count(None)
        for table in held:
            if missing[table] > _SHRINK * held[table]:
                raise MolvaError(
                    f"{self._root} holds {held[table]} {table}, and Kafka lacks {missing[table]} of them, so the "
                    "archive may be their last copy. Its files are unchanged. Name the right cluster, let a restore "
                    "finish, or choose another folder; --force replaces the files."
                )
        for _, path in self._files():
            path.unlink()
            sync(path.parent)
        self._flags.delete(_REPLACING)
        self.commit()

    def _files(self) -> list[tuple[str, Path]]:
        return [(table, path) for table in LAYOUTS for path in self._root.glob(f"{table}/date=*/molva-*.parquet")]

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
        if not self.replacing and time.monotonic() - self._flushed >= self._options.flush_seconds:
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
