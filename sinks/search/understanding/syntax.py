"""The query parser. Anything that is not an operator counts as words, so there is no syntax error."""

import re
from typing import NamedTuple

from processors.text.letters import compose
from sinks.search.errors import BadParameter
from sinks.search.rules import Schema
from sinks.search.understanding.conditions import Condition, condition
from sinks.search.understanding.plan import Fields, Role

# A quote opens only before a word and closes only after one, so a stray one, as in 5", starts no phrase.
_PIECE = re.compile(
    r"""(?:(?<!\S)(?P<sign>[+-](?![\d\s+-]))?(?:(?P<field>[a-z][a-z0-9_]*):(?=\S))?)?
        (?:(?<![A-Za-z0-9])["“](?P<phrase>[^"“”\s](?:[^"“”]*[^"“”\s])?)["”] | (?P<plain>[^\s"“]+))""",
    re.VERBOSE,
)


class Piece(NamedTuple):
    """A quoted phrase, or what stands between two spaces."""

    text: str
    role: Role
    fields: Fields = None
    literal: bool = False  # a phrase or an excluded word, which is taken as it is
    open_ended: bool = False  # the query ends with it, so its last word may be half typed


def parse(text: str, schema: Schema, match_all: bool = False) -> tuple[list[Piece], list[Condition]]:
    pieces: list[Piece] = []
    conditions: list[Condition] = []
    for found in _PIECE.finditer(text := compose(text)):
        sign, field, value = found["sign"] or "", found["field"], found["phrase"] or found["plain"]
        if field and field not in schema.searched:
            try:
                conditions.append(condition(schema, field, value, "q", sign))
                continue
            except BadParameter:
                field, value = None, f"{field} {value}"
        literal = bool(found["phrase"]) or sign == "-"
        role: Role = "not" if sign == "-" else "must" if literal or sign or field or match_all else "may"
        pieces.append(Piece(value, role, (field,) if field else None, literal))
    if pieces and not text[-1].isspace():
        pieces[-1] = pieces[-1]._replace(open_ended=True)
    return pieces, conditions


def name_pieces(text: str, schema: Schema) -> list[Piece]:
    """For completion, in which nothing is an operator and every word must be in a name."""
    words = compose(text).split()
    last = -1 if text[-1:].isspace() else len(words) - 1
    return [Piece(word, "must", tuple(schema.names), open_ended=n == last) for n, word in enumerate(words)]
