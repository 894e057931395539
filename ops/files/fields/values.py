"""Parsing numbers, ratings, ids and lists in users' files. Each function takes a value and its field's name."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import orjson

from ops.files.fields.vocabulary import VOCABULARY, fold, folded, words
from topics.errors import Refused
from topics.objects import phone_text
from topics.validation.fields import invalid
from topics.validation.json_values import check_value, to_json

_TRUTHS = dict.fromkeys(words("true"), True) | dict.fromkeys(words("false"), False)
_COUNTRIES = {name: code for code, names in VOCABULARY["countries"].items() for name in folded(names)}
_STARS, _OUT_OF = words("stars") | {""}, words("out_of")
_DIGITS = r"\d+(?:\.\d+)?(?:[eE][+-]?\d\d?)?"
_RATING = re.compile(rf"({_DIGITS})(?:(\D+)({_DIGITS}))?(\D*)")
_DEGREES = re.compile(rf"\(?([+-]?{_DIGITS})\s*°?\s*([NSEW)-]?)")
_is_decimal = re.compile(r"-?\d+\.\d+", re.ASCII).fullmatch
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_is_one_phone, _is_one_url = re.compile(r"[-+()\d ]+").fullmatch, re.compile(r"\w[^;,|\s]*").fullmatch
_PHONE = re.compile(r"(?:\D*\d){7}")
_NEXT_URL = re.compile(r"\s*[;,|\s]\s*(?=https?://|www\.)")
_WHOLE_CATEGORIES = "|".join(map(re.escape, VOCABULARY["words"]["whole_categories"]))
_CATEGORY = re.compile(rf"(?:{_WHOLE_CATEGORIES}|\([^()]*\)|[^,，、])+")
_NO_REMARK, _CLOSED, _OPEN = words("no_remark"), words("closed"), words("open")
_SPELT = {fold(word): n for n, word in enumerate(VOCABULARY["words"]["numbers"].split(), 1)}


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
    if _is_decimal(value):
        return float(value)
    found = _DEGREES.fullmatch(_plain(value))
    return float(found[1]) * (-1 if found[2] in ("S", "W", ")", "-") else 1) if found else value


def rating(value: Any, field: str) -> Any:
    """For text, a tuple of the rating and its scale if it gives one: 4,5 or 9/10 or 4 stars or ★★★★☆."""
    return _rating(value[:100]) if type(value) is str else value


@lru_cache(maxsize=1000)
def _rating(text: str) -> tuple[Any, Any]:
    if fold(text) in _SPELT:
        return _SPELT[fold(text)], None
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


def closed(value: Any, field: str) -> bool:
    word = fold(str(value))
    return word in _CLOSED or (word not in _OPEN and truth(value, field))


def count(value: Any, field: str) -> Any:
    """A whole number, also as in "1,204", "12 people found this helpful" or Amazon's [12, 15]."""
    value = nested(value, field)
    if type(value) is list and len(value) == 2:
        value = value[0]
    if type(value) is not str:
        return value
    if found := re.fullmatch(r"(\d{1,3}(?:[,.\s]\d{3}){1,2}|\d{1,9})(?:\.0| \D+)?", value):
        return int(re.sub(r"\D", "", found[1]))
    if _SPELT.get(fold(value.partition(" ")[0])) == 1:
        return 1
    raise invalid(field, f"{value[:40]!r} is not a count")


def remark(value: Any, field: str) -> Any:
    """None for what a site writes where the author left pros or cons empty."""
    return None if type(value) is str and len(value) < 15 and fold(value) in _NO_REMARK else value


def with_house(street: str, house: Any) -> str:
    """An address from its parts, in the order of its script."""
    if (house := str(identifier(house, "house"))) in re.split(r"[\s,]+", street):
        return street
    return f"{house} {street}" if street.isascii() else f"{street} {house}"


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
    """A list or an object that a cell holds as JSON, or as Python prints it, which is how pandas saves it."""
    if type(value) is not str or not value.startswith(("[", "{")):
        return value
    try:
        parsed = orjson.loads(value)
    except orjson.JSONDecodeError:
        return _literal(value) if len(value) < 100_000 and value.lstrip("[{ u").startswith("'") else value
    check_value({field: parsed})
    return parsed


def _literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            return orjson.loads(to_json(ast.literal_eval(re.sub(r"'\s+'", "', '", text))))  # NumPy prints no commas
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, Refused):
        return text


def attributes(value: Any, field: str) -> Any:
    """Yelp has given them as a list, as in ["BikeParking: True"]."""
    value = nested(value, field)
    if type(value) is list and all(type(item) is str and ":" in item for item in value):
        return {name: said.strip() for name, _, said in (item.partition(":") for item in value)}
    return value if type(value) is dict else {field: value}


def phones(value: Any, field: str) -> Any:
    return value if type(value) is str and _is_one_phone(value) else _items(value, field, _phones)


def urls(value: Any, field: str) -> Any:
    return value if type(value) is str and _is_one_url(value) else _items(value, field, _NEXT_URL.split)


def categories(value: Any, field: str) -> Any:
    return _items(value, field, _categories)


def names(value: Any, field: str) -> Any:
    """A comma is a part of many names, so it divides none."""
    return _items(value, field, lambda text: re.split(r"\s*[;；|]\s*", text))


def _items(value: Any, field: str, split: Callable[[str], list[str]]) -> Any:
    """The items of a list field, from one cell or a tuple of them. The text of a single item stays text."""
    if type(value) is tuple:
        cells = (_items(cell, field, split) for cell in value)
        items = [item for cell in cells for item in (cell if type(cell) is list else [cell]) if item is not None]
        return items if any(type(item) is not str for item in items) else list(dict.fromkeys(items))
    value = nested(value, field)
    if type(value) is str:
        items = [item for item in split(value) if item]
        return items if len(items) > 1 else items[0] if items else None
    if type(value) is list:
        return [identifier(item, field) if type(item) is float else item for item in value if item is not None]
    return identifier(value, field) if type(value) is float else value


def _phones(text: str) -> list[str]:
    """One that a spreadsheet has rounded is passed on, since validation warns about it."""
    parts = [part.strip() for part in re.split("[;,]", text) if part.strip()] if ";" in text or "," in text else ()
    if len(parts) < 2 or not all(map(_PHONE.match, parts)):
        parts = [text.replace(",", ".") if _ROUNDED.fullmatch(text) else text]
    return [phone_text(part) or part for part in parts]


@lru_cache(maxsize=10_000)
def _categories(text: str) -> list[str]:
    """Where a cell has semicolons or bars, its commas are within categories."""
    parts = re.split("[;；|]", text)
    return [part.strip() for part in (parts if len(parts) > 1 else _CATEGORY.findall(text))]
