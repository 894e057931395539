"""The index of one type at one moment. A change gives a new Index, so a reader's stays as it was."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import msgspec
import numpy as np
from numba import njit

from processors.state.table import Table
from processors.text.tokens import Array
from sinks.search.index.columns import DELETED, LISTED, Columns, Labels
from sinks.search.index.lists import LongLists, PostingList
from sinks.search.index.outlines import WINDOW, bits_of, lenient
from sinks.search.index.room import Room
from sinks.search.index.segment import Placed, Segment
from sinks.search.index.tallies import tally
from sinks.search.records import TALLIES
from sinks.search.rules import Schema
from topics.packing import unpack

B = 0.75
SETTLED_WINDOWS = 512
_STATES, _SEGMENT, _DELETIONS = b"d", b"s", b"x"


@dataclass(frozen=True)
class Index:
    """Columns are only appended to, past the end that earlier readers know. `states` is copied on every change."""

    schema: Schema
    room: Room
    long_lists: LongLists
    labels: list[Labels]
    columns: Columns
    states: Array
    segments: tuple[Placed, ...]
    listed: int  # documents
    words: Array  # for each searched field, its words in all listed documents, and how many of those have any
    reviews: "Index | None" = None  # in an index of objects, for their ratings
    numbering: object = field(default_factory=object)  # the same for as long as the documents keep their numbers

    @classmethod
    def load(cls, schema: Schema, table: Table, numbers: Sequence[int], room: Room, long_lists: LongLists) -> "Index":
        labels, words = [Labels() for _ in schema.facets], np.zeros((2, len(schema.searched)), np.int64)
        segments = [unpack(table.get(Segment(n, 0, 0).row(_SEGMENT)) or b"", Segment) for n in numbers]
        columns = Columns.empty(schema, sum(segment.documents for segment in segments), room.zeros)
        index = cls(schema, room, long_lists, labels, columns, np.zeros(0, np.uint8), (), 0, words)
        for segment in segments:
            pieces = (Columns.unpacked(row, schema, labels) for row in segment.stored_columns(table))
            states = np.frombuffer(table.get(segment.row(_STATES)) or b"", np.uint8).copy()
            states[segment.places(table, _DELETIONS)] = DELETED
            index = index._with(segment, pieces, states)
        return index

    @cached_property
    def readings(self) -> list[int]:
        return sorted({reading for placed in self.segments for reading in placed.segment.readings})

    @cached_property
    def norms(self) -> Array:
        """For each searched field, a and b such that BM25F divides a count by a + b * length."""
        weights = np.array([self.schema.fields[name].weight for name in self.schema.searched])
        averages = np.maximum(self.words[0], 1) / np.maximum(self.words[1], 1)
        return np.column_stack([(1 - B) / weights, B / averages / weights])

    @cached_property
    def lenient_norms(self) -> Array:
        return lenient(self.norms)

    @cached_property
    def listed_bits(self) -> Array:
        return bits_of(self.states == LISTED)

    def column(self, name: str) -> Array:
        if name in self.schema.tallies:
            return self._tallies[TALLIES.index(self.schema.fields[name].source)]
        values: Array = self.columns.numbers[self.schema.numbers.index(name)]
        return values

    def by_window(self, name: str, key: Hashable, summary: Callable[[slice], Array]) -> Array:
        """A summary of a column, with a value for each window. It is kept for all but the newest documents."""
        size = len(self.states)
        settled = 0 if name in self.schema.tallies else size - size % (SETTLED_WINDOWS * WINDOW)
        if not settled:
            return summary(slice(0, size))
        kept = self.long_lists.get((self.numbering, settled, name, key), partial(summary, slice(0, settled)))
        return np.concatenate([kept, summary(slice(settled, size))])

    def highest(self, name: str, sign: int = 1) -> Array:
        """Of a column times a sign, in each window. Without a value it is minus infinity."""

        def summary(span: slice) -> Array:
            values = self.column(name)[span]
            extremes = (np.fmax if sign > 0 else np.fmin).reduceat(values, np.arange(0, len(values), WINDOW))
            highest: Array = np.fmax(sign * extremes, -np.inf)
            return highest

        return self.by_window(name, sign, summary)

    @cached_property
    def _tallies(self) -> tuple[Array, Array]:
        assert self.reviews
        return tally(self.columns.keys, self.states, self.reviews.columns.ratings, self.reviews.states)

    def postings(self, table: Table, term: int) -> PostingList:
        return PostingList(table, self.segments, self.long_lists, term)

    def add(self, table: Table, segment: Segment, columns: Iterable[Columns], states: Array) -> "Index":
        """Take in a segment whose postings and columns are written."""
        table.put(segment.row(_SEGMENT), msgspec.msgpack.encode(segment))
        table.put(segment.row(_STATES), states.tobytes())
        return self._with(segment, columns, states)

    def delete(self, table: Table, keys: Sequence[int]) -> "Index":
        """Mark documents as deleted. Their postings stay until their segment is merged."""
        if not keys:
            return self
        wanted, sieve = np.array(keys, np.int64), np.zeros(1 << 16, np.bool_)
        sieve[wanted & 0xFFFF] = True
        suspects = np.empty(len(self.states), np.int64)
        suspects = suspects[: _sift(self.columns.keys, self.states, sieve, suspects)]
        index, segments = self._without(gone := suspects[np.isin(self.columns.keys[suspects], wanted)]), []
        for placed in self.segments:
            own = gone[gone.searchsorted(placed.base) : gone.searchsorted(placed.span.stop)].tolist()
            for document in own:
                table.put(placed.segment.row(_DELETIONS, document - placed.base), b"")
            segments.append(replace(placed, deleted=placed.deleted + len(own)) if own else placed)
        return replace(index, segments=tuple(segments))

    def drop(self, table: Table, numbers: Sequence[int]) -> "Index":
        """Remove whole segments, and all their rows."""
        dropped = [placed for placed in self.segments if placed.segment.number in numbers]
        for placed in dropped:
            segment, deleted = placed.segment, np.flatnonzero(self.states[placed.span] == DELETED).tolist()
            deletions = (segment.row(_DELETIONS, document) for document in deleted)
            for row in (*segment.rows(), *deletions, segment.row(_STATES), segment.row(_SEGMENT)):
                table.delete(row)
        index = self._without(np.concatenate([np.arange(p.span.start, p.span.stop) for p in dropped]))
        return replace(index, segments=tuple(p for p in self.segments if p.segment.number not in numbers))

    def _without(self, documents: Array) -> "Index":
        counted, states = documents[self.states[documents] == LISTED], self.states.copy()
        states[documents] = DELETED
        words = self.words - _totals(self.columns.lengths[:, counted])
        return replace(self, states=states, listed=self.listed - len(counted), words=words)

    def _with(self, segment: Segment, columns: Iterable[Columns], states: Array) -> "Index":
        fits = len(self.states) + len(states) <= len(self.columns.keys)
        index, counted = self if fits else self._repacked(len(states)), states == LISTED
        words, done = index.words, 0
        for piece in columns:
            index.columns.put(len(index.states) + done, piece)
            words = words + _totals(piece.lengths * counted[done : done + len(piece.keys)])
            done += len(piece.keys)
        return replace(
            index,
            states=np.concatenate([index.states, states]),
            segments=(*index.segments, Placed(segment, len(index.states), int((states == DELETED).sum()))),
            listed=index.listed + int(counted.sum()),
            words=words,
        )

    def _repacked(self, more: int) -> "Index":
        """In new arrays, without the gaps that merged segments left."""
        size = sum(placed.segment.documents for placed in self.segments)
        columns = Columns.empty(self.schema, (size + more) * 5 // 4 + 64, self.room.zeros)
        states, segments, base = np.empty(size, np.uint8), [], 0
        for placed in self.segments:
            segments.append(moved := replace(placed, base=base))
            columns.put(base, self.columns.take(placed.span))
            states[moved.span], base = self.states[placed.span], moved.span.stop
        return replace(self, columns=columns, states=states, segments=tuple(segments), numbering=object())


def _totals(lengths: Array) -> Array:
    return np.array([lengths.sum(axis=1), np.count_nonzero(lengths, axis=1)])


@njit(cache=True, nogil=True)
def _sift(keys: Array, states: Array, sieve: Array, out: Array) -> int:
    found = 0
    for document in range(len(states)):
        if sieve[keys[document] & 0xFFFF] and states[document] != DELETED:
            out[found] = document
            found += 1
    return found
