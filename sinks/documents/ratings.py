"""Ratings per cluster, kept by adding and subtracting reviews."""

import msgspec

from processors.table import Tables
from topics.reviews import ReviewDocument

_MICRO = 1_000_000  # sums are whole numbers, so taking a review back leaves no rounding behind


class Rating(msgspec.Struct):
    """On five stars, over published reviews."""

    count: int
    average: float | None
    histogram: dict[str, int]


class Ratings:
    def __init__(self, tables: Tables) -> None:
        self._sums = tables.records("ratings", list[int])  # the total, then a count per star

    def count(self, review: ReviewDocument, sign: int) -> None:
        if review.status == "published" and review.object_id and (stars := review.stars) is not None:
            sums = self._sums.get(review.object_id) or [0] * 6
            sums[0] += sign * round(stars * _MICRO)
            sums[max(1, int(stars + 0.5))] += sign
            self._sums.put(review.object_id, sums if any(sums) else None)

    def of(self, head: str) -> Rating:
        total, *counts = self._sums.get(head) or [0] * 6
        average = round(total / _MICRO / sum(counts), 4) if any(counts) else None
        return Rating(sum(counts), average, {str(star): n for star, n in enumerate(counts, 1)})
