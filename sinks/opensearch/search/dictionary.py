"""What one search knows of an index's words: the planner's Dictionary, and the statistics of BM25F."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from processors.text.terms import LANGUAGE_ANALYZERS
from processors.text.tokens import is_spelled
from sinks.opensearch.client import Connection, Json, Rejected
from sinks.opensearch.documents.layout import INDEX_OF
from sinks.opensearch.indexes import Indexes, all_of, any_of, term, terms
from sinks.opensearch.search.terms import term_text
from sinks.opensearch.search.vocabulary import WORDS, stems_search, suggestion_search, suggestions
from sinks.search.errors import BadParameter, Deadline
from sinks.search.records import LISTED, Type
from sinks.search.rules import Schema
from sinks.search.understanding.lookups import Lookup, lookups_of
from sinks.search.understanding.plan import Fields, Plan, Variant
from sinks.search.understanding.planner import Planner
from sinks.search.understanding.syntax import Piece

LARGE = 100_000
"""A count of this many documents is slow to take and slow to change, so it is reused for a minute."""

_REUSE_SECONDS, _MOST_REUSED, _SEARCHES_AT_ONCE = 60, 50_000, 500
_FEW, _STEMS_AT_ONCE = 8, 10_000
_ANALYZER_IDS = range(len(LANGUAGE_ANALYZERS) + 1)

Terms = tuple[int, ...]
_Near = tuple[str, int, bool, bool]  # a word, the edits, whether by its start, and whether by its sound


class Frequency(NamedTuple):
    visible: int  # the documents that hold a term, of those that the search may find
    listed: int  # of those that count in BM25F


class Totals(NamedTuple):
    listed: int
    lengths: dict[str, float]  # the average of each searched field, where it is not empty
    analyzer_ids: tuple[int, ...]


@dataclass
class LargeCounts:
    """Shared by the searches of a process."""

    totals: dict[str, Totals] = field(default_factory=dict)
    frequencies: dict[tuple[str, int, Terms, Fields], Frequency] = field(default_factory=dict)
    since: float = field(default_factory=time.monotonic)

    @property
    def expired(self) -> bool:
        return time.monotonic() - self.since > _REUSE_SECONDS or len(self.frequencies) > _MOST_REUSED


@dataclass(frozen=True)
class Session:
    """The way of one request to the indexes."""

    connection: Connection
    indexes: Indexes
    deadline: Deadline
    large: LargeCounts

    def index(self, kind: Type) -> str:
        return self.indexes.name(INDEX_OF[kind])

    def search(self, kind: Type, body: Json, **parameters: str) -> Json:
        try:
            return self.connection.search(self.index(kind), body, self.deadline.left(), **parameters)
        except Rejected as rejection:
            if rejection.types & {"too_many_clauses", "too_many_nested_clauses"}:
                raise BadParameter("q", "has more required words, phrases and filters than OpenSearch takes") from None
            raise
        finally:
            self.deadline.check()

    def search_many(self, searches: Sequence[tuple[str, Json]]) -> list[Json]:
        try:
            chunks = (searches[n : n + _SEARCHES_AT_ONCE] for n in range(0, len(searches), _SEARCHES_AT_ONCE))
            return [answer for chunk in chunks for answer in self.connection.search_many(chunk, self.deadline.left())]
        finally:
            self.deadline.check()


def at_least(state: int) -> Json:
    return terms("state", list(range(state, LISTED + 1)))


def in_field(name: str, own: Terms, boost: float = 1) -> Json:
    """The query for a term or a phrase in one field."""
    if len(own) == 1:
        return {"term": {f"text_{name}": {"value": term_text(own[0]), "boost": boost}}}
    return {"match_phrase": {f"text_{name}": {"query": " ".join(map(term_text, own)), "boost": boost}}}


class Words:
    """It notes what it does not know, and answers as if the word were there, until fetch() asks for all at once."""

    def __init__(self, session: Session, schema: Schema, least: int) -> None:
        self.session, self.schema, self.least = session, schema, least
        self._index, self._totals = session.index(schema.type), list[Totals]()
        self._lookups: dict[tuple[tuple[str, ...], str], list[Lookup]] = {}
        self._frequencies: dict[tuple[Terms, Fields], Frequency] = {}
        self._near: dict[_Near, dict[str, int]] = {}
        self._wanted: dict[tuple[Terms, Fields], None] = {}
        self._wanted_near: dict[_Near, None] = {}
        self._unchecked, self._absent = set[int](), set[int]()  # stems that the vocabulary can tell of

    @property
    def totals(self) -> Totals:
        if not self._totals:
            self._totals.append(self._fetch_totals())
        return self._totals[0]

    def lookups(self, variant: Variant) -> list[Lookup]:
        if (key := (variant.words, variant.form)) not in self._lookups:
            found = self._lookups[key] = lookups_of(*key, self.totals.analyzer_ids)
            if variant.form in ("words", "start"):
                spelled = list(map(is_spelled, variant.words[: -1 if variant.form == "start" else None]))
                self._unchecked.update(stem for lookup in found for stem in compress(lookup.terms, spelled))
        return self._lookups[key]

    def fields(self, fields: Fields) -> Sequence[str]:
        return self.schema.searched if fields is None else fields

    def frequency(self, own: Terms, fields: Fields) -> Frequency:
        found = self._frequencies.get((own, fields))
        if found := found or self.session.large.frequencies.get((self._index, self.least, own, fields)):
            return found
        self._wanted[own, fields] = None
        return Frequency(1, 1)

    def has(self, variant: Variant, fields: Fields) -> bool:
        return self.count(variant, fields) > 0

    def count(self, variant: Variant, fields: Fields) -> int:
        return sum(self.frequency(lookup.terms, fields).visible for lookup in self.lookups(variant))

    def near(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        return self._suggest((word, edits, start, False))

    def sounding(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        return self._suggest((word, edits, start, True))

    def fetch(self) -> bool:
        """Learn what was noted, and say whether there was anything."""
        if not (self._wanted or self._wanted_near):
            return False
        if len(self._wanted) > _FEW:
            self._rule_out()
        near, vocabulary = list(self._wanted_near), self.session.indexes.name(WORDS)
        counted = [key for key in self._wanted if self._absent.isdisjoint(key[0])]
        self._frequencies |= dict.fromkeys(self._wanted, Frequency(0, 0))
        self._wanted, self._wanted_near = {}, {}
        searches = [(self._index, self._counting(*key)) for key in counted]
        searches += [(vocabulary, suggestion_search(self.schema.type, *key)) for key in near]
        answers = self.session.search_many(searches)
        for key, answer in zip(counted, answers, strict=False):
            visible = answer["hits"]["total"]["value"]
            listed = answer["aggregations"]["listed"]["doc_count"] if self.least < LISTED else visible
            self._frequencies[key] = Frequency(visible, listed)
            if listed >= LARGE:
                self.session.large.frequencies[self._index, self.least, *key] = Frequency(visible, listed)
        for question, answer in zip(near, answers[len(counted) :], strict=True):
            self._near[question] = suggestions(answer, *question)
        return True

    def _rule_out(self) -> None:
        """Most terms of a guess, or of many analyzers, do not exist. One search of the vocabulary tells which."""
        stems, vocabulary, self._unchecked = list(self._unchecked), self.session.indexes.name(WORDS), set()
        chunks = (stems[n : n + _STEMS_AT_ONCE] for n in range(0, len(stems), _STEMS_AT_ONCE))
        answers = self.session.search_many([(vocabulary, stems_search(self.schema.type, some)) for some in chunks])
        held = {bucket["key"] for answer in answers for bucket in answer["aggregations"]["stems"]["buckets"]}
        self._absent |= set(stems) - held

    def _suggest(self, question: _Near) -> dict[str, int]:
        if question not in self._near:
            self._wanted_near[question] = None
        return self._near.get(question, {})

    def _counting(self, own: Terms, fields: Fields) -> Json:
        query = all_of(any_of([in_field(name, own) for name in self.fields(fields)]), at_least(self.least))
        listed = {"aggs": {"listed": {"filter": term("state", LISTED)}}} if self.least < LISTED else {}
        return {"query": query, "size": 0, "track_total_hits": True} | listed

    def _fetch_totals(self) -> Totals:
        """Of a large index only the analyzers are asked for again, since a search must find a new language at once."""
        known = self.session.large.totals.get(self._index)
        analyzer_ids = set(known.analyzer_ids if known else ())
        aggregations: Json = {"analyzers": {"terms": {"field": "analyzer", "size": len(_ANALYZER_IDS)}}}
        if not known:
            lengths = {name: {"avg": {"field": f"length_{name}"}} for name in self.schema.searched}
            aggregations["listed"] = {"filter": term("state", LISTED), "aggs": lengths}
        query = terms("analyzer", [one for one in _ANALYZER_IDS if one not in analyzer_ids])
        body = {"query": query, "size": 0, "track_total_hits": False, "aggs": aggregations}
        found = self.session.search(self.schema.type, body)["aggregations"]
        analyzer_ids.update(int(bucket["key"]) for bucket in found["analyzers"]["buckets"])
        if not known:
            averages = {name: found["listed"][name]["value"] or 1 for name in self.schema.searched}
            known = Totals(found["listed"]["doc_count"], averages, ())
        totals = known._replace(analyzer_ids=tuple(sorted(analyzer_ids)))
        if totals.listed >= LARGE:
            self.session.large.totals[self._index] = totals
        return totals


class BatchingPlanner(Planner):
    """The planner asks about one word at a time. Planning again until it has no new question takes few round trips."""

    def plan(self, pieces: Sequence[Piece], *, doubt: bool = False) -> Plan:
        while True:
            plan = super().plan(pieces, doubt=doubt)
            fetched = [words.fetch() for words in (self.dictionary, self.mentions) if isinstance(words, Words)]
            if not any(fetched):
                return plan
