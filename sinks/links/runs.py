"""Runs: sorted keys with signed weights, in compressed blocks that are never changed.

A block's row is named by its run and its last key, so one seek finds where any key would be. It starts with the sum of
all weights before it, so two seeks count a range of any size.
"""

import struct
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import eq
from typing import Any

import msgspec

from processors.table import Table
from sinks.links.compression import zstd
from topics.errors import Unavailable

TABLE = "~runs"
"""It sorts after all other tables, and older runs after newer ones, so RocksDB's compactions seldom touch them."""

SEPARATOR, END = b"\x01", b"\xff"  # no key holds either
BLOCK_KEYS = 192
_MIXED_BYTES = 5000  # of a block that holds several groups of keys

_HEADER = struct.Struct("<QI")  # the weight before the block, and the bytes of its weights
_WRAP = 2**64
_PREFIX = TABLE.encode() + b"\0"

Chunk = tuple[list[bytes], Sequence[int] | None]
"""Keys in order, with their weights unless all are 1."""

Cursor = Any  # a RocksDB iterator


class Run(msgspec.Struct, frozen=True, array_like=True):
    id: int
    keys: int


def run_prefix(run_id: int) -> bytes:
    return _PREFIX + (2**48 - 1 - run_id).to_bytes(6)


class RunWriter:
    """Takes chunks in order.

    Keys that are the same up to their first NUL are a group, and a read wants one group. So a `lasting` run has large
    blocks within a group, where they compress best, and small ones across groups, where most would be read in vain.
    """

    def __init__(self, run_id: int, table: Table, *, lasting: bool = False) -> None:
        self._lasting = lasting
        self._id, self._table, self._prefix = run_id, table, run_prefix(run_id).removeprefix(_PREFIX)
        self.keys = self._weight = 0

    def add(self, keys: list[bytes], weights: Sequence[int] | None) -> None:
        compress = zstd.compress
        for start, end in self._cuts(keys):
            block, own = keys[start:end], weights[start:end] if weights else ()
            packed = array("q", own).tobytes() if own and own.count(1) < len(own) else b""
            header = _HEADER.pack(self._weight, len(packed))
            self._table.put(self._prefix + block[-1], header + compress(packed + SEPARATOR.join(block)))
            self._weight = (self._weight + (sum(own) if packed else len(block))) % _WRAP
        self.keys += len(keys)

    def _cuts(self, keys: list[bytes]) -> Iterator[tuple[int, int]]:
        sample, start = keys[:: 1 + len(keys) // 64], 0
        few = 1 + _MIXED_BYTES * len(sample) // (1 + sum(map(len, sample)))
        while start < len(keys):
            end = min(start + BLOCK_KEYS, len(keys))
            if self._lasting:
                group_end = bisect_left(keys, keys[start].partition(b"\0")[0] + SEPARATOR, start, end)
                if group_end - start >= few // 2:
                    end = group_end
                elif (end := min(start + few, len(keys))) < len(keys):  # a small group is not cut in two
                    end = max(group_end, bisect_left(keys, keys[end].partition(b"\0")[0], start, end))
            yield start, end
            start = end

    def finish(self) -> Run:
        # The closing row also keeps a seek from running on over the deleted rows of other runs.
        self._table.put(self._prefix + END, _HEADER.pack(self._weight, 0))
        return Run(self._id, self.keys)


def weight_between(cursor: Cursor, run: Run, start: bytes, end: bytes) -> int:
    prefix, sums = run_prefix(run.id), []
    last, keys, weights, before = b"", list[bytes](), None, 0
    for key in (start, end):
        if key > last:
            cursor.seek(prefix + key)
            last = _last_key(cursor, prefix)
            before, keys, weights = _open(cursor.value())
        place = bisect_left(keys, key)
        sums.append(before + (sum(weights[:place]) if weights else place))
    return (sums[1] - sums[0] + _WRAP // 2) % _WRAP - _WRAP // 2


def merged(cursor: Callable[[], Cursor], runs: Sequence[Run], start: bytes, end: bytes, ahead: int) -> Iterator[Chunk]:
    """The keys from `start` until `end` whose weights do not cancel, reading `ahead` keys of each run at a time."""
    heads = [_Head(run, start, end) for run in runs]
    while len(heads) > 1:
        shared = cursor()
        for head in heads:
            head.fill(shared, ahead)
        del shared  # a merge rests here for long, and an open iterator pins files
        bound = min([head.keys[-1] for head in heads if head.next is not None], default=END)
        chunk = combine([head.take(bound) for head in heads if head.keys and head.keys[0] <= bound])
        heads = [head for head in heads if head.keys or head.next is not None]
        yield chunk  # even if all has cancelled, so that a merge can pause
    for head in heads:
        while head.keys or head.next is not None:
            head.fill(cursor(), ahead)
            if head.keys:
                yield head.take(END)


def combine(chunks: list[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    if not any(weights for _, weights in chunks):
        keys: list[bytes] = []
        for part, _ in chunks:
            keys += part
        keys.sort()  # finds the sorted stretches and merges them
        if not any(map(eq, keys, islice(keys, 1, None))):
            return keys, None
    totals: dict[bytes, int] = {}
    for part, weights in chunks:
        added = dict(zip(part, weights, strict=True)) if weights else dict.fromkeys(part, 1)
        for key in added.keys() & totals.keys():
            added[key] += totals[key]
        totals.update(added)
    return chunk_of(totals)


def chunk_of(weights: dict[bytes, int]) -> Chunk:
    keys = sorted(filter(weights.__getitem__, weights) if 0 in weights.values() else weights)
    return keys, list(map(weights.__getitem__, keys))


class _Head:
    """What has been read of one run and not yet merged."""

    __slots__ = ("end", "keys", "next", "prefix", "weights")

    def __init__(self, run: Run, start: bytes, end: bytes) -> None:
        self.prefix, self.end = run_prefix(run.id), end
        self.next: bytes | None = start
        self.keys: list[bytes] = []
        self.weights: list[int] = []  # empty while all are 1

    def fill(self, cursor: Cursor, ahead: int) -> None:
        if self.next is None or len(self.keys) >= ahead:
            return
        cursor.seek(self.prefix + self.next)
        while True:
            last = _last_key(cursor, self.prefix)
            _, keys, weights = _open(cursor.value())
            low, high = bisect_left(keys, self.next), bisect_left(keys, self.end)
            if weights or self.weights:
                self.weights += [1] * (len(self.keys) - len(self.weights))
                self.weights += weights[low:high] if weights else [1] * (high - low)
            self.keys += keys[low:high]
            self.next = None if last >= self.end else last + b"\0"
            if self.next is None or len(self.keys) >= ahead:
                return
            cursor.next()

    def take(self, bound: bytes) -> Chunk:
        cut = bisect_right(self.keys, bound)
        taken = self.keys[:cut], self.weights[:cut] or None
        del self.keys[:cut], self.weights[:cut]
        return taken


def _last_key(cursor: Cursor, prefix: bytes) -> bytes:
    if cursor.valid() and (key := cursor.key()).startswith(prefix):
        last: bytes = key[len(prefix) :]
        return last
    check(cursor)
    raise Unavailable("A run of the link table has lost its end.")


def check(cursor: Cursor) -> None:
    try:
        cursor.status()
    except Exception as error:
        raise Unavailable(f"RocksDB failed in a scan: {error}") from error


def _open(value: bytes) -> tuple[int, list[bytes], Sequence[int] | None]:
    before, cut = _HEADER.unpack_from(value)
    if len(value) == _HEADER.size:
        return before, [], None
    body = zstd.decompress(value[_HEADER.size :])
    return before, body[cut:].split(SEPARATOR), array("q", body[:cut]) if cut else None
