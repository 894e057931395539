"""Reading a term's postings across all segments, with a cache of the longest lists."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from processors.state.table import Table
from processors.text.tokens import Array
from sinks.search.index.impacts import WINDOW, Impacts, add_impacts, read_windows
from sinks.search.index.postings import BLOCK, FIELD_BITS, Blocks, as_stream, follow, read
from sinks.search.index.segment import Leaf, Segment

T = TypeVar("T", Blocks, Impacts, Array)

_KEPT_FROM = 16 * 2**10
_IMPACTS_CACHED_FROM = 1 / 8  # bytes of postings per document of the segment; impacts take 3/16
_FIRST = np.zeros(1, np.int64)


class PostingsCache:
    """An LRU cache, which saves copying a common term's megabytes out of RocksDB. Its keys name immutable data."""

    def __init__(self, most_bytes: float) -> None:
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._bytes, self._most_bytes, self._lock = 0, most_bytes, threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                kept: T = self._kept[key]
                return kept
        made = make()
        with self._lock:
            if key not in self._kept:
                self._kept[key] = made
                self._bytes += made.nbytes
            while self._bytes > self._most_bytes:
                self._bytes -= self._kept.popitem(last=False)[1].nbytes
        return made


class PostingList:
    """One term's postings from all segments, in document order."""

    def __init__(self, table: Table, segments: Sequence[Leaf], cache: PostingsCache, term: int) -> None:
        self._runs: list[tuple[Blocks, int]] = []  # each with the doc base to add to its documents
        self._long: dict[int, Segment] = {}  # the segments of the cached runs, by index in `_runs`
        self._term, self._cache, self.postings = term, cache, 0
        short: list[tuple[bytes, int]] = []
        wanted = [p.segment.row_of(term) for p in segments if p.segment.long.get(term, 0) < _KEPT_FROM]
        rows = iter(table.get_many(wanted))
        for leaf in segments:
            if (segment := leaf.segment).long.get(term, 0) >= _KEPT_FROM:
                if short:
                    self._join(short)
                self._long[len(self._runs)] = segment
                self._add(cache.get((segment.number, term), partial(_load, table, segment, term)), leaf.base)
            elif entry := segment.entry_in(next(rows), term):
                short.append((entry, leaf.base))
        if short:
            self._join(short)

    def read(self, windows: Array | None = None) -> tuple[Array, Array]:
        """Decode the slots and the term's frequency in each; with `windows`, only those in these windows."""
        slots, counts, found = np.empty(self.postings, np.int64), np.empty(self.postings, np.int32), 0
        for blocks, base in self._runs:
            if windows is None:
                found = read(blocks.stream, blocks.rows, base, slots, counts, found)
            else:
                found = read_windows(blocks.stream, blocks.rows, base, slots, counts, found, windows)
        return slots[:found], counts[:found]

    def any(self, states: Array, least: int) -> bool:
        """Whether a document with the term has at least some state. Most often the first block tells."""
        slots, counts = np.empty(BLOCK, np.int64), np.empty(BLOCK, np.int32)
        for blocks, base in self._runs:
            for row in range(len(blocks.rows)):
                found = read(blocks.stream, blocks.rows[row : row + 1], base, slots, counts, 0)
                if states[slots[0] >> FIELD_BITS] >= least or states[slots[:found] >> FIELD_BITS].max() >= least:
                    return True
        return False

    def impacts(self, whole: Impacts, lengths: Array, norms: Array) -> None:
        """Fill `whole`, which is empty and spans the index, with this term's impacts."""

        def computed(blocks: Blocks, base: int, size: int) -> Impacts:
            own = Impacts.empty(base % WINDOW + size)
            add_impacts(blocks.stream, blocks.rows, base, lengths, norms, base // WINDOW, *own)
            return own

        for place, (blocks, base) in enumerate(self._runs):
            if (segment := self._long.get(place)) and len(blocks.stream) >= _IMPACTS_CACHED_FROM * segment.documents:
                key = segment.number, self._term, base % WINDOW, norms.tobytes()
                own = self._cache.get(key, partial(computed, blocks, base, segment.documents))
                span = slice(base // WINDOW, base // WINDOW + len(own.bits))
                whole.bits[span] |= own.bits
                np.maximum(whole.max_freqs[span], own.max_freqs, out=whole.max_freqs[span])
            else:
                add_impacts(blocks.stream, blocks.rows, base, lengths, norms, 0, *whole)

    def tokens(self) -> tuple[Array, Array]:
        """The slot and the position of each occurrence. The list must not be empty."""
        if len(self._runs) == 1:
            return self._runs[0][0].tokens(self._runs[0][1])[:2]
        slots, positions, _ = zip(*(blocks.tokens(base) for blocks, base in self._runs), strict=True)
        return np.concatenate(slots), np.concatenate(positions)

    def follow(self, slots: Array, positions: Array, distance: int) -> tuple[Array, Array]:
        """Phrase matching: keep the tokens that have this term `distance` words later. Overwrites the arrays."""
        token = kept = 0
        for blocks, base in self._runs:
            token, kept = follow(blocks.stream, blocks.rows, base, slots, positions, distance, token, kept)
        return slots[:kept], positions[:kept]

    def _join(self, short: list[tuple[bytes, int]]) -> None:
        """Concatenate short entries into one run, since a kernel call costs more than the copy."""
        if len(short) == 1:
            entry, base = short.pop()
            self._add(Blocks.of(as_stream([entry]), _FIRST, _FIRST), base)
        else:
            starts = [0]
            for entry, _ in short[:-1]:
                starts.append(starts[-1] + len(entry))
            entries, bases = zip(*short, strict=True)
            self._add(Blocks.of(as_stream(list(entries)), np.array(starts), np.array(bases)), 0)
            short.clear()

    def _add(self, blocks: Blocks, base: int) -> None:
        self._runs.append((blocks, base))
        self.postings += blocks.postings


def _load(table: Table, segment: Segment, term: int) -> Blocks:
    blocks = Blocks.of(as_stream([table.get(segment.row_of(term)) or b""]), _FIRST, _FIRST)
    blocks.rows = blocks.rows.copy()  # they were a view of a larger array
    return blocks
