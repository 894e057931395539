"""Filters on field values: their syntax, and the documents that match them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial, reduce
from hashlib import blake2s
from typing import NamedTuple

import numpy as np

from processors.state.table import Table
from processors.text.tokens import Array
from sinks.search.extractors import number, seconds
from sinks.search.index.doc_values import LISTED
from sinks.search.index.impacts import bits_of
from sinks.search.index.index import Index
from sinks.search.index.inverting import keyword_term
from sinks.search.index.postings import FIELD_BITS
from sinks.search.query.errors import BadParameter
from sinks.search.rules import Schema

_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_EARTH_KM = 6371.0088


class Condition(NamedTuple):
    field: str
    negated: bool
    value: str = ""
    low: float = -math.inf  # both ends are included
    high: float = math.inf


def parse_condition(schema: Schema, text: str) -> Condition:
    """Parse `field:value` or `field:low..high`. A leading minus negates either."""
    field, colon, value = text.removeprefix("-").partition(":")
    if not colon:
        raise BadParameter("filter", f"{text[:40]!r} is neither field:value nor field:low..high")
    return condition(schema, field, value, "filter", negated=text.startswith("-"))


def condition(schema: Schema, field: str, value: str, parameter: str, *, negated: bool = False) -> Condition:
    if field in schema.named("filter"):
        return Condition(field, negated, value)
    if field not in schema.named("range"):
        known = ", ".join(schema.named("filter") + schema.named("range"))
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
    return Condition(field, negated, low=low, high=high)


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


class Filter:
    """Conditions on one field are ORed, and fields are ANDed. Every negated condition must hold."""

    def __init__(self, index: Index, table: Table, conditions: Sequence[Condition]) -> None:
        self._index, self._table = index, table
        self._groups: dict[tuple[str, bool], list[Condition]] = defaultdict(list)
        for one in conditions:
            self._groups[one.field, one.negated].append(one)

    @property
    def narrowing(self) -> str | None:
        """A keyword field with a positive condition, whose postings can drive the iteration."""
        return next((f for f, negated in self._groups if not negated and f in self._index.schema.keywords), None)

    def narrow(self) -> Array | None:
        """The documents that match the narrowing field, if any. Its conditions are removed from the filter."""
        return self._holders(self._groups.pop((field, False))) if (field := self.narrowing) else None

    def bits(self, least: int) -> Array:
        """A bit set of the documents that match and whose state is at least `least`."""
        index = self._index
        bits = index.listed_bits if least == LISTED else bits_of(index.states >= least)
        for (field, negated), conditions in self._groups.items():
            summary = partial(self._bits_within, field, conditions)
            if field in index.schema.keywords:  # these come from postings, which merges change
                met = summary(slice(0, len(index.states)))
            else:
                met = index.by_window(field, blake2s(repr(conditions).encode()).digest(), summary)  # values may be long
            bits = bits & (~met if negated else met)
        return bits

    def _bits_within(self, field: str, conditions: list[Condition], span: slice) -> Array:
        return bits_of(self._meets(field, conditions, span))

    def keep(self, documents: Array, kept: Array) -> Array:
        """Clear the flags in `kept` of the documents that do not match."""
        for (field, negated), conditions in self._groups.items():
            met = self._meets(field, conditions, documents)
            kept &= ~met if negated else met
        return kept

    def _meets(self, field: str, conditions: list[Condition], documents: Array | slice) -> Array:
        index, schema = self._index, self._index.schema
        if field in schema.keywords:
            flags = np.zeros(len(index.states), np.bool_)
            flags[self._holders(conditions)] = True
            return flags[documents]
        if field in schema.facets:
            row = schema.facets.index(field)
            codes, holding = (
                index.doc_values.codes[row][documents],
                index.ordinals[row].holding(c.value for c in conditions),
            )
            wanted = np.flatnonzero(holding).tolist()
            met: Array = codes == wanted[0] if len(wanted) == 1 else holding.take(codes)
            return met
        values = index.column(field)[documents]
        return reduce(np.logical_or, (_within(values, one.low, one.high) for one in conditions))

    def _holders(self, conditions: list[Condition]) -> Array:
        lists = (self._index.postings(self._table, keyword_term(one.field, one.value)) for one in conditions)
        found = [postings.read()[0] >> FIELD_BITS for postings in lists]
        return found[0] if len(found) == 1 else np.unique(np.concatenate(found))


def _within(values: Array, low: float, high: float) -> Array:
    """A missing value is NaN, and so is in no range."""
    if high == math.inf:
        return values >= low
    return values <= high if low == -math.inf else (values >= low) & (values <= high)


def point(text: str) -> tuple[float, float]:
    lat, lon = map(number, text.partition(",")[::2])
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise BadParameter("near", f"{text[:40]!r} is not a latitude and a longitude such as 41.01,28.98")
    return lat, lon


def kilometres(index: Index, documents: Array, origin: tuple[float, float]) -> Array:
    """The great-circle distance, rounded to the metre. NaN for a document with no coordinates."""
    lat, lon = (np.radians(index.column(name)[documents]) for name in ("lat", "lon"))
    from_lat, from_lon = map(math.radians, origin)
    half = np.sin((lat - from_lat) / 2) ** 2 + np.cos(lat) * math.cos(from_lat) * np.sin((lon - from_lon) / 2) ** 2
    distances: Array = np.round(2 * _EARTH_KM * np.arcsin(np.sqrt(np.clip(half, 0, 1))), 3)
    return distances
