"""What a request asks, before any index is consulted."""

from collections.abc import Callable
from typing import NamedTuple

from sinks.search.records import LISTED, PARTIAL, UNLISTED
from sinks.search.results import Request
from sinks.search.rules import Schema
from sinks.search.understanding.conditions import Condition
from sinks.search.understanding.syntax import Piece, parse


class Question(NamedTuple):
    pieces: list[Piece]
    conditions: list[Condition]  # those in the text, and the request's
    wordless: bool  # with a plan of no clauses, the text is like "?!", which nothing matches
    least: int  # the lowest state of a document that may be found


def read_question(schema: Schema, request: Request, head_of: Callable[[str], str]) -> Question:
    """`head_of` gives the cluster of an object's id, so that a filter may name any member."""
    pieces, conditions = parse(request.text, schema, request.match_all)
    wordless = not conditions and bool(request.text.strip())
    conditions += request.conditions
    conditions = [c._replace(value=head_of(c.value)) if c.field == "object_id" else c for c in conditions]
    any_status = request.any_status or any(one.field == "status" and not one.negated for one in conditions)
    least = UNLISTED if any_status and not request.published_only else PARTIAL if request.type == "page" else LISTED
    return Question(pieces, conditions, wordless, least)
