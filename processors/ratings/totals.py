"""Each cluster's totals, kept by adding and subtracting votes."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from processors.ratings.stars import average, score, star_of
from processors.state.table import Tables
from topics.ratings import AspectCount, ClusterRating, Subtotal, Vote

_MICRO = 1_000_000  # sums are whole numbers, so taking a vote back leaves no rounding behind
_POLARITIES = {"positive": 0, "negative": 1, "neutral": 2}
_NAME_LENGTH = 200
_ASPECTS, _SOURCES, _MONTHS = 30, 500, 1200  # the most that a rating lists, so that it fits in a message


class Totals(msgspec.Struct, array_like=True, gc=False):
    """Under a source or a month, the sum of the stars and then a count per star. Under an aspect, one per polarity."""

    sources: dict[str, list[int]] = {}
    months: dict[str, list[int]] = {}
    aspects: dict[str, list[int]] = {}
    reviews: int = 0

    def add(self, vote: Vote, sign: int) -> None:
        self.reviews += sign
        if (stars := vote.stars) is not None:
            for rows, name in ((self.sources, vote.source), (self.months, vote.month)):
                row = rows.setdefault(name, [0] * 6)
                row[0] += sign * round(stars * _MICRO)
                row[star_of(stars)] += sign
                if not any(row):
                    del rows[name]
        for name, polarity in {(aspect.name[:_NAME_LENGTH], aspect.polarity) for aspect in vote.aspects}:
            row = self.aspects.setdefault(name, [0] * 3)
            row[_POLARITIES[polarity]] += sign
            if not any(row):
                del self.aspects[name]

    def rating(self, head: str) -> ClusterRating:
        micro, *counts = map(sum, zip([0] * 6, *self.sources.values(), strict=True))
        total, count = micro / _MICRO, sum(counts)
        aspects = sorted(self.aspects.items(), key=lambda row: (-sum(row[1]), row[0]))[:_ASPECTS]
        sources = sorted(self.sources, key=lambda name: (-sum(self.sources[name][1:]), name))[:_SOURCES]
        return ClusterRating(
            head,
            count,
            average(total, count),
            score(total, count),
            dict(zip("12345", counts, strict=True)),
            total,
            [AspectCount(name, *row) for name, row in aspects],
            _subtotals(self.sources, sorted(sources)),
            _subtotals(self.months, sorted(self.months)[-_MONTHS:]),
            self.reviews,
        )


class ClusterTotals:
    def __init__(self, tables: Tables) -> None:
        self.rows = tables.records("totals", Totals, logged=False)

    def move(self, votes: Iterable[tuple[Vote | None, Vote | None]]) -> dict[str, Totals | None]:
        """Take pairs of a review's old and new vote. Returns the totals that they touch, or None where none is left."""
        signed: dict[str, list[tuple[Vote, int]]] = defaultdict(list)
        for old, new in votes:
            for vote, sign in ((old, -1), (new, 1)) if old != new else ():
                if vote:
                    signed[vote.head].append((vote, sign))
        touched = {}
        for (head, own), stored in zip(signed.items(), self.rows.get_many(signed), strict=True):
            totals = stored or Totals()
            for vote, sign in own:
                totals.add(vote, sign)
            touched[head] = totals if totals.reviews else None
            self.rows.put(head, touched[head])
        return touched


def _subtotals(rows: dict[str, list[int]], names: list[str]) -> dict[str, Subtotal]:
    return {name: Subtotal(rows[name][0] / _MICRO, rows[name][1:]) for name in names}
