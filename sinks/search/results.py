"""A search's request and its results, whichever index answers it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from sinks.search.records import Type
from sinks.search.understanding.conditions import Condition
from sinks.search.understanding.plan import Plan
from topics.packing import digest, pack
from topics.reviews import ReviewDocument

FACET_VALUES = 100


class Request(NamedTuple):
    type: Type
    text: str = ""
    conditions: Sequence[Condition] = ()
    match_all: bool = False
    any_status: bool = False
    near: tuple[float, float] | None = None
    radius_km: float | None = None
    sort: str | None = None
    correct: bool = True
    # What follows may change from page to page.
    limit: int = 10
    cursor: str | None = None
    facets: Sequence[str] = ()
    explain: bool = False
    published_only: bool = False  # whatever the conditions on `status` say

    def fingerprint(self) -> int:
        return digest(pack(self[: self._fields.index("limit")]))


class Reason(msgspec.Struct):
    """One addend of a score. For what was matched it is weight * idf * its saturated frequency.

    For a `boost` it is what multiplying all before it by `weight` added, or took away.
    """

    term: str
    kind: str
    score: float
    weight: float
    idf: float | None = None
    documents: int | None = None  # that hold the term
    fields: dict[str, int] = {}  # how often this hit holds it


class FacetValue(msgspec.Struct, omit_defaults=True):
    value: str
    count: int
    name: str | None = None  # of the object, in the facet object_id


def merged_values(spellings: Iterable[Counter[str]]) -> list[FacetValue]:
    """A facet from the counts of each value's spellings, which filters treat as equal. The most common one names it."""
    values = [FacetValue(min(s, key=lambda value: (-s[value], value)), s.total()) for s in spellings]
    return sorted(values, key=lambda one: (-one.count, one.value))[:FACET_VALUES]


class Mentioned(NamedTuple):
    """The reviews by which an object was found."""

    reviews: int
    best: ReviewDocument


class Found(NamedTuple):
    total: int
    records: list[Any]
    scores: list[float]
    next: str | None
    plan: Plan
    distances: list[float | None]
    reasons: list[list[Reason]] | None = None
    facets: dict[str, list[FacetValue]] | None = None
    mentions: list[Mentioned | None] | None = None
