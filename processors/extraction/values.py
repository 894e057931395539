"""Ratings, dates and text as sites write them."""

import html
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from processors.extraction.vocabulary import VOCABULARY
from processors.text.words import fold
from topics.errors import Refused
from topics.validation.fields import instant, iso

_NUMBER = r"(?:\d{1,4}(?:[.,]\d+)?|(?<![\w.])\.\d+)"
_FRACTION = re.compile(rf"({_NUMBER})\s*(?:[^\W\d]+\s*)?(?:/|out of|of|из|von|sur)\s*({_NUMBER})", re.IGNORECASE)
_TURKISH_FRACTION = re.compile(rf"({_NUMBER})\s*(?:\w+\s+)?üzerinden\s*({_NUMBER})")
_RATING = re.compile(rf"(%)?(-?{_NUMBER})\s*(%)?")
_SPELT = {word: float(n) for n, word in enumerate(VOCABULARY["ratings"]["numbers"].split())}
_TAG = re.compile(r"</?(?:a|b|i|u|p|br|em|strong|span|div|ul|ol|li|h\d|img|font|blockquote)(?:\s[^<>]*)?/?>", re.I)
_NOT_LETTERS = re.compile(r"[\W_]+")
_ASCII_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())

_DATES = VOCABULARY["dates"]
_MONTHS = {stem: n for n, stems in enumerate(_DATES["months"], 1) for stem in fold(stems).split()}
_WEEKDAYS = fold(_DATES["weekdays"]).split()
_DAYS_AGO: dict[str, int] = {fold(word): days for word, days in _DATES["days_ago"].items()}
_UNITS = {stem: int(days) for days, stems in _DATES["units"].items() for stem in fold(stems).split()}
_AGO = re.compile(rf"(\d{{1,3}})?\s*个?({'|'.join(_UNITS)})\w*?\s*(?:{'|'.join(fold(_DATES['ago']).split())})")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s*[-./年]\s*(\d\d?)(?:\s*[-./月]\s*(\d\d?)|\s*月)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-./])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d)?(?:\s*[+-]\d{4})?")


def letters(text: str) -> str:
    """A text without case, spacing and punctuation, which differ between two markups of one review."""
    if text.isascii():
        return text.encode().lower().translate(None, _ASCII_NOT_LETTERS).decode()
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())


def clean(text: str) -> str:
    """Text from JSON or an attribute, which often still holds entities and tags."""
    if "&" in text:
        with suppress(ValueError):  # a character reference of thousands of digits
            text = html.unescape(html.unescape(text))
    return " ".join(_TAG.sub(" ", text).replace("\0", "").encode(errors="replace").decode().split())


def parse_rating(text: str | None) -> tuple[float | None, float | None]:
    """A rating, and the top of its scale if the text gives one."""
    text = (text or "")[:200]
    if match := _TURKISH_FRACTION.search(text):
        return _number(match[2]), _number(match[1])
    if match := _FRACTION.search(text):
        return _number(match[1]), _number(match[2])
    if match := _RATING.search(text):
        return _number(match[2]), 100.0 if match[1] or match[3] else None
    if full := text.count("★") + text.count("⭐"):
        return full + text.count("½") / 2, float(full + text.count("☆")) if "☆" in text else None
    return next((_SPELT[word] for word in re.findall("[a-z]+", text.lower()) if word in _SPELT), None), None


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def parse_date(text: str | None, *, month_first: bool = False) -> str | None:
    """An ISO 8601 time in UTC. `month_first` decides 03/04/2024, which only Americans read as March."""
    text = (text or "").strip()[:100]
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return iso(datetime.fromtimestamp(int(text[:10]), UTC))
    with suppress(Refused):
        moment = instant(text, "date")
        return iso(moment) if moment.year > 1970 else None  # earlier years stand for "not set"
    with suppress(ValueError):
        if day := _day(_CLOCK.sub(" ", fold(text)), month_first):
            return f"{day}T00:00:00Z" if 1970 < day.year < 2200 else None
    return None


def _day(text: str, month_first: bool) -> date | None:
    if match := _YEAR_FIRST.search(text):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if match := _YEAR_LAST.search(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        if month > 12 or (month_first and match[2] != "." and day <= 12):
            day, month = month, day
        return date(year if year > 99 else 2000 + year, month, day)
    names = [word for word in re.finditer(r"[^\W\d]{3,}", text) if word[0] not in _WEEKDAYS and word[0][:3] in _MONTHS]
    if names and (found := re.search(r"(?<!\d)\d{4}(?!\d)", text)):
        # A reviewer may be called Mark or Julia: the month is the last such word before the year.
        name = next((word for word in reversed(names) if word.end() <= found.start()), names[0])
        number = re.search(r"(?<!\d)\d\d?(?!\d)", text)
        return date(int(found[0]), _MONTHS[name[0][:3]], int(number[0]) if number else 1)
    return None


def parse_relative_date(text: str | None, now: str | None) -> str | None:
    """The day meant by "3 days ago" or "вчера", on a page that was fetched at `now`."""
    if not text or not now:
        return None
    text = fold(text[:100])
    if match := _AGO.search(text):
        days: int | None = int(match[1] or 1) * _UNITS[match[2]]
    else:
        days = next((days for word, days in _DAYS_AGO.items() if word in text), None)
    with suppress(OverflowError):
        return None if days is None else f"{instant(now, 'fetched_at').date() - timedelta(days)}T00:00:00Z"
    return None
