"""The best hits for common words, and their exact number, without scoring them all.

The words' outlines say which documents are hits, and the most that any in a window can score. Only the windows that can
hold one of the best are then read. Their scores are those that a full search gives, to the last bit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from processors.table import Table
from processors.text.terms import terms_of
from processors.text.tokens import Array
from sinks.search.index.index import Index
from sinks.search.index.lists import PostingList
from sinks.search.index.outlines import WINDOW, Outline, lenient
from sinks.search.query.errors import Deadline
from sinks.search.query.kernels import best, keep_members
from sinks.search.query.scoring import K1, NO_HITS, NO_SCORES, Part, Scorer
from sinks.search.query.syntax import Clause

LEAST_BYTES, LEAST_SHARE = 2**18, 0.25  # of postings, in all and for each document, below which reading all is cheaper
FIRST_WINDOWS = 4  # for each hit that is wanted
_MOST_CLAUSES = 8  # with more, nearly every window seems as if it could hold the best
_GROWTH, _TOGETHER, _ROUNDING = 8, 4, 1.0001


def worth_skimming(index: Index, clauses: Sequence[Clause]) -> bool:
    if len(clauses) > _MOST_CLAUSES or any(len(clause.words) > 1 or clause.field for clause in clauses):
        return False
    stems = {terms_of(clause.words[0], reading).stem for clause in clauses for reading in index.readings}
    size = sum(placed.segment.long.get(stem, 0) for placed in index.segments for stem in stems)
    return size >= max(LEAST_BYTES, LEAST_SHARE * len(index.states))


class _Word(NamedTuple):
    postings: PostingList
    outline: Outline
    listed: int


class Skimmer(Scorer):
    """A scorer that sees only some windows, but the whole index's statistics."""

    def __init__(self, index: Index, table: Table, least: int, deadline: Deadline) -> None:
        super().__init__(index, table, least, deadline)
        self._words: dict[int, _Word] = {}
        self._windows, self._norms = NO_HITS, lenient(index.norms)

    def top(
        self, clauses: Sequence[Clause], allowed: Array, after: tuple[float, int], count: int
    ) -> tuple[int, Array, Array]:
        """How many of the allowed documents are hits, and the best past a cursor, with their scores."""
        bits, bounds = self._survey(clauses, allowed)
        windows, hits, scores = np.flatnonzero(bits != 0), NO_HITS, NO_SCORES
        size, heap = FIRST_WINDOWS * count, np.empty(count, np.int64)
        while len(windows):  # the most promising first; what they hold rules most others out
            skipped, own = max(0, len(windows) - size), bounds[windows]
            chosen = own >= np.partition(own, skipped)[skipped]
            self._windows = windows[chosen]
            documents, values = self.match(clauses)
            kept = keep_members(documents, values, bits)
            hits, scores = np.concatenate([hits, documents[:kept]]), np.concatenate([scores, values[:kept]])
            places = heap[: best(scores, hits, self._index.columns.keys, *after, heap)]
            hits, scores = hits[places], scores[places]
            windows, size = windows[~chosen & (own >= (scores[-1] if len(scores) == count else 0))], size * _GROWTH
        return int(np.bitwise_count(bits).sum()), hits, scores

    def _survey(self, clauses: Sequence[Clause], allowed: Array) -> tuple[Array, Array]:
        """For each window, its hits as bits, and a score that none of them exceeds."""
        bits, optional, addends = allowed.copy(), np.zeros_like(allowed), []
        for clause in clauses:
            holders = np.zeros_like(allowed)
            for part, holding in self._parts(clause):
                outline = self._word(part.terms[0]).outline
                if part.kind != "prefix":
                    holders |= outline.bits
                if clause.role != "not":
                    addends.append(((K1 + 1) * _ROUNDING * part.weight * self._idf(holding), outline))
            if clause.role == "may":
                optional |= holders
            elif clause.role != "raises":
                bits &= holders if clause.role == "must" else ~holders
        if not any(clause.role == "must" for clause in clauses):
            bits &= optional
        addends.sort(key=lambda addend: -addend[0])
        shares = [(own.bits, own.tops / (own.tops + K1) * factor) for factor, own in addends]
        most = (_highest(bits, shares[:_TOGETHER]) + sum(share for _, share in shares[_TOGETHER:])).astype(float)
        size = len(self._index.states)
        for name, boost in self._index.schema.boosts.items():
            highest = np.fmax.reduceat(self._index.column(name)[:size], np.arange(0, size, WINDOW))
            most *= 1 + boost * np.fmax(highest, 0)
        return bits, most

    def _word(self, term: int) -> _Word:
        if term not in self._words:
            self._deadline.check()
            index, postings = self._index, self._index.postings(self._table, term)
            outline = postings.outline(len(index.states), index.columns.lengths, self._norms)
            self._words[term] = _Word(postings, outline, int(np.bitwise_count(outline.bits & index.listed_bits).sum()))
        return self._words[term]

    def _part(self, kind: str, terms: tuple[int, ...], field: str | None, weight: float) -> Part:
        documents, values = (
            super()._part(kind, terms, field, weight)[2:4] if len(self._windows) else (NO_HITS, NO_SCORES)
        )
        return Part(kind, terms, documents, values, self._word(terms[0]).listed, weight)

    def _postings(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        return self._word(terms[0]).postings.read(self._windows)


def _highest(bits: Array, shares: list[tuple[Array, Array]]) -> Array:
    """In each window, the largest sum of the shares of words that one of these documents holds together."""
    (holders, share), *rest = shares
    both = bits & holders
    found: Array = (share + _highest(both, rest) if rest else share) * (both != 0)
    return np.maximum(found, _highest(bits, rest)) if rest else found
