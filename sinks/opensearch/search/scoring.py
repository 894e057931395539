"""The clauses of a plan as OpenSearch queries: those that decide the hits, and those that score them by BM25F."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sinks.opensearch.client import Json
from sinks.opensearch.indexes import all_of, any_of, terms
from sinks.opensearch.search.dictionary import Terms, Words, in_field
from sinks.opensearch.search.terms import term_text
from sinks.search.understanding.bm25 import COMMON_WEIGHT, K1, idf, reason_kind, shares_with_prefix
from sinks.search.understanding.plan import Clause, Fields, Variant

MOST_LEAVES = 1000
"""Of one query. OpenSearch refuses more than 1,024 by default."""

# A scripted similarity scores a phrase once for each of its terms.
_SATURATED = f"double count = _score / params.terms; return params.factor * {K1 + 1} * count / (count + {K1});"
_LEAVES = {"term", "terms", "match_phrase", "range", "exists", "geo_distance", "match_none"}


class Part(NamedTuple):
    """A term or a phrase, with what it is worth."""

    variant: Variant
    kind: str
    terms: Terms
    fields: Fields
    weight: float
    doc_freq: int
    idf: float


Addend = list[Part]
"""A document gets the score of its best part."""


class Scorer:
    def __init__(self, words: Words, clauses: Sequence[Clause]) -> None:
        self.words = words
        self._weigh(clauses)  # only to note the counts that it needs
        words.fetch()
        self._weigh(clauses)

    def matching(self, clauses: Sequence[Clause]) -> Json:
        """The documents that match any of some clauses."""
        words, phrases = defaultdict[str, set[str]](set), []
        for own, fields in {(part.terms, part.fields) for clause in clauses for part in self._parts[clause]}:
            for name in self.words.fields(fields):
                if len(own) == 1:
                    words[name].add(term_text(own[0]))
                else:
                    phrases.append(in_field(name, own))
        return any_of([*(terms(f"text_{name}", sorted(own)) for name, own in words.items()), *phrases])

    def hits(self, clauses: Sequence[Clause]) -> Json:
        """Those that match every required clause, or else any optional one."""
        if must := [clause for clause in clauses if clause.role == "must"]:
            return all_of(*(self.matching([clause]) for clause in must))
        return self.matching([clause for clause in clauses if clause.role == "may"])

    def addends(self, clauses: Sequence[Clause], room: int, *, prefixes: bool = True) -> list[Addend]:
        """What adds up to a score. If that takes more than `room` leaves, what is worth least is left out."""
        addends = list[Addend]()
        for clause in (clause for clause in clauses if clause.role != "not"):
            addends += [self._parts[clause], *([part] for part in self._prefixes[clause] if prefixes)]
        kept = set[int]()
        for part in sorted((part for addend in addends for part in addend), key=lambda part: -part.weight * part.idf):
            if part.weight and (room := room - len(self.words.fields(part.fields))) >= 0:
                kept.add(id(part))
        return list(filter(None, ([part for part in addend if id(part) in kept] for addend in addends)))

    def scoring(self, addend: Addend) -> Json:
        return {"dis_max": {"queries": list(map(self.part_query, addend))}}

    def part_query(self, part: Part) -> Json:
        lengths = self.words.totals.lengths
        counts = any_of([in_field(name, part.terms, lengths[name]) for name in self.words.fields(part.fields)])
        script = {"source": _SATURATED, "params": {"factor": part.weight * part.idf, "terms": len(part.terms)}}
        return {"script_score": {"query": counts, "script": script}}

    def finds(self, clause: Clause) -> bool:
        return bool(self._parts[clause])

    def worth(self, clause: Clause) -> float:
        """A clause's weight times the idf of its most frequent variant."""
        return clause.weight * self._idf(max(self._doc_freqs(clause)))

    def _weigh(self, clauses: Sequence[Clause]) -> None:
        self._parts = {clause: self._present(self._variants(clause)) for clause in clauses}
        self._prefixes = {clause: self._present(self._first_letters(clause)) for clause in clauses}

    def _present(self, parts: Iterator[Part]) -> list[Part]:
        return [part for part in parts if self.words.frequency(part.terms, part.fields).visible]

    def _variants(self, clause: Clause) -> Iterator[Part]:
        """No variant counts as rarer than the first that the index holds."""
        least, common = 0, self.words.lookups(clause.variants[0])[0].common
        for n, (variant, own) in enumerate(zip(clause.variants, self._doc_freqs(clause), strict=True)):
            least, doc_freq = least or own, max(least, own)
            for lookup in self.words.lookups(variant):
                weight = clause.weight * variant.weight * (COMMON_WEIGHT if lookup.common or (n and common) else 1)
                if not n and shares_with_prefix(clause):
                    weight *= 1 - lookup.prefix_share
                yield self._part(variant, reason_kind(variant), lookup.terms, clause.fields, weight, doc_freq)

    def _first_letters(self, clause: Clause) -> Iterator[Part]:
        """In some languages a share of a word's weight goes to its first letters, which never make a hit."""
        lookups = self.words.lookups(variant := clause.variants[0])
        for lookup in lookups if shares_with_prefix(clause) else ():
            if lookup.prefix_share:
                weight = clause.weight * variant.weight * lookup.prefix_share * (COMMON_WEIGHT if lookup.common else 1)
                counted = ((lookup.prefix,) if one is lookup else one.terms for one in lookups)
                doc_freq = sum(self.words.frequency(own, clause.fields).listed for own in counted)
                doc_freq = max(doc_freq, next(filter(None, self._doc_freqs(clause)), 0))
                yield self._part(variant, "prefix", (lookup.prefix,), clause.fields, weight, doc_freq)

    def _part(self, variant: Variant, kind: str, own: Terms, fields: Fields, weight: float, doc_freq: int) -> Part:
        return Part(variant, kind, own, fields, weight, doc_freq, self._idf(doc_freq))

    def _doc_freqs(self, clause: Clause) -> list[int]:
        """Of each variant, summed over the analyzers."""
        lookups = map(self.words.lookups, clause.variants)
        return [sum(self.words.frequency(one.terms, clause.fields).listed for one in own) for own in lookups]

    def _idf(self, doc_freq: int) -> float:
        return idf(doc_freq, self.words.totals.listed)


def room_beside(query: Any) -> int:
    """How many more leaves a query can take."""
    return MOST_LEAVES - _leaves(query)


def _leaves(query: Any) -> int:
    if isinstance(query, dict):
        return sum(1 if name in _LEAVES else _leaves(value) for name, value in query.items() if name != "script")
    return sum(map(_leaves, query)) if isinstance(query, list | tuple) else 0
