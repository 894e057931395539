"""A point-in-time view of one record type's index. A write returns a new Index, so readers need no lock."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import msgspec
import numpy as np

from processors.state.table import Table
from processors.text.tokens import Array
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.doc_values import DocValues, Ordinals
from sinks.search.index.impacts import WINDOW, bits_of, bounding_norms
from sinks.search.index.key_table import KeyTable
from sinks.search.index.lists import PostingList, PostingsCache
from sinks.search.index.segment import Leaf, Segment
from sinks.search.index.undo import UndoLog
from sinks.search.index.vocabulary import Vocabulary
from sinks.search.records import DELETED, LISTED, PARTIAL, RATING_SOURCES
from sinks.search.rules import Schema
from sinks.search.understanding.bm25 import B
from topics.packing import unpack

SETTLED_WINDOWS = 512
_STATES, _SEGMENT, _DELETIONS = b"d", b"s", b"x"


@dataclass(frozen=True)
class Index:
    """All versions share the doc values, so that a write costs the same in an index of any size.

    Documents are appended past the end that earlier readers know. States and ratings are overwritten, with an undo log.
    Only the newest version may be written to, and only its writer may read those two from `doc_values`.
    """

    schema: Schema
    budget: MemoryBudget
    cache: PostingsCache
    ordinals: list[Ordinals]
    vocabulary: Vocabulary
    doc_values: DocValues
    by_key: KeyTable
    words: Array  # for each searched field, its words in all listed documents, and how many of those have any
    size: int = 0  # documents, deleted ones included
    listed: int = 0
    segments: tuple[Leaf, ...] = ()
    undo: UndoLog = field(default_factory=UndoLog)
    numbering: object = field(default_factory=object)  # the same for as long as the documents keep their numbers

    @classmethod
    def load(
        cls, schema: Schema, table: Table, numbers: Sequence[int], budget: MemoryBudget, cache: PostingsCache
    ) -> "Index":
        ordinals, words = [Ordinals() for _ in schema.facets], np.zeros((2, len(schema.searched)), np.int64)
        segments = [unpack(table.get(Segment(n, 0, 0).row(_SEGMENT)) or b"", Segment) for n in numbers]
        doc_values = DocValues.empty(schema, sum(segment.documents for segment in segments), budget.zeros)
        vocabulary, by_key = Vocabulary(table, schema.type, budget), KeyTable.over(doc_values.keys, budget)
        index = cls(schema, budget, cache, ordinals, vocabulary, doc_values, by_key, words)
        for segment in segments:
            pieces = (DocValues.unpacked(row, schema, ordinals) for row in segment.stored_doc_values(table))
            states = np.frombuffer(table.get(segment.row(_STATES)) or b"", np.uint8).copy()
            states[segment.places(table, _DELETIONS)] = DELETED
            index = index._with(segment, pieces, states)
        return index

    @cached_property
    def states(self) -> Array:
        return self.undo.earlier("states", self.doc_values.states[: self.size])

    @cached_property
    def partial_copies(self) -> Array:
        return np.flatnonzero(self.states == PARTIAL)

    @cached_property
    def analyzer_ids(self) -> tuple[int, ...]:
        return tuple(sorted({analyzer_id for leaf in self.segments for analyzer_id in leaf.segment.analyzer_ids}))

    @cached_property
    def norms(self) -> Array:
        """For each searched field, a and b such that BM25F divides a count by a + b * length."""
        weights = np.array([self.schema.fields[name].weight for name in self.schema.searched])
        averages = np.maximum(self.words[0], 1) / np.maximum(self.words[1], 1)
        return np.column_stack([(1 - B) / weights, B / averages / weights])

    def norms_of(self, fields: Sequence[str] | None) -> Array:
        """With zeros for the other fields."""
        return self.norms if fields is None else self.norms * [[name in fields] for name in self.schema.searched]

    @cached_property
    def bounding_norms(self) -> Array:
        return bounding_norms(self.norms)

    @cached_property
    def listed_bits(self) -> Array:
        return bits_of(self.states == LISTED)

    def column(self, name: str) -> Array:
        if name in self.schema.rating_fields:
            return self.rating(self.schema.fields[name].source)
        values: Array = self.doc_values.numbers[self.schema.numbers.index(name)]
        return values

    def by_window(self, name: str, key: Hashable, summary: Callable[[slice], Array]) -> Array:
        """Summarise a column with one value per window. The result is cached for all but the newest documents."""
        size = self.size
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

    def rating(self, source: str) -> Array:
        """One of RATING_SOURCES for each object. An average and a score are NaN where there are no stars."""
        if source not in self._ratings:
            values = self.undo.earlier(source, self.doc_values.ratings[RATING_SOURCES.index(source), : self.size])
            if source in ("rating.average", "rating.score"):
                values[self.rating("rating.count") == 0] = np.nan
            self._ratings[source] = values
        return self._ratings[source]

    @cached_property
    def _ratings(self) -> dict[str, Array]:
        return {}

    def find(self, keys: Array) -> Array:
        """For each key, its live document or -1."""
        documents = self.by_key.find(keys, self.size)
        if self.size:
            documents[self.states[documents] == DELETED] = -1
        return documents

    def postings(self, table: Table, term: int) -> PostingList:
        return PostingList(table, self.segments, self.cache, term)

    def add(self, table: Table, segment: Segment, doc_values: Iterable[DocValues], states: Array) -> "Index":
        """Add a segment whose postings and doc values are already stored."""
        table.put(segment.row(_SEGMENT), msgspec.msgpack.encode(segment))
        table.put(segment.row(_STATES), states.tobytes())
        return self._with(segment, doc_values, states)

    def delete(self, table: Table, keys: Array) -> "Index":
        """Mark the documents with some keys as deleted. Their postings stay until their segment is merged."""
        if not len(gone := np.sort(self._live(keys)[1])):
            return self
        segments = []
        for leaf in self.segments:
            own = gone[gone.searchsorted(leaf.base) : gone.searchsorted(leaf.span.stop)].tolist()
            for document in own:
                table.put(leaf.segment.row(_DELETIONS, document - leaf.base), b"")
            segments.append(replace(leaf, deleted=leaf.deleted + len(own)) if own else leaf)
        return replace(self._without(gone), segments=tuple(segments))

    def rate(self, keys: Array, ratings: Array) -> "Index":
        """Set the ratings of objects, each a row of RATING_SOURCES. A key that is not indexed is ignored."""
        places, documents = self._live(keys)
        if not len(documents):
            return self
        undo = self.undo.record(
            documents, dict(zip(RATING_SOURCES, self.doc_values.ratings[:, documents], strict=True))
        )
        self.doc_values.ratings[:, documents] = ratings[places].T
        return replace(self, undo=undo)

    def drop(self, table: Table, numbers: Sequence[int]) -> "Index":
        """Remove whole segments, and all their rows."""
        dropped = [leaf for leaf in self.segments if leaf.segment.number in numbers]
        for leaf in dropped:
            segment, deleted = leaf.segment, np.flatnonzero(self.doc_values.states[leaf.span] == DELETED).tolist()
            deletions = (segment.row(_DELETIONS, document) for document in deleted)
            for row in (*segment.rows(), *deletions, segment.row(_STATES), segment.row(_SEGMENT)):
                table.delete(row)
        index = self._without(np.concatenate([np.arange(p.span.start, p.span.stop) for p in dropped]))
        return replace(index, segments=tuple(p for p in self.segments if p.segment.number not in numbers))

    def repacked(self, more: int = 0) -> "Index":
        """Copy the doc values into new arrays with room for `more`, closing the gaps that merged segments left.

        The copy may be written to, even if this version is not the newest.
        """
        size = sum(leaf.segment.documents for leaf in self.segments)
        doc_values = DocValues.empty(self.schema, (size + more) * 5 // 4 + 64, self.budget.zeros)
        ratings, segments, base = self.doc_values.ratings[:, : self.size].copy(), [], 0
        for source, values in zip(RATING_SOURCES, ratings, strict=False):
            values[:] = self.undo.earlier(source, values)
        own = self.doc_values._replace(states=self.states, ratings=ratings)
        for leaf in self.segments:
            segments.append(moved := replace(leaf, base=base))
            doc_values.put(base, own.take(leaf.span))
            base = moved.span.stop
        (by_key := KeyTable.over(doc_values.keys, self.budget)).add(np.flatnonzero(doc_values.states))
        fresh = {"segments": tuple(segments), "undo": UndoLog(), "numbering": object()}
        return replace(self, doc_values=doc_values, by_key=by_key, size=size, **fresh)  # type: ignore[arg-type]

    def _live(self, keys: Array) -> tuple[Array, Array]:
        """For the writer: the places of the keys that have a live document, and those documents."""
        documents = self.by_key.find(keys, self.size)
        places = np.flatnonzero(documents >= 0)
        places = places[self.doc_values.states[documents[places]] != DELETED]
        return places, documents[places]

    def _without(self, documents: Array) -> "Index":
        states = self.doc_values.states[documents]
        counted, undo = documents[states == LISTED], self.undo.record(documents, {"states": states})
        self.doc_values.states[documents] = DELETED
        words = self.words - _totals(self.doc_values.lengths[:, counted])
        return replace(self, undo=undo, listed=self.listed - len(counted), words=words)

    def _with(self, segment: Segment, doc_values: Iterable[DocValues], states: Array) -> "Index":
        index = self if self.size + len(states) <= len(self.doc_values.keys) else self.repacked(len(states))
        words, counted, done = index.words, states == LISTED, 0
        for piece in doc_values:
            index.doc_values.put(index.size + done, piece)
            words = words + _totals(piece.lengths * counted[done : done + len(piece.keys)])
            done += len(piece.keys)
        index.doc_values.states[index.size : index.size + done] = states
        index.by_key.add(index.size + np.flatnonzero(states))
        return replace(
            index,
            size=index.size + done,
            segments=(*index.segments, Leaf(segment, index.size, int((states == DELETED).sum()))),
            listed=index.listed + int(counted.sum()),
            words=words,
        )


def _totals(lengths: Array) -> Array:
    return np.array([lengths.sum(axis=1), np.count_nonzero(lengths, axis=1)])
