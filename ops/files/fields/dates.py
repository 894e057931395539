"""Parsing the date formats found in users' files."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta

from ops.files.fields.vocabulary import VOCABULARY, fold, folded, words
from topics.validation.fields import invalid, iso

_MONTHS = {name: n for n, names in enumerate(VOCABULARY["words"]["months"], 1) for name in folded(names)}
_FILLERS = words("date_fillers")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_TIME = re.compile(
    r"T?(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?\s*(?P<half>[AP]M)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?",
    re.IGNORECASE,
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousDate(Exception):
    """The day and the month could be either way round, and the file has not yet shown which."""


class Dates:
    """Parses the dates of one file. The first unambiguous date fixes the order of day and month for all."""

    def __init__(self, order: str | None = None) -> None:
        self.order = order

    def read(self, value: object, field: str) -> str:
        """The date in ISO 8601."""
        text = str(value)
        try:
            if text[4:5] == "-":
                datetime.fromisoformat(text)
                return text
        except ValueError:
            pass
        try:
            text = unicodedata.normalize("NFKC", text).strip()
            return iso(_counted(text) if _NUMBER.fullmatch(text) else self._spelled(text))
        except (ValueError, OverflowError, OSError):
            order = {"dmy": " with the day first", "mdy": " with the month first", None: ""}[self.order]
            raise invalid(field, f"{text[:40]!r} is not a date{order}; write it as 2025-01-31") from None

    def _spelled(self, text: str) -> datetime:
        clock = _TIME.search(text)
        date = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
        tokens = [fold(token) for token in re.findall(r"\d+|[^\W\d_年月日号]+", date)]
        numbers = [token for token in tokens if token.isdigit()]
        if named := [token for token in tokens if not token.isdigit() and token not in _FILLERS]:
            if len(named) > 1 or named[0] not in _MONTHS:
                raise ValueError(text)
            day, year = sorted(numbers, key=lambda number: len(number) == 4)
            month = str(_MONTHS[named[0]])
        elif numbers and len(numbers[0]) == 4:
            year, month, day = numbers
        else:
            first, second, year = numbers
            day_first = self._day_first(int(first), int(second), text, "." in date)
            day, month = (first, second) if day_first else (second, first)
        if len(year) not in (2, 4):
            raise ValueError(text)
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        midnight = datetime(century + int(year), int(month), int(day), tzinfo=UTC)
        return _at(midnight, clock) if clock else midnight

    def _day_first(self, first: int, second: int, text: str, dotted: bool) -> bool:
        if dotted:  # those who write dots put the day first
            return self.order != "mdy"
        if self.order is None and min(first, second) <= 12 < max(first, second) <= 31:
            self.order = "dmy" if first > 12 else "mdy"
        if self.order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDate(text)
        return self.order != "mdy"


def _at(midnight: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    moment = midnight.replace(hour=hour, minute=int(clock["minute"]), second=int(clock["second"] or 0))
    zone = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    fraction = timedelta(seconds=float((clock["fraction"] or "0").replace(",", ".")))
    return moment + fraction + (zone if clock["sign"] == "-" else -zone)


def _counted(text: str) -> datetime:
    """A spreadsheet's day number, 20250131, or Unix time in seconds, milliseconds or microseconds."""
    number = float(text.replace(",", "."))
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(text) in (8, 14) and text.isdigit():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    for unit in (1, 1e3, 1e6):
        if 1e8 <= number / unit < 1e10:
            return datetime.fromtimestamp(number / unit, UTC)
    raise ValueError(text)
