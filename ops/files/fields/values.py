"""Parsing numbers, ratings, ids and lists in users' files. Each function takes a value and its field's name."""

import re
import unicodedata
from typing import Any

import orjson

from ops.files.fields.vocabulary import VOCABULARY, fold, folded, words
from topics.validation.fields import invalid
from topics.validation.json_values import check_value

_TRUTHS = dict.fromkeys(words("true"), True) | dict.fromkeys(words("false"), False)
_COUNTRIES = {name: code for code, names in VOCABULARY["countries"].items() for name in folded(names)}
_STARS, _OUT_OF = words("stars") | {""}, words("out_of")
_DIGITS = r"\d+(?:\.\d+)?(?:[eE][+-]?\d\d?)?"
_RATING = re.compile(rf"({_DIGITS})(?:(\D+)({_DIGITS}))?(\D*)")
_DEGREES = re.compile(rf"\(?([+-]?{_DIGITS})\s*°?\s*([NSEW)-]?)")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace(",", ".").strip()


def number(value: Any, field: str) -> Any:
    """No numeric field reaches a thousand, so a comma is always the decimal mark."""
    if not isinstance(value, str):
        return value
    if not re.fullmatch(rf"[+-]?{_DIGITS}", text := _plain(value)):
        raise invalid(field, f"{value[:40]!r} is not a number")
    if abs(real := float(text)) > 2**53:
        raise invalid(field, f"{value[:40]!r} is too large")
    return int(real) if real.is_integer() else real


def degrees(value: Any, field: str) -> Any:
    """Parse a coordinate. An invalid one is passed on, since validation only warns about it."""
    if not isinstance(value, str):
        return value
    found = _DEGREES.fullmatch(_plain(value))
    return float(found[1]) * (-1 if found[2] in ("S", "W", ")", "-") else 1) if found else value


def rating(text: str) -> tuple[Any, Any]:
    """A rating, and its scale if it gives one: 4,5 or 9/10 or 4 stars or ★★★★☆."""
    if drawn := re.fullmatch("([★⭐]+)(☆*)", text.replace("\ufe0f", "")):
        return len(drawn[1]), len(drawn[0]) if drawn[2] else None
    found = _RATING.fullmatch(_plain(text))
    scaled = found and (not found[2] or found[2].strip() == "/" or fold(found[2]) in _OUT_OF)
    if not (found and scaled and fold(found[4]) in _STARS):
        return number(text, "rating"), None
    return number(found[1], "rating"), number(found[3], "best") if found[3] else 100 if "%" in found[4] else None


def truth(value: Any, field: str) -> bool:
    text = str(value)
    if re.fullmatch(_DIGITS, _plain(text)):
        text = str(number(text, field))
    if (known := _TRUTHS.get(fold(text))) is None or text.startswith("-"):
        raise invalid(field, f"{str(value)[:40]!r} is neither true nor false")
    return known


def identifier(value: Any, field: str) -> Any:
    """An id as text, keeping leading zeros and undoing a data frame's conversion of 17 to 17.0."""
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if not isinstance(value, str):
        return str(value) if type(value) is int else value
    if value.endswith(".0") and value[:-2].isdigit():
        return value[:-2]
    if "E+" in value and _ROUNDED.fullmatch(value):
        raise invalid(field, f"a spreadsheet has rounded it to {value}; format the column as text and save again")
    return value


def country(value: Any, field: str) -> Any:
    return _COUNTRIES.get(fold(value), value) if isinstance(value, str) and value not in _COUNTRIES.values() else value


def lower(value: Any, field: str) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def nested(value: Any, field: str) -> Any:
    """A list or an object that a cell holds as JSON, as Molva's own CSV does."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            parsed = orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
        check_value({field: parsed})
        return parsed
    return value
