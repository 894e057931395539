"""The words of the documents as they are spelled, from which corrections are drawn: an index with one document a word.

It may hold words of deleted or unpublished documents, so a reader must check a word against those that it may see.
"""

import time
from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import OSA

from processors.text.scripts import sound_key, sound_keys
from processors.text.terms import MAX_COMPLETED, MAX_WORD
from processors.text.tokens import Tokens
from sinks.opensearch.bulk import BulkWriter, item
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.indexes import (
    KEYWORD,
    SORTED_KEYWORD,
    Indexes,
    all_of,
    any_of,
    index_body,
    pages,
    term,
    terms,
    unchanged,
)
from sinks.opensearch.search.terms import term_text
from sinks.search.records import Type

WORDS = "words"
WORDS_BODY = index_body(
    {"entry": SORTED_KEYWORD, "word": SORTED_KEYWORD, "stem": {"type": "long"}, "seen_at": {"type": "long"}}
    | dict.fromkeys(("type", "starts", "latin_sound", "other_sound"), KEYWORD)
)

_MOST_KNOWN, _MOST_NEAR = 500_000, 1000
_LONGEST = 200  # letters of a word that are kept


class Vocabulary:
    """A worker writes a word when it first meets it, and again after half a purge's period.

    So no worker counts on a word that has not been written for a whole period, and a purge may delete it.
    """

    def __init__(self, indexes: Indexes, writer: BulkWriter, purge_seconds: float) -> None:
        self._index, self._writer, self._seconds = indexes.writing(WORDS), writer, purge_seconds / 2
        self._known: dict[Type, set[int]] = {}
        self._since = time.monotonic()

    def add(self, kind: Type, tokens: Tokens) -> None:
        if time.monotonic() - self._since > self._seconds or sum(map(len, self._known.values())) > _MOST_KNOWN:
            self._known, self._since = {}, time.monotonic()
        entries, known = np.flatnonzero(tokens.spellings), self._known.setdefault(kind, set())
        marks = (tokens.terms[entries] ^ tokens.spellings[entries] >> 1).tolist()
        if not (new := {mark: entry for mark, entry in zip(marks, entries.tolist(), strict=True) if mark not in known}):
            return
        words = tokens.spell(entries := np.array(list(new.values())))
        rows, now = zip(words, sound_keys(words), tokens.terms[entries].tolist(), strict=True), int(time.time())
        documents = (_document(kind, word[:_LONGEST], sound[:_LONGEST], stem, now) for word, sound, stem in rows)
        self._writer.submit([item("index", self._index, document["entry"], document) for document in documents])
        known.update(new)


def _document(kind: Type, word: str, sound: str, stem: int, now: int) -> Json:
    document: Json = {"entry": f"{kind} {term_text(stem)} {word}", "type": kind, "word": word, "stem": stem}
    document |= {"seen_at": now, _sound_field(word.isascii()): sound}
    if kind == "object":  # only names are completed
        document["starts"] = list(accumulate(word[:MAX_COMPLETED]))
    return document


def _sound_field(latin: bool) -> str:
    return "latin_sound" if latin else "other_sound"


def stems_search(kind: Type, stems: list[int]) -> Json:
    """The search whose aggregation `stems` has those that some word has."""
    aggregations = {"stems": {"terms": {"field": "stem", "size": len(stems)}}}
    return {"query": all_of(term("type", kind), terms("stem", stems)), "size": 0, "aggs": aggregations}


def suggestion_search(kind: Type, word: str, edits: int, start: bool, by_sound: bool) -> Json:
    """The search for the words near one. `suggestions` reads its answer."""
    field, value = ("starts" if start else "word", word)
    if by_sound:
        field, value = _sound_field(not word.isascii()), sound_key(word)
    near = {"fuzzy": {field: {"value": value, "fuzziness": edits, "rewrite": "constant_score"}}}
    if not value or len(value) > MAX_WORD + edits:
        near = {"match_none": {}}
    elif by_sound and start:
        near = {"prefix": {field: {"value": value}}}
    elif not edits:
        near = term(field, value)
    found = {"sort": ["word"], "size": _MOST_NEAR, "stored_fields": "_none_", "track_total_hits": False}
    return {"query": all_of(term("type", kind), near)} | found


def suggestions(answer: Json, word: str, edits: int, start: bool, by_sound: bool) -> dict[str, int]:
    """As Dictionary.near gives them, or Dictionary.sounding."""
    found, sought = {}, sound_key(word) if by_sound else word
    for other in (hit["sort"][0] for hit in answer["hits"]["hits"]):
        letters = sound_key(other) if by_sound else other
        beginnings = accumulate(letters[: len(sought) + edits]) if start else [letters]
        distance, nearest = min(((OSA.distance(sought, one), -len(one)) for one in beginnings), default=(edits + 1, 0))
        if distance <= edits:
            found[other if by_sound else other[:-nearest]] = distance
    return found


def forget_words(
    connection: Connection,
    indexes: Indexes,
    writer: BulkWriter,
    searched: Mapping[Type, tuple[str, list[str]]],
    seconds: float,
) -> None:
    """Delete the words that no document has. `searched` gives each type's index and searched fields."""
    unused = {"range": {"seen_at": {"lte": time.time() - seconds}}}
    for hits in pages(connection, indexes.name(WORDS), unused, "entry", seq_no_primary_term=True):
        searches = []
        for kind, stem, _ in (hit["sort"][0].split(" ", 2) for hit in hits):
            index, fields = searched[kind]
            holders = any_of([term(f"text_{name}", stem) for name in fields])
            searches.append((index, {"query": holders, "size": 0, "terminate_after": 1}))
        gone = (
            h for h, a in zip(hits, connection.search_many(searches), strict=True) if not a["hits"]["total"]["value"]
        )
        index = indexes.writing(WORDS)
        writer.send([item("delete", index, h["sort"][0], None, **unchanged(h)) for h in gone])
