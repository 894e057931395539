"""NDJSON, and JSON: an array, records one after another, or an envelope such as {"items": [...]}."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import orjson

from ops.files.columns import Columns
from ops.files.tables import Entry, Reject
from ops.files.vocabulary import fold, words
from topics.errors import MolvaError, Refused
from topics.events import parse_json

_ENVELOPES = words("envelope")
_REMARKS = ("//", "#", "```")
_BETWEEN = re.compile(r"[\s,\]]*")
_LENIENT = json.JSONDecoder(parse_constant=lambda name: None, strict=False)  # Python's own json writes NaN


def is_json(line: str) -> bool:
    return bool(re.match(r"\s*(\{|\[\s*(\{|\]|$))", line))


def json_entries(lines: Iterator[str], columns: Columns, reject: Reject) -> Iterator[Entry]:
    lines = ("\n" if line.startswith(_REMARKS) else line for line in lines)
    top = list(islice(lines, 20))
    filled = [line for line in top if line.strip()]
    spread = filled and not filled[0].rstrip().endswith("}") and not any(re.match(r'\{\s*"', x) for x in filled[1:])
    whole = spread or (filled and filled[0].lstrip().startswith("["))
    found = _documents(chain(top, lines), reject) if whole else _lines(chain(top, lines), reject)
    needed = columns.needs[0][0]
    for line, value in found:
        if not isinstance(value, dict):
            reject(line, "not a JSON object")
        elif needed in value or (inner := _unwrap(value, columns)) is None:
            yield line, tuple(value), value.values()
        else:
            yield from ((line, tuple(record), record.values()) for record in inner)


def _unwrap(value: dict[str, Any], columns: Columns) -> list[dict[str, Any]] | None:
    for name, inner in value.items():
        named = isinstance(inner, list) and (fold(name) in _ENVELOPES or fold(name) == columns.shape)
        if named and all(isinstance(record, dict) for record in inner) and columns.lacking(columns.assign(list(value))):
            return list(inner)
    return None


def _lines(lines: Iterator[str], reject: Reject) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        try:
            yield number, parse_json(line)  # type: ignore[arg-type]
        except Refused as refusal:
            if text := line.strip().removeprefix("\ufeff").removesuffix(","):
                try:
                    yield number, _encodable(_LENIENT.decode(text))
                except (ValueError, RecursionError, TypeError):
                    reject(number, refusal.detail)


def _documents(lines: Iterator[str], reject: Reject) -> Iterator[tuple[int, Any]]:
    """The values of a top-level array, or those that follow one another, without holding them all."""
    text, position, number, ended, opened = "", 0, 1, False, False
    while True:
        start = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
        number += text.count("\n", position, start)
        opened &= "]" not in text[position:start]
        position = start
        if text.startswith("[", position) and not opened:
            position, opened = position + 1, True
            continue
        if ended and position == len(text):
            if opened:
                raise MolvaError("its JSON array is not closed, so the file may be cut short")
            return
        try:
            value, end = _LENIENT.raw_decode(text, position)
        except RecursionError:
            raise MolvaError(f"the JSON on line {number} is nested too deep") from None
        except json.JSONDecodeError as error:
            if ended or (error.pos < len(text.rstrip()) and not error.msg.startswith("Unterminated")):
                line = number + text.count("\n", position, error.pos)
                raise MolvaError(f"line {line} is not JSON: {error.msg.removesuffix(' at')}") from None
            more = list(islice(lines, max(1000, text.count("\n", position))))
            text, position, ended = text[position:] + "".join(more), 0, not more
            continue
        try:
            yield number, _encodable(value)
        except TypeError as error:
            reject(number, f"not JSON that can be published: {error}")
        number += text.count("\n", position, end)
        position = end


def _encodable(value: Any) -> Any:
    """Raises TypeError for half a surrogate pair or a number beyond 64 bits, which Python's parser lets by."""
    orjson.dumps(value)
    return value
