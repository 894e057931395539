"""Runs: sorted keys with signed weights, in compressed blocks that are never changed.

A block's RocksDB key is its run and an upper bound of its keys, so one seek finds the block for any key. A block starts
with the sum of all weights before it, so two seeks count a range of any size.
"""

import struct
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from operator import eq

import msgspec
import numpy as np

from processors.state.store import check_cursor
from processors.state.table import Table
from sinks.links.compression import zstd
from sinks.links.reverse.packed import SEPARATOR, Packed, interleave
from sinks.links.sources import Cursor
from topics.errors import Unavailable

TABLE = "~runs"
"""It sorts after all other tables, and older runs after newer ones, so RocksDB's compactions seldom touch them."""

END = b"\xff"  # no key holds it
BLOCK_KEYS = 192
_MIXED_BYTES = 2500  # of a block that holds several groups of keys

_HEADER = struct.Struct("<QI")  # the weight before the block, and the bytes of its weights
_WRAP = 2**64
_PREFIX = TABLE.encode() + b"\0"

Chunk = tuple[list[bytes], Sequence[int] | None]
"""Keys in order, with their weights unless all are 1."""


class Run(msgspec.Struct, frozen=True, array_like=True):
    id: int
    keys: int


def run_prefix(run_id: int) -> bytes:
    return _PREFIX + (2**48 - 1 - run_id).to_bytes(6)


class RunWriter:
    """Writes one run from chunks that come in key order.

    Keys that are the same up to their first NUL are a group, and a read wants one group. A run that is written
    `for_reads` has large blocks within a group, where they compress best, and small blocks across groups, where most of
    a block would be decompressed in vain. Other runs are soon merged again, and have blocks of one size.
    """

    def __init__(self, run_id: int, table: Table, *, for_reads: bool = False) -> None:
        self._lasting = for_reads
        self._id, self._table, self._prefix = run_id, table, run_prefix(run_id).removeprefix(_PREFIX)
        self.keys = self._weight = 0

    def add(self, chunk: Packed) -> None:
        compress, cuts = zstd.compress, self._cuts(chunk)
        text, weights = chunk.text.tobytes(), chunk.weights
        sums, unlike = (np.concatenate([[0], np.cumsum(values)])[cuts].tolist() for values in (weights, weights != 1))
        for n, (start, end) in enumerate(pairwise(chunk.starts[cuts].tolist())):
            packed = weights[cuts[n] : cuts[n + 1]].tobytes() if unlike[n + 1] > unlike[n] else b""
            header, block = _HEADER.pack((self._weight + sums[n]) % _WRAP, len(packed)), text[start : end - 1]
            last = block[block.rfind(SEPARATOR) + 1 :]
            group = last[: last.find(b"\0") + 1]
            ends_group = end < len(text) and not text.startswith(group, end)
            self._table.put(
                self._prefix + (group[:-1] + SEPARATOR if ends_group else last), header + compress(packed + block)
            )
        self._weight = (self._weight + sums[-1]) % _WRAP
        self.keys += len(weights)

    def _cuts(self, chunk: Packed) -> list[int]:
        """The first key of each block, and then the number of keys."""
        count, cuts = len(chunk.weights), [0]
        if not self._lasting:
            return [*range(0, count, BLOCK_KEYS), count]
        groups, few = [*chunk.groups(), count], 1 + _MIXED_BYTES * count // (1 + len(chunk.text))
        while (start := cuts[-1]) < count:
            end = min(start + BLOCK_KEYS, groups[bisect_right(groups, start)])
            if end - start < few // 2:  # small groups share a block, and none is cut in two
                end = max(end, groups[bisect_right(groups, start + few) - 1])
            cuts.append(end)
        return cuts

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
            before, keys, weights = _decode_block(cursor.value())
        place = bisect_left(keys, key)
        sums.append(before + (sum(weights[:place]) if weights else place))
    return (sums[1] - sums[0] + _WRAP // 2) % _WRAP - _WRAP // 2


def keys_if_few(cursor: Cursor, runs: Sequence[Run], prefix: bytes, most: int) -> bytes | None:
    """A shortcut for small sites: the keys with a prefix as one text, each after a separator.

    It returns None if there are more than `most`, or if weights would have to be added up.
    """
    lead, end, texts, sources = SEPARATOR + prefix, prefix + END, [], set()
    for run in runs:
        cursor.seek((name := run_prefix(run.id)) + prefix)
        while (last := _last_key(cursor, name)) != END:
            value = cursor.value()
            if _HEADER.unpack_from(value)[1]:  # the block has weights
                return None
            block = SEPARATOR + zstd.decompress(value[_HEADER.size :])
            if (first := block.find(lead)) >= 0:
                beyond = block.find(SEPARATOR, block.rfind(lead) + 1)
                texts.append(block[first:beyond] if beyond > 0 else block[first:])
                sources.add(run.id)
                if (most := most - texts[-1].count(SEPARATOR)) < 0:
                    return None
            if last >= end:
                break
            cursor.next()
    text = b"".join(texts)
    return SEPARATOR.join(sorted(text.split(SEPARATOR))) if len(sources) > 1 else text


def merged(cursor: Cursor, runs: Sequence[Run], start: bytes, end: bytes, ahead: int) -> Iterator[Chunk]:
    """The keys from `start` until `end` whose weights do not cancel, reading `ahead` keys of each run at a time."""
    readers = [_RunReader(run, start, end) for run in runs]
    while len(readers) > 1:
        for reader in readers:
            reader.fill(cursor, ahead)
        bound = min([reader.keys[-1] for reader in readers if reader.next is not None], default=END)
        chunk = combine([reader.take(bound) for reader in readers if reader.keys and reader.keys[0] <= bound])
        readers = [reader for reader in readers if reader.keys or reader.next is not None]
        if chunk[0]:
            yield chunk
    for reader in readers:
        while reader.keys or reader.next is not None:
            reader.fill(cursor, ahead)
            if reader.keys:
                yield reader.take(END)


def merged_whole(cursor: Callable[[], Cursor], runs: Sequence[Run], slice_keys: int) -> Iterator[Packed]:
    """Like merged(), for whole runs, in slices of about `slice_keys`. A slice is empty if all its weights cancel."""
    total = sum(run.keys for run in runs)
    readers = [_PackedRunReader(run, BLOCK_KEYS + slice_keys * run.keys // total) for run in runs]
    while readers:
        shared = cursor()
        for reader in readers:
            reader.fill(shared)
        del shared  # a merge may pause here for long, and an open iterator pins files
        bound = min(reader.last for reader in readers)
        chunk, taken = interleave([reader.text for reader in readers], [reader.weights for reader in readers], bound)
        for reader, (size, count) in zip(readers, taken, strict=True):
            reader.text, reader.weights = reader.text[size:], reader.weights[count:]
        readers = [reader for reader in readers if reader.text or reader.last != END]
        yield chunk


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


class _RunReader:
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
            _, keys, weights = _decode_block(cursor.value())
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


class _PackedRunReader:
    def __init__(self, run: Run, ahead: int) -> None:
        self._prefix, self._ahead = run_prefix(run.id), ahead
        self.text, self.weights, self.last = b"", np.zeros(0, np.int64), b""

    def fill(self, cursor: Cursor) -> None:
        texts, weights, count = [self.text], [self.weights], len(self.weights)
        if self.last == END or count >= self._ahead:
            return
        cursor.seek(self._prefix + self.last + b"\0")
        while (last := _last_key(cursor, self._prefix)) != END:
            value = cursor.value()
            body, cut = zstd.decompress(value[_HEADER.size :]), _HEADER.unpack_from(value)[1]
            texts += body[cut:], SEPARATOR
            weights.append(
                np.frombuffer(body, np.int64, cut // 8) if cut else np.ones(body.count(SEPARATOR) + 1, np.int64)
            )
            if (count := count + len(weights[-1])) >= self._ahead:
                break
            cursor.next()
        self.text, self.weights, self.last = b"".join(texts), np.concatenate(weights), last


def _last_key(cursor: Cursor, prefix: bytes) -> bytes:
    if cursor.valid() and (key := cursor.key()).startswith(prefix):
        last: bytes = key[len(prefix) :]
        return last
    check_cursor(cursor)
    raise Unavailable("A run of the link table has lost its end.")


def _decode_block(value: bytes) -> tuple[int, list[bytes], Sequence[int] | None]:
    before, cut = _HEADER.unpack_from(value)
    if len(value) == _HEADER.size:
        return before, [], None
    body = zstd.decompress(value[_HEADER.size :])
    return before, body[cut:].split(SEPARATOR), array("q", body[:cut]) if cut else None
