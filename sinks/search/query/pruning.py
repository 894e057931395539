"""Top-k pruning by block-max impacts: the best hits for common words, and their exact total, without scoring all.

The terms' impacts say which documents match, and bound the score in each window. Only windows whose bound can reach the
top k are decoded. The scores equal those of an exhaustive search, bit for bit.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from processors.state.table import Table
from processors.text.terms import terms_of
from processors.text.tokens import Array
from sinks.search.index.impacts import Impacts
from sinks.search.index.index import Index
from sinks.search.index.lists import PostingList
from sinks.search.query.errors import Deadline
from sinks.search.query.kernels import best
from sinks.search.query.scoring import K1, NO_HITS, NO_SCORES, Part, Scorer
from sinks.search.query.syntax import Clause
from sinks.search.query.windows import bound, count_bits, has_bits, take_promising

MIN_POSTINGS_BYTES, MIN_BYTES_PER_DOCUMENT = 2**18, 0.25  # with fewer postings, scoring them all is cheaper
FIRST_WINDOWS = 4  # for each hit that is wanted
_MOST_CLAUSES = 8  # with more, the bounds are too loose to skip many windows
_GROWTH, _ROUNDING = 8, 1.0001


def worth_pruning(index: Index, clauses: Sequence[Clause]) -> bool:
    if len(clauses) > _MOST_CLAUSES:
        return False
    for clause in clauses:
        if len(clause.words) > 1 or clause.field:
            return False
    stems = {terms_of(clause.words[0], analyzer_id).stem for clause in clauses for analyzer_id in index.analyzer_ids}
    size = sum(leaf.segment.long.get(stem, 0) for leaf in index.segments for stem in stems)
    return size > max(MIN_POSTINGS_BYTES, MIN_BYTES_PER_DOCUMENT * len(index.states))


class _Word(NamedTuple):
    postings: PostingList
    row: int  # in the scorer's impacts
    listed: int


class PruningScorer(Scorer):
    """A scorer that decodes only the chosen windows, but uses the whole index's statistics."""

    def __init__(self, index: Index, table: Table, least: int, deadline: Deadline, clauses: Sequence[Clause]) -> None:
        super().__init__(index, table, least, deadline)
        self._clauses, self._windows, self._words = clauses, NO_HITS, dict[int, _Word]()
        found = (terms_of(clause.words[0], analyzer_id) for clause in clauses for analyzer_id in index.analyzer_ids)
        terms = {term for own in found for term in (own.stem, own.prefix) if term}
        self._impacts = Impacts.empty(len(index.states), len(terms))
        for row, term in enumerate(terms):
            deadline.check()
            postings, own = index.postings(table, term), Impacts(self._impacts.bits[row], self._impacts.max_freqs[row])
            postings.impacts(own, index.doc_values.lengths, index.bounding_norms)
            self._words[term] = _Word(postings, row, count_bits(own.bits & index.listed_bits))

    def top(self, allowed: Array, after: tuple[float, int], count: int) -> tuple[int, Array, Array]:
        """The number of hits among the `allowed` bits, and the top `count` after a cursor with their scores."""
        (bits, bounds), hits, scores = self._bounds(allowed), NO_HITS, NO_SCORES
        size, floor = FIRST_WINDOWS * count, 0.0
        while len(windows := take_promising(bounds, floor, size)):  # the first few raise the floor above most others
            self._windows = windows
            documents, values = self.match(self._clauses)
            kept = has_bits(bits, documents)
            hits, scores = np.concatenate([hits, documents[kept]]), np.concatenate([scores, values[kept]])
            places = best(scores, hits, self._index.doc_values.keys, *after, count)
            hits, scores = hits[places], scores[places]
            floor, size = scores.item(-1) if len(scores) == count else 0.0, size * _GROWTH
        return count_bits(bits), hits, scores

    def _bounds(self, allowed: Array) -> tuple[Array, Array]:
        """For each window, a bit set of its hits and an upper bound on their scores."""
        bits, optional, addends = allowed.copy(), list[int](), list[tuple[float, int]]()
        for clause in self._clauses:
            parts = [(part, doc_freq, self._words[part.terms[0]].row) for part, doc_freq in self._parts(clause)]
            rows = [row for part, _, row in parts if part.kind != "prefix"]
            if clause.role == "may":
                optional += rows
            elif clause.role != "boost":
                bits &= self._union(rows) if clause.role == "must" else ~self._union(rows)
            if clause.role != "not":
                addends += [((K1 + 1) * _ROUNDING * part.weight * self._idf(n), row) for part, n, row in parts]
        if not any(clause.role == "must" for clause in self._clauses):
            bits &= self._union(optional)
        factors, words = map(np.array, zip(*sorted(addends, reverse=True), strict=True))
        most = bound(bits, *self._impacts, words, factors, K1)
        for name, boost in self._index.schema.boosts.items():
            most *= 1 + boost * np.fmax(self._index.highest(name), 0)
        return bits, most

    def _union(self, rows: list[int]) -> Array:
        """The documents that hold any of some terms, as bits."""
        return reduce(np.bitwise_or, (self._impacts.bits[row] for row in rows), np.zeros_like(self._index.listed_bits))

    def _part(self, kind: str, terms: tuple[int, ...], field: str | None, weight: float) -> Part:
        listed = self._words[terms[0]].listed
        if not len(self._windows):
            return Part(kind, terms, NO_HITS, NO_SCORES, listed, weight)
        return replace(super()._part(kind, terms, field, weight), listed=listed)

    def _postings(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        return self._words[terms[0]].postings.read(self._windows)
