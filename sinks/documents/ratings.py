"""Ratings and aspects per cluster, kept by adding and subtracting reviews."""

from collections import defaultdict
from collections.abc import Iterable
from operator import add

import msgspec

from processors.state.table import Tables
from topics.reviews import ReviewDocument

_MICRO = 1_000_000  # sums are whole numbers, so taking a review back leaves no rounding behind
PRIOR_STARS, PRIOR_COUNT = 3.5, 5
"""A score starts from this many imagined ratings. They are fixed, so that no review moves another object's score."""

_POLARITIES = ("positive", "negative", "neutral")
_ASPECTS_SHOWN, _NAME_LENGTH = 30, 200


class Rating(msgspec.Struct):
    """On five stars, over published reviews. `score` is a Bayesian average, which few ratings move little."""

    count: int
    average: float | None
    histogram: dict[str, int]
    score: float | None = None


class AspectCount(msgspec.Struct):
    """How many published reviews praise one side of an object, complain of it, or only name it."""

    name: str
    positive: int
    negative: int
    neutral: int


def star_of(stars: float) -> int:
    return 1 if stars < 1 else 5 if stars > 5 else int(stars + 0.5)


class Ratings:
    def __init__(self, tables: Tables) -> None:
        # Under a head, and under the head with a source or a month: the total, then a count per star.
        # Under the head with an aspect: a count per polarity.
        self._sums = tables.records("ratings", list[int])

    def count(self, versions: Iterable[tuple[ReviewDocument, int]]) -> dict[str, tuple[float | None, float | None]]:
        """Add reviews with the sign 1 and take back those with -1. Returns each changed score, before and after."""
        changes: dict[str, list[int]] = defaultdict(lambda: [0] * 6)
        for review, sign in versions:
            if review.status != "published" or not (head := review.object_id):
                continue
            if (stars := review.stars) is not None:
                month, total, star = (review.published_at or "")[:7], sign * round(stars * _MICRO), star_of(stars)
                for key in (head, f"{head}\0source\0{review.source or ''}", f"{head}\0month\0{month}"):
                    changes[key][0] += total
                    changes[key][star] += sign
            for name, polarity in {(aspect.name[:_NAME_LENGTH], aspect.polarity) for aspect in review.aspects}:
                changes[f"{head}\0aspect\0{name}"][_POLARITIES.index(polarity)] += sign
        changes, moved = {key: change for key, change in changes.items() if any(change)}, {}
        for (key, change), old in zip(changes.items(), self._sums.get_many(changes), strict=True):
            sums = list(map(add, old, change)) if old else change
            self._sums.put(key, sums if any(sums) else None)
            if "\0" not in key and (before := _score(old)) != (after := _score(sums)):
                moved[key] = before, after
        return moved

    def of(self, head: str) -> Rating:
        return _rating(self._sums.get(head))

    def together(self, heads: Iterable[str]) -> Rating:
        return _rating([sum(column) for column in zip(*filter(None, self._sums.get_many(heads)), strict=True)])

    def by(self, head: str, part: str) -> list[tuple[str | None, Rating]]:
        """By `source` or by `month`, in the order of their names. None stands for the reviews without one."""
        return [(name or None, _rating(sums)) for name, sums in self._under(head, part)]

    def aspects(self, head: str) -> list[AspectCount]:
        """Those that are named most."""
        rows = sorted(self._under(head, "aspect"), key=lambda row: -sum(row[1]))
        return [AspectCount(name, *sums[:3]) for name, sums in rows[:_ASPECTS_SHOWN]]

    def _under(self, head: str, part: str) -> list[tuple[str, list[int]]]:
        prefix = f"{head}\0{part}\0"
        return [(key[len(prefix) :], sums) for key, sums in self._sums.scan(prefix)]


def _rating(sums: list[int] | None) -> Rating:
    total, *counts = sums or [0] * 6
    count, histogram = sum(counts), dict(zip("12345", counts, strict=True))
    if not count:
        return Rating(0, None, histogram)
    return Rating(count, round(total / _MICRO / count, 4), histogram, _score(sums))


def _score(sums: list[int] | None) -> float | None:
    if not sums or not (count := sum(sums[1:])):
        return None
    return round((sums[0] / _MICRO + PRIOR_STARS * PRIOR_COUNT) / (count + PRIOR_COUNT), 4)
