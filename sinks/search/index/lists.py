"""Reading a term's postings from every segment, with the longest lists kept in memory."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from processors.table import Table
from processors.text.tokens import Array
from sinks.search.index.postings import Blocks, as_stream, follow, read
from sinks.search.index.segment import Placed, Segment

_KEPT_FROM = 16 * 2**10
_FIRST = np.zeros(1, np.int64)


class LongLists:
    """RocksDB would copy a common word's megabytes for every query. Segments never change, so nothing goes stale."""

    def __init__(self, most_bytes: float) -> None:
        self._kept: OrderedDict[tuple[int, int], Blocks] = OrderedDict()
        self._bytes, self._most_bytes, self._lock = 0, most_bytes, threading.Lock()

    def get(self, table: Table, segment: Segment, term: int) -> Blocks:
        key = segment.number, term
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        blocks = Blocks.of(as_stream([segment.find(table, term) or b""]), _FIRST, _FIRST)
        with self._lock:
            if key not in self._kept:
                self._kept[key] = blocks._replace(rows=blocks.rows.copy())
                self._bytes += len(blocks.stream)
            while self._bytes > self._most_bytes:
                self._bytes -= len(self._kept.popitem(last=False)[1].stream)
        return blocks


class PostingList:
    """Of one term, in the order of the documents' numbers."""

    def __init__(self, table: Table, segments: Sequence[Placed], long_lists: LongLists, term: int) -> None:
        self._runs: list[tuple[Blocks, int]] = []  # each with the number to add to its documents
        self.postings = 0
        short: list[tuple[bytes, int]] = []
        for placed in segments:
            if placed.segment.long.get(term, 0) >= _KEPT_FROM:
                self._join(short)
                self._add(long_lists.get(table, placed.segment, term), placed.base)
            elif entry := placed.segment.find(table, term):
                short.append((entry, placed.base))
        self._join(short)

    def read(self) -> tuple[Array, Array]:
        """Slots, and the term's count in each."""
        slots, counts, found = np.empty(self.postings, np.int64), np.empty(self.postings, np.int32), 0
        for blocks, base in self._runs:
            found = read(blocks.stream, blocks.rows, base, slots, counts, found)
        return slots, counts

    def tokens(self) -> tuple[Array, Array]:
        """The slot and the position of each use of the term, of which there must be some."""
        slots, positions, _ = zip(*(blocks.tokens(base) for blocks, base in self._runs), strict=True)
        return (np.concatenate(slots), np.concatenate(positions)) if len(slots) > 1 else (slots[0], positions[0])

    def follow(self, slots: Array, positions: Array, distance: int) -> tuple[Array, Array]:
        """Those of some tokens that have this term `distance` words later. The arrays are overwritten."""
        token = kept = 0
        for blocks, base in self._runs:
            token, kept = follow(blocks.stream, blocks.rows, base, slots, positions, distance, token, kept)
        return slots[:kept], positions[:kept]

    def _join(self, short: list[tuple[bytes, int]]) -> None:
        """Short entries are read as one, since a kernel's call costs more than copying them."""
        if len(short) == 1:
            entry, base = short.pop()
            self._add(Blocks.of(as_stream([entry]), _FIRST, _FIRST), base)
        elif short:
            starts = [0]
            for entry, _ in short[:-1]:
                starts.append(starts[-1] + len(entry))
            entries, bases = zip(*short, strict=True)
            self._add(Blocks.of(as_stream(list(entries)), np.array(starts), np.array(bases)), 0)
            short.clear()

    def _add(self, blocks: Blocks, base: int) -> None:
        self._runs.append((blocks, base))
        self.postings += blocks.postings
