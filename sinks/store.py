"""A RocksDB directory under the tables of one stage partition or sink."""

import gc
import shutil
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import orjson
import rocksdict

from processors.table import Tables
from topics.errors import MolvaError, Unavailable
from topics.packing import FORMAT, check_format

_MARK, _FLUSHED = b"\0mark", b"\0flushed"
FORMAT_FILE = "MOLVA_FORMAT"

_open_stores: "weakref.WeakValueDictionary[int, Store]" = weakref.WeakValueDictionary()


def open_stores() -> list["Store"]:
    return [store for reference in _open_stores.valuerefs() if (store := reference())]


def check_formats(folder: Path) -> None:
    """Refuse a folder in which anything comes from a later release, before any of it is touched."""
    for depth in range(4):
        for stamp in folder.glob("*/" * depth + FORMAT_FILE):
            _check_stamp(stamp)


def stamp_format(folder: Path) -> None:
    stamp = folder / FORMAT_FILE
    if not stamp.exists() or stamp.read_text() != f"{FORMAT}\n":  # on a full disk, rewriting would empty it
        stamp.write_text(f"{FORMAT}\n")


def _check_stamp(stamp: Path) -> None:
    if stamp.exists() and (found := stamp.read_text(errors="replace").strip()):
        if not found.isdecimal():
            raise MolvaError(f"{stamp} does not name a format that this release knows: upgrade Molva.")
        check_format(int(found), str(stamp.parent))


class Store:
    """Rows and the mark that says how far they reach change together, so a crash leaves them in step."""

    def __init__(self, path: Path, tables_mb: int = 512) -> None:
        self.path, self._tables_mb = path, tables_mb
        self._writing, self._closing = threading.Lock(), threading.Lock()
        self._version = 0
        self._open()

    def _open(self) -> None:
        _check_stamp(self.path / FORMAT_FILE)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            stamp_format(self.path)
            # rocksdict gives the default column family its own options, with no cache or filter, unless it is named.
            options = _options(self._tables_mb)
            self.db: Any = rocksdict.Rdict(str(self.path), options, column_families={"default": options})
            # A deleted row's bytes stay in its file until that is compacted, which a quiet store would never do.
            self.db.set_options({"periodic_compaction_seconds": "86400"})
        except Exception as error:
            if "by current process" in str(error):  # a scan that a failure left behind keeps the closed database open
                gc.collect()
            elif "/LOCK" in str(error) and "lock " in str(error):
                raise MolvaError(f"The data directory {self.path} is in use by another process.") from None
            raise self._failure(error) from error
        _open_stores[id(self)] = self

    @property
    def mark(self) -> dict[str, Any]:
        found: dict[str, Any] = orjson.loads(self.get(_MARK) or b"{}")
        return found

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self.db.get(key)
        except Exception as error:
            raise self._failure(error) from error
        return value

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        try:
            values: list[bytes | None] = self.db.get(keys)
        except Exception as error:
            raise self._failure(error) from error
        return values

    def scan(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        return _scan(self.db.iter(), start, end)

    def write(self, rows: Iterable[tuple[bytes, bytes | None]], mark: dict[str, Any] | None = None) -> None:
        batch = rocksdict.WriteBatch(raw_mode=True)
        for key, value in rows:
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        if mark is not None:
            batch.put(_MARK, orjson.dumps(mark))
        try:
            with self._writing:
                self._version += 1
                self.db.write(batch)
        except Exception as error:
            raise self._failure(error) from error

    def write_without_log(self) -> None:
        """A crash then takes rows and mark back to the last flush together, and Kafka supplies the rest again."""
        options: Any = rocksdict.WriteOptions()
        options.disable_wal = True
        self.db.set_write_options(options)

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
        self.close()
        shutil.rmtree(self.path)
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

    def checkpoint(self, path: Path) -> None:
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
                raise self._failure(error) from error

    def _failure(self, error: Exception) -> Unavailable:
        # rocksdict raises plain Exceptions, which must not pass for a processor's fault.
        return Unavailable(f"RocksDB failed in {self.path}: {error}")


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
            raise Unavailable(f"RocksDB failed in a read: {error}") from error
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
    try:
        cursor.status()
    except Exception as error:
        raise Unavailable(f"RocksDB failed in a scan: {error}") from error


def _options(tables_mb: int) -> rocksdict.Options:
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_block_cache(_cache(tables_mb))
    blocks.set_bloom_filter(14, False)  # a review looks up dozens of new keys, and each false hit reads the disk
    blocks.set_block_size(16 * 1024)
    blocks.set_cache_index_and_filter_blocks(True)  # outside the cache they would grow with the data
    blocks.set_pin_l0_filter_and_index_blocks_in_cache(True)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(max(4, tables_mb // 16) * 2**20)
    options.set_level_zero_file_num_compaction_trigger(8)  # keys are scattered, so each compaction rewrites a level
    options.set_memtable_prefix_bloom_ratio(0.02)  # most keys that a batch looks up are new
    options.set_memtable_whole_key_filtering(True)
    options.set_write_buffer_manager(_write_buffers(tables_mb))
    options.set_keep_log_file_num(2)
    return options


@cache
def _cache(tables_mb: int) -> rocksdict.Cache:
    """The LRU cache's shards are too small for the filter of a large file. 0 lets it find the size of its entries."""
    return rocksdict.Cache.new_hyper_clock_cache(tables_mb * 2**19, 0)


@cache
def _write_buffers(tables_mb: int) -> rocksdict.WriteBufferManager:
    """One budget for all stores, however many partitions the process is given."""
    return rocksdict.WriteBufferManager(tables_mb * 2**19, False)
