"""The query parser. Anything that is not an operator counts as words, so there is no syntax error."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import msgspec

from processors.text.analyzers.zh import segment
from processors.text.terms import IS_HAN, LETTERS, compose, folded_words, spans
from sinks.search.query.errors import BadParameter
from sinks.search.query.filters import Condition, condition
from sinks.search.rules import Schema

Role = Literal["must", "may", "boost", "not"]
"""Lucene's MUST, SHOULD and MUST_NOT, and a boost-only clause, which adds to a hit's score but never makes a hit."""

# A quote opens only before a word and closes only after one, so a stray one, as in 5", starts no phrase.
_PIECE = re.compile(
    r"""(?:(?<!\S)(?P<sign>[+-](?![\d\s+-]))?(?:(?P<field>[a-z][a-z0-9_]*):(?=\S))?)?
        (?:(?<![A-Za-z0-9])["“](?P<phrase>[^"“”\s](?:[^"“”]*[^"“”\s])?)["”] | (?P<plain>[^\s"“]+))""",
    re.VERBOSE,
)
_CHARACTER_WEIGHT, _PAIR_WEIGHT = 1.0, 0.5


class Clause(msgspec.Struct, frozen=True, gc=False):
    words: tuple[str, ...]  # more than one are a phrase
    role: Role
    field: str | None = None
    weight: float = 1.0


def parse(text: str, schema: Schema, match_all: bool = False) -> tuple[list[Clause], list[Condition]]:
    clauses: list[Clause] = []
    conditions: list[Condition] = []
    for piece in _PIECE.finditer(compose(text)):
        sign, field, value = piece["sign"], piece["field"], piece["phrase"] or piece["plain"]
        if field and field not in schema.searched:
            try:
                conditions.append(condition(schema, field, value, "q", negated=sign == "-"))
                continue
            except BadParameter:
                field, value = None, f"{field} {value}"
        if piece["phrase"] or sign == "-":
            if words := tuple(folded_words(value)):
                clauses.append(Clause(words, "not" if sign == "-" else "must", field))
        else:
            clauses += _loose_words(value, "must" if sign or field or match_all else "may", field)
    return list(dict.fromkeys(clauses)), conditions


def _loose_words(text: str, role: Role, field: str | None) -> Iterator[Clause]:
    run, last = "", 0
    for word, start, end in spans(text.translate(LETTERS)):
        if run and (start > last or not IS_HAN(word)):
            yield from _chinese(run, role, field)
            run = ""
        if IS_HAN(word):
            run, last = run + word, end
        else:
            yield Clause((word,), role, field)
    if run:
        yield from _chinese(run, role, field)


def _chinese(run: str, role: Role, field: str | None) -> Iterator[Clause]:
    """Clauses for a run of Chinese: its segmented words match, and its characters and bigrams boost the score."""
    matching = set()
    for word in segment(run):
        if len(word) > 2 and role == "must":
            yield Clause(tuple(word), role, field)
        else:
            matching.update(_pairs(word) or [word])
    for parts, weight in ((run, _CHARACTER_WEIGHT), (_pairs(run), _PAIR_WEIGHT)):
        for part in parts:
            yield Clause((part,), role if part in matching else "boost", field, weight)


def _pairs(run: str) -> list[str]:
    return [a + b for a, b in pairwise(run)]
