"""Finding the bursts in a cluster's votes, from their counts by day."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from math import ceil
from operator import add, mul, sub

from processors.quality.rules import ObjectBurst
from topics.internal.votes import UNDATED, Side, Sign

Histogram = Sequence[float]
"""How many votes gave one star, two stars and so on."""

SIDES: dict[Side, slice] = {"low": slice(0, 2), "high": slice(3, 5)}

_WINDOWS = ((1, 1.0), (4, 1.5), (16, 2.25))  # each window's length and least votes, as multiples of the rule's
_JOINED_DAYS = 4  # bursts that are no further apart are one
_LEAST_PACE_DAYS = 30
_ALIKE_VOTES, _ALIKE_SHARE = 4, 0.1  # a phrase is repeated if so many of the votes have it
_NONE = (0,) * 5


@dataclass
class Day:
    number: int
    cast: list[int]  # a histogram of all its votes
    cleared: list[int]  # of those that a moderator published
    hidden: list[int]


@dataclass
class Burst:
    side: Side
    days: list[int]
    signs: set[Sign]
    earlier: Histogram  # the counted votes before it
    pace: float  # of this side's votes, a day


def mean(histogram: Histogram) -> float:
    return sum(map(mul, histogram, range(1, 6))) / sum(histogram)


def longest_window(rule: ObjectBurst) -> int:
    return _days_of(rule) * _WINDOWS[-1][0]


def _days_of(rule: ObjectBurst) -> int:
    return ceil(rule.minutes / 1440)


def _are_alike(texts: Sequence[set[bytes]], share: float) -> bool:
    """Whether that share of the votes have a phrase that many of the others have too."""
    least = max(_ALIKE_VOTES, _ALIKE_SHARE * len(texts))
    repeated = {phrase for phrase, count in Counter(chain.from_iterable(texts)).items() if count >= least}
    return sum(not repeated.isdisjoint(phrases) for phrases in texts) >= share * len(texts)


class Detector:
    """Goes through the days once for each window, from the shortest.

    A window is compared with the votes before it that count, so a burst never becomes the history that excuses the
    next. A longer window sees only the votes that the shorter ones have left.
    """

    def __init__(
        self, days: list[Day], rule: ObjectBurst, phrases: Callable[[Side, list[int]], list[set[bytes]]]
    ) -> None:
        """`days` are in order. `phrases` gives a sample of the votes of one side on some days."""
        self._undated = days[-1] if days[-1].number == UNDATED else None
        self._days = days[:-1] if self._undated else days
        self._by_number = {day.number: day for day in self._days}
        self._numbers, self._rule, self._phrases = list(self._by_number), rule, phrases
        self._held: dict[Side, set[int]] = {side: set() for side in SIDES}

    def bursts(self) -> list[Burst]:
        shortest = _days_of(self._rule)
        found = [burst for days, more in _WINDOWS for burst in self._scan(shortest * days, self._rule.reviews * more)]
        return _joined([*found, *self._undated_bursts()])

    def _scan(self, length: int, least: float) -> Iterator[Burst]:
        rule, numbers = self._rule, self._numbers
        left = [self._without_held(day, day.cast, _NONE) for day in self._days]
        running = {side: [0, *accumulate(sum(votes[stars]) for votes in left)] for side, stars in SIDES.items()}
        earlier: Histogram = _NONE
        resume = dict.fromkeys(SIDES, 0)
        for start, day in enumerate(self._days):
            end, age = bisect_left(numbers, day.number + length, start), day.number - numbers[0]
            for side, sums in running.items():
                count = sums[end] - sums[start]
                if count <= least or start < resume[side] or sums[start] == sums[start + 1]:
                    continue
                if has_history := sum(earlier) >= rule.history:
                    pace = sum(earlier[SIDES[side]]) / age
                else:  # only what followed can tell a rush from a steady stream
                    pace = (sums[-1] - sums[end]) / max(numbers[-1] - day.number, _LEAST_PACE_DAYS)
                if count <= rule.pace * pace * length:
                    continue
                signs, days = set[Sign](), [numbers[n] for n in range(start, end) if sums[n + 1] > sums[n]]
                if has_history:
                    cast = zip(map(sum, zip(*left[start:end], strict=True)), earlier, strict=True)
                    if self._is_skewed(side, [max(0, n - usual * length / age) for n, usual in cast], earlier):
                        signs.add("skewed")
                if _are_alike(self._phrases(side, days), rule.alike):
                    signs.add("alike")
                if signs:
                    yield Burst(side, self._hold(side, days, pace), signs, earlier, pace)
                    resume[side] = end
            earlier = list(map(add, earlier, self._counted(day)))

    def _is_skewed(self, side: Side, surplus: Histogram, earlier: Histogram) -> bool:
        """The votes beyond the usual are nearly all on one side, and pull the rating far to that side."""
        if not sum(surplus) or sum(surplus[SIDES[side]]) < self._rule.one_sided * sum(surplus):
            return False
        return (mean(surplus) - mean(earlier)) * (1 if side == "high" else -1) >= self._rule.stars

    def _hold(self, side: Side, days: list[int], pace: float) -> list[int]:
        """A burst seldom keeps to midnight, so a busy day on either side of it goes with it."""
        for number in (days[0] - 1, days[-1] + 1):
            if (day := self._by_number.get(number)) and sum(day.cast[SIDES[side]]) > self._rule.pace * pace:
                days.append(number)
        self._held[side].update(days)
        return sorted(days)

    def _undated_bursts(self) -> Iterator[Burst]:
        """Votes with no date have no pace, and are often an import. So they must show both signs."""
        if not self._undated:
            return
        cast, earlier = self._undated.cast, list(map(sum, zip(_NONE, *map(self._counted, self._days), strict=True)))
        for side, stars in SIDES.items():
            many = sum(cast[stars]) > self._rule.reviews and sum(earlier) >= self._rule.history
            skewed = many and self._is_skewed(side, cast, earlier)
            if skewed and _are_alike(self._phrases(side, [UNDATED]), self._rule.alike):
                yield Burst(side, [UNDATED], {"skewed", "alike"}, earlier, 0)

    def _counted(self, day: Day) -> Histogram:
        return self._without_held(day, list(map(sub, day.cast, day.hidden)), day.cleared)

    def _without_held(self, day: Day, votes: Histogram, instead: Histogram) -> Histogram:
        kept = list(votes)
        for side, held in self._held.items():
            if day.number in held:
                kept[SIDES[side]] = instead[SIDES[side]]
        return kept


def _joined(bursts: list[Burst]) -> list[Burst]:
    joined, reach = list[Burst](), 0
    for burst in sorted(bursts, key=lambda burst: (burst.side, burst.days[0])):
        if joined and (last := joined[-1]).side == burst.side and burst.days[0] - reach <= _JOINED_DAYS:
            last.days += burst.days
            last.signs |= burst.signs
            reach = max(reach, burst.days[-1])
        else:
            joined.append(burst)
            reach = burst.days[-1]
    return [replace(burst, days=sorted(set(burst.days))) for burst in joined]
