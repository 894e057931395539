"""Dates as pages and files write them. Nothing here reads the clock, so a text always gives the same date.

dateparser gives the names of months, and reads relative dates and the names of zones. Its parser takes a millisecond
a call, reads the Turkish "4 Mart 2024" as a time zone, and finds no date among other words, so days are located here.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from processors.extraction.vocabulary import VOCABULARY, words
from topics.errors import Refused
from topics.validation.fields import instant, iso

DayFirst = Callable[[int, int, str], bool]
"""Whether the first of two numbers, as in 03/04/2024, is the day. It is also given the mark between them."""

_LANGUAGES = ["en", "ru", "tr", "zh"]
_OTHER_LANGUAGES = "de es fr it nl pl pt uk".split()  # only for the names of months
_MONTHS = "january february march april may june july august september october november december".split()
_BASE = datetime(2001, 7, 1, 23, 59, tzinfo=UTC)  # the month before it has 30 days

_CLOCK = re.compile(
    r"(?:T|(?P<noon>[上下]午)\s*)?(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?"
    r"\s*(?P<half>(?i:[AP]\.?M\b\.?))?\s*(?P<zone>Z\b|[A-Z]{3,4}\b)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s*[-./年 ]\s*(\d\d?)(?:\s*[-./月 ]\s*(\d\d?)(?!\d)|\s*月)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-./]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)|^(\d\d?)( )(\d\d?),? (\d{4})$")
_DAY, _MONTH = r"(?<!\d)(?P<day>\d\d?)(?!\d)(?:st|nd|rd|th)?", r"(?<![^\W\d_])(?P<month>[^\W\d_]{3,12})"
_YEAR, _ANY_YEAR = r"(?<!\d)(?P<year>\d{4})(?!\d)", r"(?P<year>\d{4}|\d\d)(?!\d)"
_WORDED = [
    re.compile(r"(?: of | de )?[-\s.,/']*".join(order)).finditer
    for order in (
        (_DAY, _MONTH, _YEAR),
        (_MONTH, _DAY, _ANY_YEAR),
        (_YEAR, _MONTH, _DAY),
        (_DAY, _MONTH, _ANY_YEAR),
        (_MONTH, _YEAR),
    )
]
_AGO = re.compile(
    rf"(\d{{1,3}})?\s*([^\W\d_]{{1,9}}?)\s*({'|'.join(VOCABULARY['dates']['ago'].split())})"
    rf"|{'|'.join(sorted(words('dates', 'days'), key=len, reverse=True))}"
)


def find_day(text: str, day_first: DayFirst) -> datetime:
    """Midnight of the date in a text, which may stand among other words. Raises ValueError."""
    found = _day(_CLOCK.sub(" ", text) if ":" in text else text)
    if found is None:
        raise ValueError(text)
    if isinstance(found, datetime):
        return found
    first, second, mark, year = found
    day, month = (first, second) if day_first(first, second, mark) else (second, first)
    return datetime(year, month, day, tzinfo=UTC)


def find_time(text: str, day_first: DayFirst) -> datetime:
    """The date in a text, at its time of day if it has one. Raises ValueError."""
    if not (clock := ":" in text and _CLOCK.search(text)):
        return find_day(text, day_first)
    midnight = find_day(f"{text[: clock.start()]} {text[clock.end() :]}", day_first)
    hour = int(clock["hour"])
    if half := clock["half"] or clock["noon"]:
        hour = hour % 12 + 12 * (half[0] in "Pp下")
    moment = midnight.replace(hour=hour, minute=int(clock["minute"]), second=int(clock["second"] or 0))
    if clock["fraction"]:
        moment += timedelta(seconds=float(clock["fraction"].replace(",", ".")))
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return moment + (offset if clock["sign"] == "-" else -offset)
    return moment - _zone_offset(clock["zone"]) if clock["zone"] else moment


def parse_date(text: str | None, *, month_first: bool = False) -> str | None:
    """A page's date in ISO 8601. `month_first` decides 03/04/2024, which only Americans read as March."""

    def day_first(first: int, second: int, mark: str) -> bool:
        return second <= 12 and not (month_first and mark != "." and first <= 12)

    text = (text or "").strip()[:100]
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return iso(datetime.fromtimestamp(int(text[:10]), UTC))
    try:
        try:
            moment = instant(text, "date")
        except Refused:
            moment = find_day(text, day_first)  # its time of day would be in an unknown zone
    except ValueError:
        return None
    return iso(moment) if 1970 < moment.year < 2200 else None  # earlier years stand for "not set"


def parse_relative_date(text: str | None, now: str | None) -> str | None:
    """The day meant by "3 days ago" or "вчера", on a page that was fetched at `now`."""
    if not (now and (found := _AGO.search(_lower((text or "")[:100])))):
        return None
    phrase = f"{found[1] or 1} {found[2].lstrip('一')} {found[3]}" if found[3] else found[0]
    if then := _read(phrase if phrase[-1] != "前" else phrase.replace(" ", ""), "relative-time"):
        with suppress(OverflowError):
            day: date = instant(now, "fetched_at").date() - timedelta((_BASE - then).days)
            return f"{day}T00:00:00Z"
    return None


@lru_cache(maxsize=20_000)
def _day(text: str) -> datetime | tuple[int, int, str, int] | None:
    """The day or, where the year comes last, the two numbers before it, their mark and the year."""
    if found := _YEAR_FIRST.search(text):
        return datetime(int(found[1]), int(found[2]), int(found[3] or 1), tzinfo=UTC)
    if found := _YEAR_LAST.search(text.strip()):
        first, mark, second, year = filter(None, found.groups())
        return int(first), int(second), mark, int(_whole_year(year))
    return _worded_day(text)


def _worded_day(text: str) -> datetime | None:
    text = _lower(text)
    for matches in _WORDED:
        for found in matches(text):
            if month := _months().get(_bare(found["month"])):
                day = int(found.groupdict().get("day", 1))
                return datetime(int(_whole_year(found["year"])), month, day, tzinfo=UTC)
    return None


@cache
def _months() -> dict[str, int]:
    """The short names of other languages are left out, since "out", "set" and "ago" are among them."""
    from dateparser.languages.loader import default_loader

    return {
        _bare(form): number
        for language in (*_OTHER_LANGUAGES, *_LANGUAGES)
        for number, month in enumerate(_MONTHS, 1)
        for name in default_loader.get_locale(language).info[month]
        if language in _LANGUAGES or len(name) > 3
        for form in (name, re.sub("(?<=..)[ая]$", "е", name))  # as in "в марте 2024"
    }


def _bare(word: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", _lower(word).replace("ı", "i"))))


def _whole_year(year: str) -> str:
    return year if len(year) == 4 else ("20" if year < "69" else "19") + year


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()


def _zone_offset(name: str) -> timedelta:
    moment = _read(f"1 January 2001 00:00 {name}", "absolute-time")
    return datetime(2001, 1, 1, tzinfo=UTC) - moment if moment else timedelta()


@lru_cache(maxsize=20_000)
def _read(phrase: str, parser: str) -> datetime | None:
    """Turkish in capitals, or typed without its marks, has i in place of ı."""
    for spelling in dict.fromkeys((phrase, phrase.replace("i", "ı"))):
        found: datetime | None = _parser(parser).get_date_data(spelling).date_obj
        if found:
            return found.astimezone(UTC)
    return None


@cache
def _parser(name: str) -> Any:
    from dateparser.date import DateDataParser

    settings = {
        "PARSERS": [name],
        "RELATIVE_BASE": _BASE,
        "TIMEZONE": "UTC",
        "RETURN_AS_TIMEZONE_AWARE": True,
    }
    return DateDataParser(_LANGUAGES, settings=settings, use_given_order=True, try_previous_locales=False)
