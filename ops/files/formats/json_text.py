"""NDJSON, and JSON: an array, records one after another, or an envelope such as {"items": [...]}."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ops.files.fields.columns import Columns
from ops.files.fields.vocabulary import fold, words
from ops.files.formats.decoding import split_lines
from ops.files.formats.tables import Entry, Reject
from topics.errors import MolvaError, Refused
from topics.events import parse_json
from topics.validation.fields import invalid
from topics.validation.json_values import MAX_DEPTH, item_ends, to_json

_ENVELOPES = words("envelope")
_REMARKS = ("//", "#", "```")
_OPENING = re.compile(r"^[ \t]*(\{|\[\s*[{\]])", re.MULTILINE)
_TOKEN = 16  # an error this close to the end of the buffer may be only a token that was cut in two
_BETWEEN = re.compile(r"[\s,\]]*")
_LENIENT = json.JSONDecoder(
    parse_constant=lambda name: None if name == "NaN" else float(name),  # data frames write NaN for an empty cell
    parse_int=lambda digits: int(digits) if len(digits) < 300 else float(digits),  # int() raises on very many digits
    strict=False,
)


def is_json(start: str, path: str) -> bool:
    """A file named as JSON may open with a remark or a broken line."""
    named = re.search(r"\.(nd)?jsonl?(\.gz)?$", path, re.IGNORECASE)
    return bool(_OPENING.match(start.lstrip()) or (named and _OPENING.search(start)))


def json_entries(start: str, rest: Iterator[str], columns: Columns, reject: Reject) -> Iterator[Entry]:
    """Records that have no line of their own are numbered from 1 instead."""
    blocks = chain([start], rest)
    top = [line for line in start.split("\n", 20)[:20] if line.strip() and not line.startswith(_REMARKS)]
    lines = ("\n" if line.startswith(_REMARKS) else line for line in split_lines(blocks))
    if len(top) == 1 and start.lstrip().startswith("["):
        found: Iterator[tuple[int, Any]] = enumerate((value for _, value in _documents(blocks)), 1)
    elif top and (top[0].lstrip().startswith("[") or not _one_on_each(top)):
        found = _documents(lines)
    else:
        found = _lines(lines, reject)
    needed = columns.needs[0][0]
    for line, value in found:
        inner = _unwrap(value, columns) if isinstance(value, dict) and needed not in value else None
        for number, record in [(line, value)] if inner is None else enumerate(inner, 1):
            if fault := _fault(record):
                reject(number, fault)
            else:
                yield number, tuple(record), record.values()


def _fault(record: object) -> str | None:
    """Why a record cannot be published, or None. Python's parser accepts much that is not JSON."""
    if not isinstance(record, dict):
        return record.detail if isinstance(record, Refused) else "not a JSON object"
    try:
        to_json(record)
    except Refused as refusal:
        return refusal.detail
    return None


def _one_on_each(lines: list[str]) -> bool:
    return len(lines) == 1 or lines[0].rstrip().endswith("}") or any(re.match(r'\{\s*"', line) for line in lines[1:])


def _unwrap(value: dict[str, Any], columns: Columns) -> list[dict[str, Any]] | None:
    for name, inner in value.items():
        named = isinstance(inner, list) and (fold(name) in _ENVELOPES or fold(name) == columns.shape)
        if named and all(isinstance(record, dict) for record in inner) and columns.lacking(columns.assign(list(value))):
            return list(inner)
    return None


def _lines(lines: Iterator[str], reject: Reject) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        try:
            yield number, parse_json(line)
        except Refused as refusal:
            if text := line.strip().removeprefix("\ufeff").removesuffix(","):
                try:
                    yield number, _LENIENT.decode(text)
                except (ValueError, RecursionError):
                    reject(number, refusal.detail)


def _documents(pieces: Iterator[str]) -> Iterator[tuple[int, Any]]:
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
            value, end = _decode(text, position)
        except json.JSONDecodeError as error:
            if ended or (error.pos < len(text) - _TOKEN and not error.msg.startswith("Unterminated")):
                line = number + text.count("\n", position, error.pos)
                raise MolvaError(f"line {line} is not JSON: {error.msg.removesuffix(' at')}") from None
            more = _take(pieces, max(65_536, len(text) - position))
            text, position, ended = text[position:] + more, 0, not more
            continue
        yield number, value
        number += text.count("\n", position, end)
        position = end


def _take(pieces: Iterator[str], size: int) -> str:
    taken = []
    for piece in pieces:
        taken.append(piece)
        if (size := size - len(piece)) <= 0:
            break
    return "".join(taken)


def _decode(text: str, start: int) -> tuple[Any, int]:
    """The value at a position, or the reason why it is refused, and where it ends."""
    try:
        return _LENIENT.raw_decode(text, start)
    except RecursionError:
        try:
            return invalid("event", f"is nested more than {MAX_DEPTH} deep"), max(item_ends(text, start)) + 1
        except EOFError:
            raise json.JSONDecodeError("Unterminated array or object", text, start) from None
