"""Each cluster's rating as the ratings stage published it, and the parts of it that the API shows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

import msgspec

from processors.ratings.stars import average, score
from processors.state.table import Records, Tables
from sinks.documents.keyed import Keyed
from topics.ratings import AspectCount, ClusterRating, Subtotal


class Rating(msgspec.Struct):
    """On five stars, over published reviews. `score` is a Bayesian average, which few ratings move little.

    `count` is of those with stars, and `reviews` of all. The rating of one source or month has no `reviews`.
    """

    count: int
    average: float | None
    histogram: dict[str, int]
    score: float | None = None
    reviews: int | None = None


class _Aspects(msgspec.Struct):
    aspects: list[AspectCount]


class Ratings(Protocol):
    """By the id of a cluster's head."""

    @property
    def summaries(self) -> Keyed[Rating]: ...
    @property
    def full(self) -> Keyed[ClusterRating]: ...

    def aspects(self, head: str) -> list[AspectCount]: ...

    def of(self, head: str) -> Rating:
        return self.summaries.get(head) or rating_of([], 0)

    def together(self, heads: Iterable[str]) -> Rating:
        found = list(filter(None, self.full.get_many(heads)))
        subtotals = [Subtotal(rating.sum, list(rating.histogram.values())) for rating in found]
        return rating_of(subtotals, sum(rating.reviews for rating in found))


class RatingTable(Ratings):
    """One table under three types. The narrow ones skip the subtotals, which are most of a row."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    @cached_property
    def summaries(self) -> Records[Rating]:
        return self._tables.records("ratings", Rating)

    @property
    def full(self) -> Records[ClusterRating]:
        return self._tables.records("ratings", ClusterRating)

    def aspects(self, head: str) -> list[AspectCount]:
        found = self._tables.records("ratings", _Aspects).get(head)
        return found.aspects if found else []


def rating_of(subtotals: list[Subtotal], reviews: int | None = None) -> Rating:
    histogram = {star: sum(one.counts[n] for one in subtotals) for n, star in enumerate("12345")}
    total, count = sum(one.sum for one in subtotals), sum(histogram.values())
    return Rating(count, average(total, count), histogram, score(total, count), reviews)
