"""JSON as sites write it: in comments and CDATA, with stray commas, raw line breaks and unescaped quotes.

json-repair cuts a text short where a raw quote or line break is followed by what could be a key, such as `Cons:`.
"""

import html
import re
from contextlib import suppress
from typing import Any

import orjson

_MAX_DEPTH = 200
_MAX_LENGTH = 2**21  # of a broken block; repair costs a hundred times more than parsing
_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z) | //[^\n{]* | <!\[CDATA\[ | \]\]> | <!-- | -->
    | (?P<mark>[][{}:,])
    # A quote ends a string only if what follows could follow a string.
    | "(?P<double>(?:[^"\\]++|\\.|"(?!\s*+(?:[]}:]|,\s*+(?:["'{}\[\],\d]|/[/*]|\w++\s*+:|null|true|false)|,?\s*+\Z)
        |[ \t\r]*+\n\s*+(?:"|/[/*])))*+)"?
    | '(?P<single>(?:[^'\\]++|\\.)*+)'?
    | (?P<bare>[\w@.+-]++)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": " ", "f": " "}


def parse_loosely(text: str) -> list[Any]:
    """Every top-level value that can be parsed or repaired. It never raises."""
    with suppress(orjson.JSONDecodeError):
        value = orjson.loads(text)
        if not isinstance(value, str):
            return [value]
        text = value  # encoded twice
    text = text[:_MAX_LENGTH]
    if re.match(r'[^"]*?&(quot|#0?34|#x22);', text):
        with suppress(ValueError):
            text = html.unescape(text)
    elif re.match(r'[^"]*\\"', text):
        text = _unescape(text)
    return _repair(text)


def _repair(text: str) -> list[Any]:
    top: list[Any] = []
    stack: list[Any] = [top]
    key: str | None = None
    last: Any = None
    for token in _TOKEN.finditer(text):
        kind, into = token.lastgroup, stack[-1]
        if kind is None:
            continue
        value: Any = token[kind]
        if kind == "mark":
            if value in "]}":
                key = None
                if len(stack) > 1:
                    stack.pop()
            elif value in ":,":
                key = last if value == ":" and isinstance(last, str) else None
            if value not in "[{":
                continue
            value = [] if value == "[" else {}
            if len(stack) > _MAX_DEPTH:
                break
            stack.append(value)
        elif kind == "bare":
            value = None if value in ("null", "undefined") else value
        else:
            value = _unescape(value)
        if isinstance(into, list):
            into.append(value)
        elif key is not None:
            into[key] = value
        key, last = None, value
    return [value for value in top if isinstance(value, dict | list)]


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        return _ESCAPED.get(match[3], match[3]) if match[3] else chr(int(match[1] or match[2], 16))

    # The round trip joins surrogate pairs.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
