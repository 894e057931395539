"""The dates of one file."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta

from processors.extraction.dates import find_time
from topics.validation.fields import invalid, iso

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousDate(Exception):
    """The day and the month could be either way round, and the file has not yet shown which."""


class Dates:
    """The first unambiguous date fixes the order of day and month for all."""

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
            text = unicodedata.normalize("NFKC", text[:100]).strip()
            return iso(_counted(text) if _NUMBER.fullmatch(text) else find_time(text, self._day_first))
        except AmbiguousDate:
            raise AmbiguousDate(text) from None
        except (ValueError, OverflowError, OSError):
            order = {"dmy": " with the day first", "mdy": " with the month first", None: ""}[self.order]
            raise invalid(field, f"{text[:40]!r} is not a date{order}; write it as 2025-01-31") from None

    def _day_first(self, first: int, second: int, mark: str) -> bool:
        if mark == ".":  # those who write dots put the day first
            return self.order != "mdy"
        if self.order is None and min(first, second) <= 12 < max(first, second) <= 31:
            self.order = "dmy" if first > 12 else "mdy"
        if self.order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDate
        return self.order != "mdy"


def _counted(text: str) -> datetime:
    """A spreadsheet's day number, 20250131, or Unix time in any unit from seconds to nanoseconds."""
    number = float(text.replace(",", "."))
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(text) in (8, 14) and text.isdigit():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 1e10:
            return datetime.fromtimestamp(number / unit, UTC)
    raise ValueError(text)
