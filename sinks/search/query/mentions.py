"""Finding objects by what their published reviews say: a search of the reviews, grouped by object."""

from collections.abc import Sequence

import numpy as np

from processors.text.tokens import Array
from sinks.search.query.scoring import NO_HITS, NO_SCORES, Scorer, merged
from sinks.search.results import Reason
from sinks.search.understanding.plan import Clause
from sinks.search.understanding.ranking import (
    CONFIRMED_WEIGHT,
    MENTION_WEIGHT,
    mention_strength,
    sought_in_reviews,
    words_needed,
)

_STEPS = 2**20  # evidence is rounded to these, so that its sum does not depend on the order of the reviews


class Mentions:
    """A review counts if it has the words of the query that its object's own fields lack, or most of a long query's."""

    def __init__(self, objects: Scorer, reviews: Scorer, clauses: Sequence[Clause]) -> None:
        self._clauses = telling = sought_in_reviews(clauses)  # each is a bit of a mask
        self._review_keys = reviews.index.doc_values.keys
        found, said, evidence = _search(reviews, telling)
        owners = objects.index.find(reviews.index.doc_values.parents[found])
        own = np.zeros(objects.index.size + 1, np.int64)  # the last entry is for reviews with no object
        for n, clause in enumerate(telling if len(found) else ()):
            own[objects.matches(clause)[0]] |= 1 << n
        must, covered = sum(1 << n for n, c in enumerate(telling) if c.role == "must"), said | own[owners]
        counted = (owners >= 0) & (covered & must == must)
        if not must:
            counted &= np.bitwise_count(covered) >= words_needed(len(telling))
        self._reviews, self._owners, self._evidence = found[counted], owners[counted], evidence[counted]

        totals = np.bincount(self._owners, self._evidence)
        self.objects = np.flatnonzero(totals)
        all_said = np.zeros(len(totals), np.int64)
        np.bitwise_or.at(all_said, self._owners, said[counted])
        self._said, self._own = all_said[self.objects], own[self.objects]
        self._strengths = mention_strength(totals[self.objects], objects.index.rating("rating.reviews")[self.objects])
        self._worths = [objects.worth(clause) for clause in telling] if len(self.objects) else []
        self.scores = np.zeros(len(self.objects))
        for n, worth in enumerate(self._worths):
            self.scores += worth * self._weights(n, slice(None))

    def best_review(self, document: int) -> tuple[int, int] | None:
        """How many of an object's reviews count, and the key of the one that matches best."""
        if not len(own := np.flatnonzero(self._owners == document)):
            return None
        keys = self._review_keys[self._reviews[own]]
        return len(own), int(keys[np.lexsort((keys, -self._evidence[own]))[0]])

    def explain(self, document: int) -> list[Reason]:
        if (at := self.objects.searchsorted(document)) == len(self.objects) or self.objects[at] != document:
            return []
        reasons, reviews = [], {"reviews": int(np.count_nonzero(self._owners == document))}
        for n, (clause, worth) in enumerate(zip(self._clauses, self._worths, strict=True)):
            if weight := self._weights(n, slice(at, at + 1)).item():
                term, idf = clause.variants[0].text, worth / clause.weight
                reasons.append(Reason(term, "mention", worth * weight, clause.weight * weight, idf, fields=reviews))
        return reasons

    def _weights(self, n: int, rows: slice) -> Array:
        most = np.where(self._own[rows] >> n & 1, CONFIRMED_WEIGHT, MENTION_WEIGHT)
        weights: Array = (self._said[rows] >> n & 1) * most * self._strengths[rows]
        return weights


def _search(reviews: Scorer, clauses: list[Clause]) -> tuple[Array, Array, Array]:
    """The reviews that match any clause, a mask of the clauses of each, and its score over an ordinary full match's."""
    found, scores, masks, worth = NO_HITS, NO_SCORES, NO_SCORES, 0.0
    for n, clause in enumerate(clauses):
        if clause.fields is None and len((matches := reviews.matches(clause))[0]):
            _, masks = merged(found, masks, matches[0], np.ones(len(matches[0])), float(1 << n))
            found, scores = merged(found, scores, *matches)
            worth += reviews.worth(clause)
    return found, masks.astype(np.int64), np.ceil(scores / (worth or 1) * _STEPS) / _STEPS
