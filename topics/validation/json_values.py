"""Which JSON values an event may hold, and where a value ends in text that a parser refuses."""

import math
import re
from collections.abc import Iterator
from typing import Any

import orjson

from topics.errors import Refused
from topics.validation.fields import invalid

MAX_DEPTH = 64
"""Levels of lists and objects in one field. Every encoder on an event's way can write that many."""

# Everything up to and including the next bracket or comma that is not inside a string.
_NEXT_MARK = re.compile(r'(?:[^][{},"]++|"(?:[^"\\]++|\\.)*+")*+([][{},])', re.DOTALL).match


def check_value(value: Any, field: str = "", levels: int = MAX_DEPTH) -> None:
    """Raise Refused, naming the outermost field, for deep nesting or a number that JSON cannot hold."""
    if levels < 0:
        raise invalid(field, f"is nested more than {MAX_DEPTH} deep")
    for name, inner in value.items() if isinstance(value, dict) else (("event", item) for item in value):
        if (kind := type(inner)) is dict or kind is list:
            check_value(inner, field or name[:40], levels - 1)
        elif kind is float and not math.isfinite(inner):
            raise invalid(field or name[:40], "holds a number that is not finite")


def to_json(value: object) -> bytes:
    """Encode a value that did not come from `parse_json`, or raise Refused if it would not be read back the same."""
    if isinstance(value, dict | list):
        check_value(value)
    try:
        return orjson.dumps(value)
    except TypeError as error:  # half of a surrogate pair, or a whole number beyond 64 bits
        raise Refused("invalid_json", f"not JSON that can be published: {error}") from None


def item_ends(text: str, start: int) -> Iterator[int]:
    """The position of the comma or bracket after each item of the array or object that opens at `start`.

    Only brackets and quotes are read, so an item need not be valid JSON. Raises EOFError if the value is not closed.
    """
    depth = 0
    while found := _NEXT_MARK(text, start):
        mark, start = found[1], found.end()
        if mark in "[{":
            depth += 1
            continue
        if depth == 1:
            yield start - 1
        if mark != "," and not (depth := depth - 1):
            return
    raise EOFError
