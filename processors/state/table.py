"""The one way in which state reaches a processor: ordered tables of bytes, with a batch's writes held in memory."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, Protocol, TypeVar

from sortedcontainers import SortedList

from topics.packing import decoder, pack

T = TypeVar("T")

Writes = dict[bytes, bytes | None]


class Base(Protocol):
    """What lies under the tables of one batch."""

    def get(self, key: bytes) -> bytes | None: ...
    def get_many(self, keys: list[bytes]) -> list[bytes | None]: ...
    def scan(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]: ...


class Empty:
    def get(self, key: bytes) -> bytes | None:
        return None

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return [None] * len(keys)

    def scan(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        return iter(())


def key_prefix(table: str) -> bytes:
    """What the keys of a table's rows start with, in a store and in a changelog."""
    return table.encode() + b"\0"


class Table:
    """Reads see the batch's own writes."""

    def __init__(self, name: str, base: Base, logged: bool) -> None:
        self.prefix, self.logged = key_prefix(name), logged
        self.writes: Writes = {}
        self._base = base
        self._order: SortedList[bytes] | None = None  # made by the first scan that meets a write

    def get(self, key: bytes) -> bytes | None:
        return self.writes[key] if key in self.writes else self._base.get(self.prefix + key)

    def get_many(self, keys: Sequence[bytes]) -> list[bytes | None]:
        if not keys:
            return []
        prefix, writes = self.prefix, self.writes
        stored = self._base.get_many([prefix + key for key in keys])
        return list(map(writes.get, keys, stored)) if writes else stored

    def put(self, key: bytes, value: bytes) -> None:
        self.writes[key] = value

    def delete(self, key: bytes) -> None:
        self.writes[key] = None

    def scan(self, prefix: bytes = b"", after: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        """The rows whose keys have a prefix, in key order, as they were when the scan began."""
        start = self.prefix + (prefix if after is None else max(prefix, after + b"\0"))
        cut = len(self.prefix)
        stored = ((key[cut:], value) for key, value in self._base.scan(start, _past(self.prefix + prefix)))
        written = self._written(start[cut:], prefix)
        if not written:
            return stored
        kept = (row for row in stored if row[0] not in written)
        return heapq.merge(kept, ((key, value) for key, value in written.items() if value is not None))

    def reset(self, writes: Writes) -> None:
        self.writes, self._order = writes, None

    def _written(self, start: bytes, prefix: bytes) -> Writes:
        if not self.writes:
            return {}
        if self._order is None:
            self._order = SortedList()
        # A dict keeps its keys in the order of first insertion, so the unsorted ones are its last.
        if missing := len(self.writes) - len(self._order):
            newest = reversed(self.writes)
            self._order.update([next(newest) for _ in range(missing)])
        end = _past(prefix) or None
        return {key: self.writes[key] for key in self._order.irange(start, end, inclusive=(True, False))}


def _past(prefix: bytes) -> bytes:
    """The least key above all that have the prefix, or nothing if there is none."""
    stem = prefix.rstrip(b"\xff")
    return stem[:-1] + bytes([stem[-1] + 1]) if stem else b""


class Records(Generic[T]):
    """A table of typed values under text keys."""

    def __init__(self, table: Table, model: type[T]) -> None:
        self.table = table
        model_key: Any = model
        self.encode: Callable[[Any], bytes] = pack
        self.decode: Callable[[bytes], T] = decoder(model_key).decode

    def get(self, key: str) -> T | None:
        data = self.table.get(key.encode())
        return None if data is None else self.decode(data)

    def get_many(self, keys: Iterable[str]) -> list[T | None]:
        found = self.table.get_many([key.encode() for key in keys])
        return [None if data is None else self.decode(data) for data in found]

    def put(self, key: str, value: T | None) -> None:
        """None deletes."""
        self.table.writes[key.encode()] = None if value is None else self.encode(value)

    def scan(self, prefix: str = "", after: str | None = None) -> Iterator[tuple[str, T]]:
        rows = self.table.scan(prefix.encode(), None if after is None else after.encode())
        return ((key.decode(), self.decode(data)) for key, data in rows)


class Sets:
    """Named sets of text, a row per member, so that a huge set costs no more to change than a small one."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def add(self, name: str, member: str) -> None:
        self.table.put(f"{name}\0{member}".encode(), b"")

    def remove(self, name: str, member: str) -> None:
        self.table.delete(f"{name}\0{member}".encode())

    def members(self, name: str) -> Iterator[str]:
        prefix = f"{name}\0".encode()
        return (key[len(prefix) :].decode() for key, _ in self.table.scan(prefix))


class Tables:
    """All tables of one stage partition or sink. With no base they live in memory alone."""

    def __init__(self, base: Base | None = None) -> None:
        self._base = base or Empty()
        self.opened: dict[str, Table] = {}

    def table(self, name: str, *, logged: bool = True) -> Table:
        """A table that is not logged stays out of the changelog, and its stage derives it from those that are."""
        if name not in self.opened:
            self.opened[name] = Table(name, self._base, logged)
        return self.opened[name]

    def records(self, name: str, model: type[T], *, logged: bool = True) -> Records[T]:
        return Records(self.table(name, logged=logged), model)

    def sets(self, name: str, *, logged: bool = True) -> Sets:
        return Sets(self.table(name, logged=logged))

    def save(self) -> dict[str, Writes]:
        return {name: dict(table.writes) for name, table in self.opened.items() if table.writes}

    def rollback(self, saved: dict[str, Writes] | None = None) -> None:
        """Go back to what save() returned, or forget every write."""
        for name, table in self.opened.items():
            table.reset(dict(saved.get(name, {})) if saved else {})

    def rows(self) -> Iterator[tuple[bytes, bytes | None]]:
        """The writes so far, under the keys that they have in the base. In order, as RocksDB takes them fastest."""
        return chain.from_iterable(map(_rows_in_order, self.opened.values()))

    def logged_rows(self) -> Iterator[tuple[bytes, bytes | None]]:
        logged = (table for table in self.opened.values() if table.logged)
        return chain.from_iterable(zip(map(t.prefix.__add__, t.writes), t.writes.values(), strict=True) for t in logged)


def _rows_in_order(table: Table) -> Iterator[tuple[bytes, bytes | None]]:
    keys = sorted(table.writes)
    return zip([table.prefix + key for key in keys], map(table.writes.__getitem__, keys), strict=True)
