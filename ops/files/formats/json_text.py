"""NDJSON, GeoJSON and JSON: an array, records one after another, or an envelope such as {"items": [...]}."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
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
_OPENING = re.compile(r"^[ \t]*(\{|\[\s*[][{])", re.MULTILINE)
_FEATURES = re.compile(r'"features"\s*:\s*(?=\[)')
_DEEP_CHARACTERS = 2**20  # of a record that is nested too deep, after which its end is not looked for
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
    needed = columns.needs[0][0]
    for line, value in _values(start, rest, reject):
        inner = _unwrap(value, columns) if isinstance(value, dict) and needed not in value else None
        for number, record in [(line, value)] if inner is None else enumerate(inner, 1):
            if fault := _fault(record):
                reject(number, fault)
            else:
                record = _flat(record) if "type" in record else record
                yield number, tuple(record), list(record.values())


def _values(start: str, rest: Iterator[str], reject: Reject) -> Iterator[tuple[int, Any]]:
    if features := _features_start(start):
        return enumerate((value for _, value in _documents(chain([start[features:]], rest), enclosed=True)), 1)
    blocks = chain([start], rest)
    top = [line for line in start.split("\n", 20)[:20] if line.strip() and not line.startswith(_REMARKS)]
    lines = ("\n" if line.startswith(_REMARKS) else line for line in split_lines(blocks))
    if len(top) == 1 and (start.lstrip().startswith("[") or _is_too_deep(start)):
        return enumerate((value for _, value in _documents(blocks)), 1)
    if top and (top[0].lstrip().startswith("[") or not _one_on_each(top)):
        return _documents(lines)
    return _lines(lines, reject)


def _features_start(start: str) -> int | None:
    """Where the array of a GeoJSON FeatureCollection opens. Those are large, so their features are streamed."""
    if found := _FEATURES.search(start, 0, 10_000):
        with suppress(ValueError, RecursionError):
            if json.loads(start[: found.end()] + "[]}").get("type") == "FeatureCollection":
                return found.end()
    return None


def _is_too_deep(start: str) -> bool:
    try:
        _LENIENT.raw_decode(start.lstrip())
    except (RecursionError, ValueError) as error:
        return isinstance(error, RecursionError)
    return False


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A GeoJSON feature or an element of Overpass, with its properties as its own."""
    if record["type"] == "Feature" and isinstance(properties := record.get("properties"), dict):
        return {name: record[name] for name in ("id", "geometry") if record.get(name) is not None} | properties
    if record["type"] in ("node", "way", "relation") and isinstance(tags := record.get("tags"), dict):
        place = {name: record[name] for name in ("lat", "lon", "center") if name in record}
        return tags | place | {"@id": f"{record['type']}/{record.get('id')}"}
    return record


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


def _unwrap(value: dict[str, Any], columns: Columns, levels: int = 2) -> list[Any] | None:
    for name, inner in value.items():
        named = isinstance(inner, list | dict) and (fold(name) in _ENVELOPES or fold(name) == columns.shape)
        if named and columns.lacking(columns.assign(list(value))):
            records = inner if isinstance(inner, list) else _unwrap(inner, columns, levels - 1) if levels else None
            if records is not None and all(isinstance(record, dict) for record in records):
                return records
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


def _documents(pieces: Iterator[str], *, enclosed: bool = False) -> Iterator[tuple[int, Any]]:
    """The values of a top-level array, or those that follow one another, without holding them all.

    With `enclosed` the array is a member of an object, whose other members are passed over.
    """
    text, position, number, ended, opened = "", 0, 1, False, False
    while True:
        start = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
        number += text.count("\n", position, start)
        if opened and "]" in text[position:start]:
            opened = False
            if enclosed:
                return _check_ending(text[text.index("]", position) + 1 :] + _take(pieces, _DEEP_CHARACTERS))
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


def _check_ending(text: str) -> None:
    try:
        json.loads('{"features": []' + text)
    except (ValueError, RecursionError):
        raise MolvaError("it does not end with its FeatureCollection, so it may be cut short or hold several") from None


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
            if len(text) - start > _DEEP_CHARACTERS:
                raise MolvaError(f"it is nested more than {MAX_DEPTH} deep") from None
            raise json.JSONDecodeError("Unterminated array or object", text, start) from None
