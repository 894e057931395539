"""The syntax of filters on field values."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sinks.search.errors import BadParameter
from sinks.search.extractors import number, seconds
from sinks.search.rules import Schema

_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")


class Condition(NamedTuple):
    """A field's plain conditions are alternatives. Each negated or required one must hold by itself."""

    field: str
    negated: bool
    value: str = ""
    low: float = -math.inf  # both ends are included
    high: float = math.inf
    required: bool = False


def grouped(conditions: Sequence[Condition]) -> dict[tuple[str, bool, int], list[Condition]]:
    """By field, whether negated, and the place of a required condition. A group is met if any of its conditions is."""
    groups: dict[tuple[str, bool, int], list[Condition]] = {}
    for n, one in enumerate(conditions, 1):
        groups.setdefault((one.field, one.negated, n * one.required), []).append(one)
    return groups


def parse_condition(schema: Schema, text: str) -> Condition:
    """Parse `field:value` or `field:low..high`. A leading minus negates either, and a plus requires it."""
    sign = text[0].replace(" ", "+") if text[0] in "+- " else ""  # a plus that is not percent-encoded is a space
    field, colon, value = text[len(sign) :].partition(":")
    if not colon:
        raise BadParameter("filter", f"{text[:40]!r} is neither field:value nor field:low..high")
    return condition(schema, field, value, "filter", sign)


def condition(schema: Schema, field: str, value: str, parameter: str, sign: str = "") -> Condition:
    if field in schema.named("filter") or field in schema.related:
        return Condition(field, sign == "-", value, required=sign == "+")
    if field not in schema.named("range"):
        known = ", ".join(schema.named("filter") + schema.related + schema.named("range"))
        raise BadParameter(parameter, f"a {schema.type} has no filter {field[:40]!r}; there are {known}")
    first, dots, last = value.partition("..")
    last, dated = last if dots else first, schema.fields[field].type == "date"
    low = -math.inf if not first else _period(first)[0] if dated else number(first)
    high = math.inf if not last else _period(last)[1] if dated else number(last)
    if not (first or last) or math.isnan(low) or math.isnan(high):
        example = "2024-01..2024-06-30" if dated else "1..3"
        raise BadParameter(
            parameter, f"{value[:40]!r} is not a {schema.fields[field].type} or a range such as {example}"
        )
    if low > high:
        raise BadParameter(parameter, f"the range {value[:80]!r} ends before it starts")
    return Condition(field, sign == "-", low=low, high=high, required=sign == "+")


def _period(text: str) -> tuple[float, float]:
    """The first and the last moment of a year, a month, a day or an instant."""
    if not (found := _PERIOD.fullmatch(text)):
        return seconds(text), seconds(text)
    year, month, day = (int(part or 1) for part in found.groups())
    try:
        start = datetime(year, month, day, tzinfo=UTC)
    except ValueError:
        return math.nan, math.nan
    if year == datetime.max.year:
        return start.timestamp(), math.inf
    later = start + timedelta(days=1 if found[3] else 31 if found[2] else 366)
    return start.timestamp(), math.nextafter((later if found[3] else later.replace(day=1)).timestamp(), -math.inf)


def point(text: str) -> tuple[float, float]:
    lat, lon = map(number, text.partition(",")[::2])
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise BadParameter("near", f"{text[:40]!r} is not a latitude and a longitude such as 41.01,28.98")
    return lat, lon
