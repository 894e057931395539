"""A point-in-time view of one record type's index. A write returns a new Index, so readers need no lock."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import msgspec
import numpy as np
from numba import njit

from processors.state.table import Table
from processors.text.tokens import Array
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.doc_values import DELETED, LISTED, DocValues, Ordinals
from sinks.search.index.impacts import WINDOW, bits_of, bounding_norms
from sinks.search.index.lists import PostingList, PostingsCache
from sinks.search.index.segment import Leaf, Segment
from sinks.search.records import RATING_SOURCES
from sinks.search.rules import Schema
from topics.packing import unpack

B = 0.75
SETTLED_WINDOWS = 512
_STATES, _SEGMENT, _DELETIONS = b"d", b"s", b"x"


@dataclass(frozen=True)
class Index:
    """Doc values are only appended to, past the end that earlier readers know. States and ratings are copied."""

    schema: Schema
    budget: MemoryBudget
    cache: PostingsCache
    ordinals: list[Ordinals]
    doc_values: DocValues
    states: Array
    segments: tuple[Leaf, ...]
    listed: int  # documents
    words: Array  # for each searched field, its words in all listed documents, and how many of those have any
    numbering: object = field(default_factory=object)  # the same for as long as the documents keep their numbers

    @classmethod
    def load(
        cls, schema: Schema, table: Table, numbers: Sequence[int], budget: MemoryBudget, cache: PostingsCache
    ) -> "Index":
        ordinals, words = [Ordinals() for _ in schema.facets], np.zeros((2, len(schema.searched)), np.int64)
        segments = [unpack(table.get(Segment(n, 0, 0).row(_SEGMENT)) or b"", Segment) for n in numbers]
        doc_values = DocValues.empty(schema, sum(segment.documents for segment in segments), budget.zeros)
        index = cls(schema, budget, cache, ordinals, doc_values, np.zeros(0, np.uint8), (), 0, words)
        for segment in segments:
            pieces = (DocValues.unpacked(row, schema, ordinals) for row in segment.stored_doc_values(table))
            states = np.frombuffer(table.get(segment.row(_STATES)) or b"", np.uint8).copy()
            states[segment.places(table, _DELETIONS)] = DELETED
            index = index._with(segment, pieces, states)
        return index

    @cached_property
    def analyzer_ids(self) -> list[int]:
        return sorted({analyzer_id for leaf in self.segments for analyzer_id in leaf.segment.analyzer_ids})

    @cached_property
    def norms(self) -> Array:
        """For each searched field, a and b such that BM25F divides a count by a + b * length."""
        weights = np.array([self.schema.fields[name].weight for name in self.schema.searched])
        averages = np.maximum(self.words[0], 1) / np.maximum(self.words[1], 1)
        return np.column_stack([(1 - B) / weights, B / averages / weights])

    @cached_property
    def bounding_norms(self) -> Array:
        return bounding_norms(self.norms)

    @cached_property
    def listed_bits(self) -> Array:
        return bits_of(self.states == LISTED)

    def column(self, name: str) -> Array:
        if name in self.schema.rating_fields:
            return self._ratings[RATING_SOURCES.index(self.schema.fields[name].source)]
        values: Array = self.doc_values.numbers[self.schema.numbers.index(name)]
        return values

    def by_window(self, name: str, key: Hashable, summary: Callable[[slice], Array]) -> Array:
        """Summarise a column with one value per window. The result is cached for all but the newest documents."""
        size = len(self.states)
        settled = 0 if name in self.schema.rating_fields else size - size % (SETTLED_WINDOWS * WINDOW)
        if not settled:
            return summary(slice(0, size))
        kept = self.cache.get((self.numbering, settled, name, key), partial(summary, slice(0, settled)))
        return np.concatenate([kept, summary(slice(settled, size))])

    def highest(self, name: str, sign: int = 1) -> Array:
        """The maximum of a column times `sign` in each window, or minus infinity where there is no value."""

        def summary(span: slice) -> Array:
            values = self.column(name)[span]
            extremes = (np.fmax if sign > 0 else np.fmin).reduceat(values, np.arange(0, len(values), WINDOW))
            highest: Array = np.fmax(sign * extremes, -np.inf)
            return highest

        return self.by_window(name, sign, summary)

    @cached_property
    def _ratings(self) -> tuple[Array, Array]:
        counts, averages = self.doc_values.ratings[:, : len(self.states)]
        return counts, np.where(counts > 0, averages, np.nan)

    def postings(self, table: Table, term: int) -> PostingList:
        return PostingList(table, self.segments, self.cache, term)

    def add(self, table: Table, segment: Segment, doc_values: Iterable[DocValues], states: Array) -> "Index":
        """Add a segment whose postings and doc values are already stored."""
        table.put(segment.row(_SEGMENT), msgspec.msgpack.encode(segment))
        table.put(segment.row(_STATES), states.tobytes())
        return self._with(segment, doc_values, states)

    def delete(self, table: Table, keys: Sequence[int]) -> "Index":
        """Mark documents as deleted. Their postings stay until their segment is merged."""
        if not keys:
            return self
        index, segments = self._without(gone := self._find(np.array(keys, np.int64))), []
        for leaf in self.segments:
            own = gone[gone.searchsorted(leaf.base) : gone.searchsorted(leaf.span.stop)].tolist()
            for document in own:
                table.put(leaf.segment.row(_DELETIONS, document - leaf.base), b"")
            segments.append(replace(leaf, deleted=leaf.deleted + len(own)) if own else leaf)
        return replace(index, segments=tuple(segments))

    def rate(self, ratings: Iterable[tuple[int, int, float]]) -> "Index":
        """Set the ratings of objects, each given as key, count and average. A key that is not indexed is ignored."""
        given = np.fromiter(ratings, [("key", np.int64), ("count", np.float64), ("average", np.float64)])
        if not len(given):
            return self
        given = given[given["key"].argsort()]
        documents, values = self._find(given["key"]), np.array(self.doc_values.ratings)
        found = given[given["key"].searchsorted(self.doc_values.keys[documents])]
        values[:, documents] = found["count"], found["average"]
        return replace(self, doc_values=self.doc_values._replace(ratings=values))

    def drop(self, table: Table, numbers: Sequence[int]) -> "Index":
        """Remove whole segments, and all their rows."""
        dropped = [leaf for leaf in self.segments if leaf.segment.number in numbers]
        for leaf in dropped:
            segment, deleted = leaf.segment, np.flatnonzero(self.states[leaf.span] == DELETED).tolist()
            deletions = (segment.row(_DELETIONS, document) for document in deleted)
            for row in (*segment.rows(), *deletions, segment.row(_STATES), segment.row(_SEGMENT)):
                table.delete(row)
        index = self._without(np.concatenate([np.arange(p.span.start, p.span.stop) for p in dropped]))
        return replace(index, segments=tuple(p for p in self.segments if p.segment.number not in numbers))

    def _find(self, keys: Array) -> Array:
        """The live documents that have one of some keys, in order."""
        sieve, suspects = np.zeros(1 << 16, np.bool_), np.empty(len(self.states), np.int64)
        sieve[keys & 0xFFFF] = True
        suspects = suspects[: _sift(self.doc_values.keys, self.states, sieve, suspects)]
        found: Array = suspects[np.isin(self.doc_values.keys[suspects], keys)]
        return found

    def _without(self, documents: Array) -> "Index":
        counted, states = documents[self.states[documents] == LISTED], self.states.copy()
        states[documents] = DELETED
        words = self.words - _totals(self.doc_values.lengths[:, counted])
        return replace(self, states=states, listed=self.listed - len(counted), words=words)

    def _with(self, segment: Segment, doc_values: Iterable[DocValues], states: Array) -> "Index":
        fits = len(self.states) + len(states) <= len(self.doc_values.keys)
        index, counted = self if fits else self._repacked(len(states)), states == LISTED
        words, done = index.words, 0
        for piece in doc_values:
            index.doc_values.put(len(index.states) + done, piece)
            words = words + _totals(piece.lengths * counted[done : done + len(piece.keys)])
            done += len(piece.keys)
        return replace(
            index,
            states=np.concatenate([index.states, states]),
            segments=(*index.segments, Leaf(segment, len(index.states), int((states == DELETED).sum()))),
            listed=index.listed + int(counted.sum()),
            words=words,
        )

    def _repacked(self, more: int) -> "Index":
        """Copy the doc values into new arrays with room for `more`, closing the gaps that merged segments left."""
        size = sum(leaf.segment.documents for leaf in self.segments)
        doc_values = DocValues.empty(self.schema, (size + more) * 5 // 4 + 64, self.budget.zeros)
        states, segments, base = np.empty(size, np.uint8), [], 0
        for leaf in self.segments:
            segments.append(moved := replace(leaf, base=base))
            doc_values.put(base, self.doc_values.take(leaf.span))
            states[moved.span], base = self.states[leaf.span], moved.span.stop
        return replace(self, doc_values=doc_values, states=states, segments=tuple(segments), numbering=object())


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
