"""Top-k pruning by block-max impacts: the best hits for common words, and their exact total, without scoring all.

The terms' impacts say which documents match, and bound the score in each window. Only windows whose bound can reach the
top k are decoded. The scores equal those of an exhaustive search, bit for bit.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from processors.text.tokens import Array
from sinks.search.index.impacts import Impacts, bits_of
from sinks.search.query.copies import repeat_their_originals
from sinks.search.query.kernels import best
from sinks.search.query.reader import Reader
from sinks.search.query.scoring import NO_HITS, NO_SCORES, Part, Scorer
from sinks.search.query.windows import bound, count_bits, has_bits, take_promising
from sinks.search.records import PARTIAL
from sinks.search.understanding.bm25 import K1
from sinks.search.understanding.plan import Clause, Fields, Variant

MIN_POSTINGS_BYTES, MIN_BYTES_PER_DOCUMENT = 2**18, 0.25  # with fewer postings, scoring them all is cheaper
FIRST_WINDOWS = 4  # for each hit that is wanted
_MOST_CLAUSES, _MOST_VARIANTS = 8, 16  # with more, the bounds are too loose to skip many windows
_GROWTH, _ROUNDING = 8, 1.0001


def worth_pruning(reader: Reader, clauses: Sequence[Clause]) -> bool:
    variants = [variant for clause in clauses for variant in clause.variants]
    if len(clauses) > _MOST_CLAUSES or len(variants) > _MOST_VARIANTS:
        return False
    if any(variant.words[1:] for variant in variants) or any(clause.fields for clause in clauses):
        return False
    index, stems = reader.index, {lookup.terms[0] for variant in variants for lookup in reader.lookups(variant)}
    size = sum(leaf.segment.long.get(stem, 0) for leaf in index.segments for stem in stems)
    return size > max(MIN_POSTINGS_BYTES, MIN_BYTES_PER_DOCUMENT * index.size)


class _Word(NamedTuple):
    row: int  # in the scorer's impacts
    listed: int


class PruningScorer(Scorer):
    """A scorer that decodes only the chosen windows, but uses the whole index's statistics."""

    def __init__(self, reader: Reader, clauses: Sequence[Clause]) -> None:
        super().__init__(reader)
        self._clauses, self._windows, self._words = clauses, NO_HITS, dict[int, _Word]()
        found = (lookup for clause in clauses for variant in clause.variants for lookup in reader.lookups(variant))
        terms = {
            term for one in found for term in (one.terms[0], one.prefix) if term and reader.postings(term).postings
        }
        self._impacts = Impacts.empty(self.index.size, len(terms))
        for row, term in enumerate(terms):
            own = Impacts(self._impacts.bits[row], self._impacts.max_freqs[row])
            self._words[term] = _Word(row, reader.impacts(term, own))

    def top(self, allowed: Array, after: tuple[float, int], count: int) -> tuple[int, Array, Array]:
        """The number of hits among the `allowed` bits, and the top `count` after a cursor, with unboosted scores."""
        (bits, bounds), hits, scores = self._bounds(allowed), NO_HITS, NO_SCORES
        size, floor = FIRST_WINDOWS * count, 0.0
        while len(windows := take_promising(bounds, floor, size)):  # the first few raise the floor above most others
            self._windows = windows
            documents, values = self.match(self._clauses)
            kept = has_bits(bits, documents)
            hits, scores = np.concatenate([hits, documents[kept]]), np.concatenate([scores, values[kept]])
            boosted = reduce(np.multiply, (factors for _, factors in self.boosts(hits)), scores)
            places = best(boosted, hits, self.index.doc_values.keys, *after, count)
            hits, scores = hits[places], scores[places]
            floor, size = boosted.item(places[-1]) if len(places) == count else 0.0, size * _GROWTH
        return count_bits(bits), hits, scores

    def holds(self, clause: Clause, documents: Array) -> Array:
        return has_bits(self._union(self._rows(self.parts(clause))), documents)

    def _bounds(self, allowed: Array) -> tuple[Array, Array]:
        """For each window, a bit set of its hits and an upper bound on their scores."""
        bits, optional, addends = allowed.copy(), list[int](), list[tuple[float, int]]()
        for clause in self._clauses:
            rows = self._rows(parts := self.parts(clause))
            if clause.role == "may":
                optional += rows
            elif clause.role != "boost":
                bits &= self._union(rows) if clause.role == "must" else ~self._union(rows)
            for part in () if clause.role == "not" else (*parts, *self.prefixes(clause)):
                addends += [((K1 + 1) * _ROUNDING * part.factor, row) for row in self._rows([part])]
        if not any(clause.role == "must" for clause in self._clauses):
            bits &= self._union(optional)
        if self.reader.least == PARTIAL and len(copies := self.index.partial_copies):
            copies, repeats = copies[has_bits(bits, copies)], np.zeros(self.index.size, np.bool_)
            repeats[copies] = repeat_their_originals(self, self._clauses, copies)
            bits &= ~bits_of(repeats)
        addends.sort(reverse=True)
        factors, words = np.array([factor for factor, _ in addends]), np.array([row for _, row in addends], np.int64)
        most = bound(bits, *self._impacts, words, factors, K1)
        for name, boost in self.index.schema.boosts.items():
            most *= 1 + boost * np.fmax(self.index.highest(name), 0)
        return bits, most

    def _rows(self, parts: list[Part]) -> list[int]:
        return [self._words[part.terms[0]].row for part in parts if part.terms[0] in self._words]

    def _union(self, rows: list[int]) -> Array:
        """The documents that hold any of some terms, as bits."""
        return reduce(np.bitwise_or, (self._impacts.bits[row] for row in rows), np.zeros_like(self.index.listed_bits))

    def _part(self, variant: Variant, terms: tuple[int, ...], fields: Fields, weight: float) -> Part:
        word, part = self._words.get(terms[0]), Part(variant, terms, weight, NO_HITS, NO_SCORES, 0)
        if word and len(self._windows):
            part = super()._part(variant, terms, fields, weight)
        part.doc_freq = word.listed if word else 0
        return part

    def _postings(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        return self.reader.postings(terms[0]).read(self._windows)
