"""BM25F: a word's counts in all fields are weighted, normalised by length and added before they saturate."""

import math
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from processors.state.table import Table
from processors.text.terms import terms_of
from processors.text.tokens import Array
from sinks.search.index.index import Index
from sinks.search.index.lists import PostingList
from sinks.search.index.postings import FIELD_BITS
from sinks.search.query.errors import Deadline
from sinks.search.query.kernels import add_to_scores, count_runs, unite, weigh
from sinks.search.query.syntax import Clause, Role

K1 = 1.2
COMMON_WEIGHT = 0.1

NO_HITS, NO_SCORES = np.zeros(0, np.int64), np.zeros(0)


class Reason(msgspec.Struct):
    """One addend of a score. For a word or a phrase it is weight * idf * its saturated frequency."""

    term: str
    kind: str  # word, prefix, phrase, or boost: what a field's value added by multiplying the rest
    score: float
    weight: float
    idf: float | None = None
    documents: int | None = None  # that hold the term
    fields: dict[str, int] = {}  # how often this hit holds it


class Part(msgspec.Struct, gc=False):
    """The scored postings of one term or phrase, in document order."""

    kind: str
    terms: tuple[int, ...]
    documents: Array
    values: Array
    listed: int
    weight: float


class Scorer:
    def __init__(self, index: Index, table: Table, least: int, deadline: Deadline) -> None:
        self._index, self._table, self._least, self._deadline = index, table, least, deadline

    def match(self, clauses: Sequence[Clause]) -> tuple[Array, Array]:
        """The hits in document order, and their scores. Sums are taken in a fixed order, so they are reproducible."""
        roles: dict[Role, list[Clause]] = {"must": [], "may": [], "boost": [], "not": []}
        for clause in clauses:
            roles[clause.role].append(clause)
        must, may, boost, _ = roles.values()
        leading, boosting = (must[:1], must[1:] + may + boost) if must else (may, boost)
        hits, scores, prefixes = NO_HITS, NO_SCORES, []
        for clause in leading:
            for part, doc_freq in self._parts(clause):
                addend = (part.documents, part.values, part.weight * self._idf(doc_freq))
                if part.kind == "prefix":
                    prefixes.append(addend)
                else:
                    hits, scores = _united(hits, scores, *addend)
        for addend in prefixes:
            add_to_scores(hits, scores, *addend)
        for clause in boosting:
            if not len(hits):
                break
            parts = self._parts(clause)
            if clause.role == "must":
                kept = self._flags([part.documents for part, _ in parts if part.kind != "prefix"])[hits]
                hits, scores = hits[kept], scores[kept]
            for part, doc_freq in parts:
                add_to_scores(hits, scores, part.documents, part.values, part.weight * self._idf(doc_freq))
        for _, factors in self._boosts(hits):
            scores *= factors
        return hits, scores

    def excluded(self, clauses: Sequence[Clause]) -> Array:
        """For each document, whether it holds something that the query rules out."""
        parts = [part for c in clauses if c.role == "not" for part, _ in self._parts(c) if part.kind != "prefix"]
        return self._flags([part.documents for part in parts])

    def explain(self, clauses: Sequence[Clause], documents: Array) -> list[list[Reason]]:
        reasons: list[list[Reason]] = [[] for _ in documents]
        schema = self._index.schema
        for clause in (clause for clause in clauses if clause.role != "not"):
            for part, doc_freq in self._parts(clause):
                slots, counts = self._postings(part.terms)
                for own, document in zip(reasons, documents.tolist(), strict=True):
                    at = part.documents.searchsorted(document)
                    if at < len(part.documents) and part.documents[at] == document:
                        rows = range(*slots.searchsorted([document << FIELD_BITS, (document + 1) << FIELD_BITS]))
                        found = {schema.searched[slots[n] % (1 << FIELD_BITS)]: int(counts[n]) for n in rows}
                        fields = {name: n for name, n in found.items() if clause.field in (None, name)}
                        score = float(part.weight * (idf := self._idf(doc_freq)) * part.values[at])
                        own.append(Reason(" ".join(clause.words), part.kind, score, part.weight, idf, doc_freq, fields))
        for name, factors in self._boosts(documents):
            for own, factor in zip(reasons, factors.tolist(), strict=True):
                if own and factor != 1:
                    own.append(Reason(name, "boost", sum(reason.score for reason in own) * (factor - 1), factor))
        return reasons

    def _parts(self, clause: Clause) -> list[tuple[Part, int]]:
        """A clause's parts under each analyzer in the index, each with its document frequency.

        The frequency is summed over the analyzers, so a word does not count as rare just because few Turkish texts have
        it.
        """
        stems, prefixes, doc_freq = [], [], 0
        for terms in {tuple([terms_of(word, n) for word in clause.words]): None for n in self._index.analyzer_ids}:
            first, *others = terms
            weight = clause.weight * (COMMON_WEIGHT if first.common and not others else 1)
            share = 0 if others else first.prefix_share
            kind, wanted = "phrase" if others else "word", tuple([term.stem for term in terms])
            stems.append(stem := self._part(kind, wanted, clause.field, weight * (1 - share)))
            doc_freq += stem.listed
            if share:
                prefixes.append((self._part("prefix", (first.prefix,), clause.field, weight * share), stem.listed))
        found = [(stem, doc_freq) for stem in stems]
        for prefix, replaced in prefixes:
            found.append((prefix, doc_freq - replaced + prefix.listed))
        return found

    def _part(self, kind: str, terms: tuple[int, ...], field: str | None, weight: float) -> Part:
        index, (slots, counts) = self._index, self._postings(terms)
        values, norms = (
            np.empty(len(slots)),
            index.norms if field is None else index.norms * [[f == field] for f in index.schema.searched],
        )
        found, listed = weigh(slots, counts, index.states, self._least, index.doc_values.lengths, norms, K1, values)
        return Part(kind, terms, slots[:found], values[:found], listed, weight)

    def _postings(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        lists: dict[int, PostingList] = {}
        for term in dict.fromkeys(terms):
            self._deadline.check()
            lists[term] = self._index.postings(self._table, term)
            if len(terms) == 1 or not lists[term].postings:
                return lists[term].read()
        (_, rarest), *others = sorted([(lists[term].postings, place) for place, term in enumerate(terms)])
        slots, positions = lists[terms[rarest]].tokens()
        for _, place in others:
            self._deadline.check()
            slots, positions = lists[terms[place]].follow(slots, positions, place - rarest)
        found = count_runs(slots, positions)
        return slots[:found], positions[:found]

    def _idf(self, doc_freq: int) -> float:
        doc_freq = min(doc_freq, self._index.listed)
        return math.log(1 + (self._index.listed - doc_freq + 0.5) / (doc_freq + 0.5))

    def _boosts(self, documents: Array) -> Iterator[tuple[str, Array]]:
        for name, boost in self._index.schema.boosts.items():
            yield name, 1 + boost * np.fmax(self._index.column(name)[documents], 0)

    def _flags(self, lists: list[Array]) -> Array:
        flags = np.zeros(len(self._index.states), np.bool_)
        for documents in lists:
            flags[documents] = True
        return flags


def _united(hits: Array, scores: Array, documents: Array, values: Array, factor: float) -> tuple[Array, Array]:
    if not len(hits):
        values *= factor
        return documents, values
    if not len(documents):
        return hits, scores
    out, sums = np.empty(len(hits) + len(documents), np.int64), np.empty(len(hits) + len(documents))
    count = unite(hits, scores, documents, values, factor, out, sums)
    return out[:count], sums[:count]
