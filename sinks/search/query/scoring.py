"""BM25F: a word's counts in all fields are weighted, normalised by length and added before they saturate."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from processors.text.tokens import Array
from sinks.search.index.postings import FIELD_BITS
from sinks.search.query.kernels import add_to_scores, unite, weigh
from sinks.search.query.reader import Reader
from sinks.search.results import Reason
from sinks.search.understanding.bm25 import COMMON_WEIGHT, K1, idf, reason_kind, shares_with_prefix
from sinks.search.understanding.lookups import Lookup
from sinks.search.understanding.plan import Clause, Fields, Role, Variant

_MOST_MERGED = 8  # with more clauses, each merge would copy all the hits so far

NO_HITS, NO_SCORES = np.zeros(0, np.int64), np.zeros(0)


class Part(msgspec.Struct, gc=False):
    """The scored postings of one term or phrase, in document order. A score is `factor` times a value."""

    variant: Variant
    terms: tuple[int, ...]
    weight: float
    documents: Array
    values: Array
    doc_freq: int
    factor: float = 0.0


class Scorer:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.index = reader, reader.index
        self._doc_freqs: dict[tuple[tuple[int, ...], Fields], int] = {}

    def match(self, clauses: Sequence[Clause]) -> tuple[Array, Array]:
        """The hits in document order, and their scores. Sums are taken in a fixed order, so they are reproducible."""
        roles: dict[Role, list[Clause]] = {"must": [], "may": [], "boost": [], "not": []}
        for clause in clauses:
            roles[clause.role].append(clause)
        must, may, boost, _ = roles.values()
        leading, boosting = (must[:1], must[1:] + may + boost) if must else (may, boost)
        hits, scores = self._united(leading)
        for clause in boosting:
            if not len(hits):
                break
            documents, values, factor = self.matches(clause)
            if clause.role == "must":
                kept = among(hits, documents)
                hits, scores = hits[kept], scores[kept]
            add_to_scores(hits, scores, documents, values, factor)
        self._add_prefixes(leading + boosting, hits, scores)
        return hits, scores

    def score(self, clauses: Sequence[Clause], documents: Array) -> Array:
        """The scores of some documents, in their order, whether or not they are hits."""
        scores, wanted = np.zeros(len(documents)), [clause for clause in clauses if clause.role != "not"]
        for clause in wanted:
            add_to_scores(documents, scores, *self.matches(clause))
        self._add_prefixes(wanted, documents, scores)
        return scores

    def matches(self, clause: Clause) -> tuple[Array, Array, float]:
        """The documents that match a clause, and values that give their scores when multiplied by the factor."""
        parts = [part for part in self.parts(clause) if len(part.documents)]
        if len(parts) == 1:
            return parts[0].documents, parts[0].values, parts[0].factor
        documents, scores = NO_HITS, NO_SCORES
        for part in sorted(parts, key=lambda part: len(part.documents)):
            documents, scores = merged(documents, scores, part.documents, part.values, part.factor, add=False)
        return documents, scores, 1.0

    def holds(self, clause: Clause, documents: Array) -> Array:
        """For each document, whether it matches a clause."""
        return among(documents, self.matches(clause)[0])

    def worth(self, clause: Clause) -> float:
        """A clause's weight times the idf of its most frequent variant."""
        return clause.weight * self._idf(max(self._variant_freqs(clause)))

    def boosts(self, documents: Array) -> Iterator[tuple[str, Array]]:
        """The factors by which the index rules multiply scores."""
        for name, boost in self.index.schema.boosts.items():
            yield name, 1 + boost * np.fmax(self.index.column(name)[documents], 0)

    def explain(self, clauses: Sequence[Clause], documents: Array) -> list[list[Reason]]:
        reasons: list[list[Reason]] = [[] for _ in documents]
        for clause in (clause for clause in clauses if clause.role != "not"):
            best: dict[int, Reason] = {}
            for part in self.parts(clause):
                for n, reason in self._reasons(part, clause.fields, reason_kind(part.variant), documents):
                    best[n] = max(best.get(n, reason), reason, key=lambda one: one.score)
            prefixes = (
                one for p in self.prefixes(clause) for one in self._reasons(p, clause.fields, "prefix", documents)
            )
            for n, reason in (*best.items(), *prefixes):
                reasons[n].append(reason)
        return reasons

    def parts(self, clause: Clause) -> list[Part]:
        """A clause's variants under each analyzer in the index.

        A variant's document frequency is summed over the analyzers, so a word does not count as rare just because few
        Turkish texts have it.
        """
        parts, least, shared = list[Part](), 0, shares_with_prefix(clause)
        common = self.reader.lookups(clause.variants[0])[0].common
        for n, variant in enumerate(clause.variants):
            own = []
            for lookup in self.reader.lookups(variant):
                weight = clause.weight * variant.weight * (COMMON_WEIGHT if lookup.common or (n and common) else 1)
                if shared and not n:
                    weight *= 1 - lookup.prefix_share
                own.append(part := self._part(variant, lookup.terms, clause.fields, weight))
                self._doc_freqs[lookup.terms, clause.fields] = part.doc_freq
            doc_freq = sum([part.doc_freq for part in own])
            least, doc_freq = least or doc_freq, max(least, doc_freq)
            for part in own:
                part.doc_freq, part.factor = doc_freq, part.weight * self._idf(doc_freq)
            parts += own
        return parts

    def prefixes(self, clause: Clause) -> Iterator[Part]:
        """In some languages a share of a word's weight goes to its first letters, which never make a hit."""
        lookups = self.reader.lookups(variant := clause.variants[0])
        for lookup in lookups:
            if lookup.prefix_share and shares_with_prefix(clause):
                weight = clause.weight * variant.weight * lookup.prefix_share * (COMMON_WEIGHT if lookup.common else 1)
                part = self._part(variant, (lookup.prefix,), clause.fields, weight)
                part.doc_freq += sum(self._doc_freq(other, clause.fields) for other in lookups if other is not lookup)
                part.doc_freq = max(part.doc_freq, next(filter(None, self._variant_freqs(clause)), 0))
                part.factor = weight * self._idf(part.doc_freq)
                yield part

    def _united(self, clauses: list[Clause]) -> tuple[Array, Array]:
        if len(clauses) > _MOST_MERGED:
            sums = np.zeros(self.index.size)
            for documents, values, factor in map(self.matches, clauses):
                sums[documents] += factor * values
            return (hits := np.flatnonzero(sums)), sums[hits]
        hits, scores = NO_HITS, NO_SCORES
        for clause in clauses:
            hits, scores = merged(hits, scores, *self.matches(clause))
        return hits, scores

    def _add_prefixes(self, clauses: list[Clause], hits: Array, scores: Array) -> None:
        for clause in clauses if len(hits) else ():
            for part in self.prefixes(clause):
                add_to_scores(hits, scores, part.documents, part.values, part.factor)

    def _variant_freqs(self, clause: Clause) -> Iterator[int]:
        for variant in clause.variants:
            yield sum(self._doc_freq(lookup, clause.fields) for lookup in self.reader.lookups(variant))

    def _doc_freq(self, lookup: Lookup, fields: Fields) -> int:
        if (lookup.terms, fields) not in self._doc_freqs:
            self._doc_freqs[lookup.terms, fields] = self._part(Variant(()), lookup.terms, fields, 0).doc_freq
        return self._doc_freqs[lookup.terms, fields]

    def _part(self, variant: Variant, terms: tuple[int, ...], fields: Fields, weight: float) -> Part:
        index, (slots, counts) = self.index, self._postings(terms)
        if not len(slots):
            return Part(variant, terms, weight, NO_HITS, NO_SCORES, 0)
        values, norms, least = np.empty(len(slots)), index.norms_of(fields), self.reader.least
        found, listed = weigh(slots, counts, index.states, least, index.doc_values.lengths, norms, K1, values)
        return Part(variant, terms, weight, slots[:found], values[:found], listed)

    def _postings(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        return self.reader.occurrences(terms)

    def _reasons(self, part: Part, fields: Fields, kind: str, documents: Array) -> Iterator[tuple[int, Reason]]:
        if not part.weight or not len(held := np.flatnonzero(among(documents, part.documents))):
            return
        (slots, counts), searched = self._postings(part.terms), self.index.schema.searched
        for n, document in zip(held.tolist(), documents[held].tolist(), strict=True):
            rows = range(*slots.searchsorted([document << FIELD_BITS, (document + 1) << FIELD_BITS]))
            found = {searched[slots[row] % (1 << FIELD_BITS)]: int(counts[row]) for row in rows}
            own = {name: count for name, count in found.items() if fields is None or name in fields}
            score = float(part.factor * part.values[part.documents.searchsorted(document)])
            yield n, Reason(part.variant.text, kind, score, part.weight, self._idf(part.doc_freq), part.doc_freq, own)

    def _idf(self, doc_freq: int) -> float:
        return idf(doc_freq, self.index.listed)


def among(documents: Array, ordered: Array) -> Array:
    """For each document, whether it is one of some that are in order."""
    if not len(ordered):
        return np.zeros(len(documents), np.bool_)
    found: Array = ordered.take(ordered.searchsorted(documents), mode="clip") == documents
    return found


def merged(
    hits: Array, scores: Array, documents: Array, values: Array, factor: float, *, add: bool = True
) -> tuple[Array, Array]:
    """The union of two scored lists. A document in both gets the sum, or else the higher score. `values` is used up."""
    if not len(hits):
        values *= factor
        return documents, values
    if not len(documents):
        return hits, scores
    out, sums = np.empty(len(hits) + len(documents), np.int64), np.empty(len(hits) + len(documents))
    count = unite(hits, scores, documents, values, factor, add, out, sums)
    return out[:count], sums[:count]
