"""A RocksDB directory under the tables of one stage partition or sink."""

import shutil
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import rocksdict

from processors.table import Tables
from topics.errors import MolvaError, Unavailable
from topics.packing import FORMAT, check_format

_MARK = b"\0mark"
_FORMAT_FILE = "MOLVA_FORMAT"


class Store:
    """Rows and the mark that says how far they reach change together, so a crash leaves them in step."""

    def __init__(self, path: Path, memory_mb: int = 512) -> None:
        self.path, self._memory_mb = path, memory_mb
        self._writing = threading.Lock()
        self._open()

    def _open(self) -> None:
        stamp = self.path / _FORMAT_FILE
        if stamp.exists() and (found := stamp.read_text().strip()):
            check_format(int(found), str(self.path))
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.db: Any = rocksdict.Rdict(str(self.path), _options(self._memory_mb))
            stamp.write_text(f"{FORMAT}\n")
        except Exception as error:
            if "/LOCK" in str(error) and "lock " in str(error):
                raise MolvaError(f"The data directory {self.path} is in use by another process.") from None
            raise self._failure(error) from error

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
                self.db.write(batch)
        except Exception as error:
            raise self._failure(error) from error

    def view(self) -> Tables:
        """The tables as they are now, for one reading thread beside the writer."""
        with self._writing:
            return Tables(_Snapshot(self.db))

    def wipe(self) -> None:
        self.close()
        shutil.rmtree(self.path)
        self._open()

    def close(self) -> None:
        try:
            self.db.close()
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> Unavailable:
        # rocksdict raises plain Exceptions, which must not pass for a processor's fault.
        return Unavailable(f"RocksDB failed in {self.path}: {error}")


class _Snapshot:
    """A rocksdict snapshot's own iterators see later writes, so scans share one that was opened along with it."""

    def __init__(self, db: Any) -> None:
        self._snapshot, self._cursor = db.snapshot(), db.iter()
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
        return [self.get(key) for key in keys]

    def scan(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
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


def _options(memory_mb: int) -> rocksdict.Options:
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_block_cache(_cache(memory_mb))
    blocks.set_bloom_filter(10, False)
    blocks.set_block_size(16 * 1024)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(max(4, memory_mb // 16) * 2**20)
    options.set_keep_log_file_num(2)
    return options


@cache
def _cache(memory_mb: int) -> rocksdict.Cache:
    return rocksdict.Cache(memory_mb * 2**19)
