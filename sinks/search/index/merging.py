"""The tiered merge policy, and incremental merges that drop the postings of deleted documents."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence

import numpy as np

from processors.state.table import Table
from processors.text.tokens import Array
from sinks.search.index.index import Index
from sinks.search.index.lists import PostingList
from sinks.search.index.postings import FIELD_BITS, Blocks, as_stream, encode, entries_of
from sinks.search.index.segment import TERM_BITS, Leaf, Segment
from sinks.search.records import DELETED, UNLISTED

FAN_IN, BACKLOG_FAN_IN = 8, 32
SLICE_BYTES = 2 * 2**20
_LARGEST = 2**22  # documents; a larger merge gains little, and stalls the writer when it finishes
_LAST_TIER = (
    _LARGEST // BACKLOG_FAN_IN
).bit_length() // 3  # from this tier on, BACKLOG_FAN_IN segments exceed _LARGEST
_WASTE, _GROWTH = 0.2, 4


def choose(segments: Sequence[Leaf], overdue: Collection[int], quiet: bool, fan_in: int) -> list[Leaf]:
    """The segments to merge next: a full tier, or else one segment with too many or too old deletions."""
    if quiet and (tail := _tail(segments)):
        return tail
    tiers = defaultdict(list)
    for leaf in segments:
        if (live := leaf.segment.documents - leaf.deleted) * FAN_IN <= _LARGEST:
            tiers[live.bit_length() // 3].append(leaf)
    if full := [tier for tier, members in tiers.items() if len(members) >= (fan_in if tier < _LAST_TIER else FAN_IN)]:
        return tiers[min(full)][:BACKLOG_FAN_IN]
    wasteful = (p for p in segments if p.deleted > _WASTE * p.segment.documents or p.segment.number in overdue)
    return sorted(wasteful, key=lambda leaf: leaf.segment.documents)[:1]


def _tail(segments: Sequence[Leaf]) -> list[Leaf]:
    """For an idle index: the smallest segments, up to the last that is at most _GROWTH times all below it."""
    ordered, below, count = sorted(segments, key=lambda leaf: leaf.segment.documents), 0, 0
    for n, leaf in enumerate(ordered, 1):
        if leaf.segment.documents <= min(_GROWTH * below, _LARGEST - below):
            count = n
        below += leaf.segment.documents
    return ordered[:count]


class Merge:
    """One merge, run in steps. Nothing refers to its output until finish(), so it can be abandoned at any time."""

    def __init__(self, index: Index, inputs: Sequence[Leaf], number: int) -> None:
        self.inputs = [leaf.segment for leaf in inputs]
        self._kept = np.concatenate([index.doc_values.states[leaf.span] != DELETED for leaf in inputs])
        self._numbers = np.cumsum(self._kept) - 1
        self._bases = np.cumsum([0, *(segment.documents for segment in self.inputs[:-1])])
        analyzer_ids = sorted({analyzer_id for segment in self.inputs for analyzer_id in segment.analyzer_ids})
        # Most of the bytes in pages are of terms that the inputs share, or that outgrow a page now.
        paged = sum(segment.paged_bytes for segment in self.inputs) // 2
        self.output = Segment.sized(number, int(self._kept.sum()), paged, analyzer_ids)
        self.size = sum(segment.size for segment in self.inputs)
        self._slice_bits = min(self.output.page_bits, (self.size // SLICE_BYTES).bit_length())
        self._slices = deque(range(1 << self._slice_bits))
        self._pieces = deque(enumerate(self.output.pieces))

    @property
    def done(self) -> bool:
        return not self._slices and not self._pieces

    def step(self, table: Table, index: Index, merging: Collection[int]) -> None:
        """Write a slice of the postings, and a piece of the doc values. `merging` are the inputs of all merges."""
        if self._slices and len(dropped := self._write_postings(table, self._slices.popleft())):
            own = {segment.number for segment in self.inputs}
            _forget_words(table, index, dropped, [p for p in index.segments if p.segment.number not in own], merging)
        if self._pieces:
            number, piece = self._pieces.popleft()
            doc_values = index.doc_values.take(self._documents(index)[piece])
            self.output.store_doc_values(table, number, doc_values.packed(index.ordinals))

    def finish(self, table: Table, index: Index) -> Index:
        """Replace the inputs with the output segment, carrying over the deletions made during the merge."""
        states = index.doc_values.states[documents := self._documents(index)]  # which dropping the inputs overwrites
        rest = index.drop(table, [segment.number for segment in self.inputs])
        if not len(documents):
            return rest
        doc_values = (index.doc_values.take(documents[piece]) for piece in self.output.pieces)
        return rest.add(table, self.output, doc_values, states)

    def _documents(self, index: Index) -> Array:
        """The current doc ids of the documents that go into the output."""
        spans = {leaf.segment.number: leaf.span for leaf in index.segments}
        documents: Array = np.r_[tuple(spans[segment.number] for segment in self.inputs)][self._kept]
        return documents

    def _write_postings(self, table: Table, number: int) -> Array:
        """Returns the terms that only deleted documents had."""
        low, high = (n << (TERM_BITS - self._slice_bits) for n in (number, number + 1))
        rows = [segment.between(table, low, high) for segment in self.inputs]
        stream = as_stream([row for own in rows for row in own])
        terms, starts = entries_of(stream)
        order = np.flatnonzero((terms >= low) & (terms <= high - 1))
        order = order[np.argsort(terms[order], kind="stable")]
        terms, starts = terms[order], starts[order]
        owners = np.searchsorted(np.cumsum([sum(map(len, own)) for own in rows]), starts, "right")
        blocks = np.empty_like(starts)
        slots, positions, ends = Blocks.of(stream, starts, self._bases[owners], blocks).tokens()
        lasts = np.flatnonzero(np.diff(terms, append=-1))
        terms, ends = terms[lasts], ends[blocks[lasts] - 1]
        if self.output.documents < len(self._kept):
            kept = self._kept[slots >> FIELD_BITS]
            slots, positions, ends = slots[kept], positions[kept], np.cumsum(kept)[ends - 1]
            slots = self._numbers[slots >> FIELD_BITS] << FIELD_BITS | slots & ((1 << FIELD_BITS) - 1)
        if self.output.documents:
            self.output.write(table, terms, *encode(terms, ends, slots, positions))
        dropped: Array = terms[np.diff(ends, prepend=0) == 0]
        return dropped


def _forget_words(table: Table, index: Index, dropped: Array, others: list[Leaf], merging: Collection[int]) -> None:
    """Remove from the vocabulary the terms that a merge has dropped and no other segment holds.

    A segment that holds one for deleted documents will drop it in its turn. One that is being merged may have had its
    turn, so there the documents are looked at.
    """
    terms = set(dropped[index.vocabulary.holds(dropped)].tolist())
    for leaf in sorted(others, key=lambda leaf: -leaf.segment.documents):
        held = leaf.segment.holding(table, terms)
        if leaf.segment.number in merging:
            states = index.doc_values.states
            held = [term for term in held if PostingList(table, [leaf], index.cache, term).any(states, UNLISTED)]
        terms.difference_update(held)
    index.vocabulary.remove(np.fromiter(terms, np.int64))
