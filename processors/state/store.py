"""A RocksDB directory under the tables of one stage partition or sink."""

import gc
import logging
import shutil
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import rocksdict

from processors.state.format_stamp import FORMAT_FILE, check_stamp, stamp_format
from processors.state.store_options import rocksdb_options
from processors.state.table import Tables
from topics.errors import Damaged, MolvaError, Unavailable

log = logging.getLogger(__name__)

_CHECKPOINT, _FLUSHED, _WRITES = b"\0mark", b"\0flushed", b"\0writes\0"
_DAMAGE_FILE = "DAMAGED"

_open_stores: "weakref.WeakValueDictionary[int, Store]" = weakref.WeakValueDictionary()


def open_stores() -> list["Store"]:
    return [store for reference in _open_stores.valuerefs() if (store := reference())]


def rocksdb_failure(error: Exception, store: "Store | None" = None) -> Unavailable:
    """Wrap one of rocksdict's plain Exceptions, which must not pass for a processor's fault.

    If it reports corruption, the store is flagged for rebuilding. An iterator's error names its store by a file's path.
    """
    text = " ".join(str(error).split())
    store = store or next((known for known in open_stores() if f"{known.path}/" in text), None)
    if not (store and text.startswith(("Corruption", "IO error: No such file"))):
        return Unavailable(f"RocksDB failed{f' in {store.path}' if store else ''}: {text}")
    store.damage = text
    with suppress(OSError):
        (store.path / _DAMAGE_FILE).write_text(text)
    return Damaged(f"{store.path} is damaged: {text}")


class Store:
    """Rows and the checkpoint that says how far they reach change together, so a crash leaves them in step.

    A store is a cache of Kafka's topics. One that is found damaged opens empty, and is filled again.
    """

    def __init__(self, path: Path, tables_mb: int = 512, *, read_only: bool = False) -> None:
        """With `read_only` its files stay as they are, and damage raises."""
        self.path, self._tables_mb, self._read_only = path, tables_mb, read_only
        self._writing, self._closing = threading.Lock(), threading.Lock()
        self._version = 0
        self.damage: str | None = None  # what RocksDB has reported since the store was opened
        check_stamp(path / FORMAT_FILE)
        try:
            self._open()
        except Damaged as damage:
            if read_only:
                raise
            self.damage = str(damage)
        if self.damage:  # outside the handler, whose traceback would keep an iterator and so the database open
            log.warning("Rebuilding from Kafka: %s", self.damage)
            self.wipe()

    def _open(self) -> None:
        if (flag := self.path / _DAMAGE_FILE).exists():
            raise Damaged(f"{self.path} is damaged: {flag.read_text(errors='replace')}")
        try:
            # rocksdict gives the default column family its own options, with no cache or filter, unless it is named.
            options = rocksdb_options(self._tables_mb)
            open_database = partial(rocksdict.Rdict, str(self.path), options, {"default": options})
            if self._read_only:
                self.db: Any = open_database(rocksdict.AccessType.read_only(False))
            else:
                self.path.mkdir(parents=True, exist_ok=True)
                stamp_format(self.path)
                self.db = open_database()
                # A deleted row's bytes stay in its file until that is compacted, which a quiet store would never do.
                self.db.set_options({"periodic_compaction_seconds": "86400"})
        except Exception as error:
            if "by current process" in str(error):  # a scan that a failure left behind keeps the closed database open
                gc.collect()
            elif "/LOCK" in str(error) and "lock " in str(error):
                raise MolvaError(f"The data directory {self.path} is in use by another process.") from None
            raise rocksdb_failure(error, self) from error
        _open_stores[id(self)] = self
        self.damage, self._writes = None, self._count_writes()

    def _count_writes(self) -> int:
        """Check that no write is missing from the middle of the store's history.

        RocksDB opens a MANIFEST that has lost its end without complaint. It forgets the newest table files and then
        replays the log over the gap, so the checkpoint would vouch for rows that are gone. Each write therefore
        stores its number and deletes the one before, except 0. A gap leaves a third number, or takes the 0 away.
        """
        numbers = [int.from_bytes(key[len(_WRITES) :]) for key, _ in self.scan(_WRITES, _WRITES + b"\xff")]
        if numbers and numbers[:-1] != [0]:
            raise Damaged(f"{self.path} is damaged: some of its writes are missing")
        return max(numbers, default=0)

    @property
    def checkpoint(self) -> dict[str, Any]:
        found: dict[str, Any] = orjson.loads(self.get(_CHECKPOINT) or b"{}")
        return found

    @property
    def empty(self) -> bool:
        """No table has a row. The store's own keys start with a zero byte."""
        return next(self.scan(b"\1", b"\xff"), None) is None

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self.db.get(key)
        except Exception as error:
            raise rocksdb_failure(error, self) from error
        return value

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        try:
            values: list[bytes | None] = self.db.get(keys)
        except Exception as error:
            raise rocksdb_failure(error, self) from error
        return values

    def scan(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        return _scan(self.db.iter(), start, end)

    def write(self, rows: Iterable[tuple[bytes, bytes | None]], checkpoint: dict[str, Any] | None = None) -> None:
        batch = rocksdict.WriteBatch(raw_mode=True)
        for key, value in rows:
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        if checkpoint is not None:
            batch.put(_CHECKPOINT, orjson.dumps(checkpoint))
        try:
            with self._writing:
                if self._writes:
                    batch.delete(_WRITES + self._writes.to_bytes(8))
                else:
                    batch.put(_WRITES + bytes(8), b"")
                batch.put(_WRITES + (self._writes + 1).to_bytes(8), b"")
                self._version += 1
                self.db.write(batch)
                self._writes += 1
        except Exception as error:
            raise rocksdb_failure(error, self) from error

    def view(self, *, scans: bool = True) -> Tables:
        """The tables as they are now, for one reading thread beside the writer. Threads may share one without scans."""
        with self._writing:
            return Tables(_Snapshot(self.db, scans, partial(self._get_unless_changed, self._version)))

    def _get_unless_changed(self, version: int, keys: list[bytes]) -> list[bytes | None] | None:
        """Only a batched read lets go of the GIL while it waits for the disk, and it cannot be given a snapshot."""
        if not self._closing.acquire(blocking=False):
            return None
        try:
            values = self.get_many(keys) if version == self._version else None
        finally:
            self._closing.release()
        return values if version == self._version else None

    def wipe(self) -> None:
        with suppress(Unavailable):
            self.close()
        (self.path / _DAMAGE_FILE).touch()  # a crash must not leave a part of the files to be opened
        for entry in self.path.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name != _DAMAGE_FILE:
                entry.unlink()
        (self.path / _DAMAGE_FILE).unlink()
        self._open()

    def close(self) -> None:
        with self._upkeep():
            if _open_stores.pop(id(self), None):
                self._version += 1
                self.db.close()

    def health(self) -> tuple[int, bool]:
        """Its size in bytes, and whether RocksDB is holding writes back. Any thread may ask."""
        names = ("total-sst-files-size", "cur-size-all-mem-tables", "is-write-stopped", "actual-delayed-write-rate")
        with self._upkeep():
            if id(self) not in _open_stores:
                return 0, False
            files, memory, stopped, delayed = (self.db.property_int_value(f"rocksdb.{name}") or 0 for name in names)
        return files + memory, bool(stopped or delayed)

    def unflushed_bytes(self) -> int:
        with self._upkeep():
            return self.db.property_int_value("rocksdb.cur-size-active-mem-table") or 0

    def set_options(self, options: dict[str, str]) -> None:
        """Change RocksDB's options, by their names there, until the store is opened again."""
        with self._upkeep():
            self.db.set_options(options)

    def flush(self) -> None:
        """Retire the write-ahead log, and have RocksDB look for files that are due for compaction."""
        with self._upkeep():
            if id(self) in _open_stores:
                self.db.put(_FLUSHED, b"")  # an empty flush would do neither
                self.db.flush(False)

    def sync(self) -> None:
        """Make all writes so far outlast a power cut."""
        with self._upkeep():
            self.db.flush_wal(True)

    def compact(self) -> None:
        with self._upkeep():
            self.db.compact_range(None, None)

    def copy_to(self, path: Path) -> None:
        """Make a consistent copy, of hard links where it can, while writes go on."""
        with self._upkeep():
            rocksdict.Checkpoint(self.db).create_checkpoint(str(path))
            stamp_format(path)

    @contextmanager
    def _upkeep(self) -> Iterator[None]:
        """Keeps the database from being closed under another thread."""
        with self._closing:
            try:
                yield
            except Exception as error:
                raise rocksdb_failure(error, self) from error


class _Snapshot:
    """A rocksdict snapshot's own iterators see later writes, so scans share one that was opened along with it."""

    def __init__(self, db: Any, scans: bool, shortcut: Callable[[list[bytes]], list[bytes | None] | None]) -> None:
        self._shortcut = shortcut
        self._snapshot, self._cursor = db.snapshot(), db.iter() if scans else None
        self._holder: object = None

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes = self._snapshot[key]
        except Exception as error:
            if str(error) == "key not found":
                return None
            raise rocksdb_failure(error) from error
        return value

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return (len(keys) > 1 and self._shortcut(keys)) or list(map(self.get, keys))

    def scan(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        assert self._cursor is not None, "this view was made without scans"
        self._holder = turn = object()
        for row in _scan(self._cursor, start, end):
            yield row
            if self._holder is not turn:
                self._holder = turn
                self._cursor.seek(row[0])


def _scan(cursor: Any, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
    cursor.seek(start)
    while cursor.valid() and (key := cursor.key()) < end:
        yield key, cursor.value()
        cursor.next()
    check_cursor(cursor)


def check_cursor(cursor: Any) -> None:
    """An iterator that has failed looks like one that has reached its end."""
    try:
        cursor.status()
    except Exception as error:
        raise rocksdb_failure(error) from error
