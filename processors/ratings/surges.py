"""Finding the bursts in a cluster's votes, from their counts by day."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from processors.quality.rules import ObjectBurst
from topics.internal.votes import UNDATED, Side, Sign

Counts = NDArray[Any]
"""Its last axis is a histogram: how many votes gave one star, two stars and so on."""

SIDES: dict[Side, slice] = {"low": slice(0, 2), "high": slice(3, 5)}
OPEN, CLEARED, HIDDEN = range(3)
"""What a moderator has decided of a vote."""

_WINDOWS = ((1, 1.0), (4, 1.5), (16, 2.25))  # each window's length and least votes, as multiples of the rule's
_JOINED_DAYS = 4  # bursts that are no further apart are one
_LEAST_PACE_DAYS = 30
_ALIKE_VOTES, _ALIKE_SHARE = 4, 0.1  # a phrase is repeated if so many of the votes have it


@dataclass
class Burst:
    side: Side
    days: list[int]
    signs: set[Sign]
    earlier: Counts  # the counted votes before it
    pace: float  # of this side's votes, a day


def mean(histogram: Counts) -> float:
    return float(histogram @ np.arange(1, 6) / histogram.sum())


def longest_window(rule: ObjectBurst) -> int:
    return _days_of(rule) * _WINDOWS[-1][0]


class Detector:
    """Goes through the days once for each window, from the shortest.

    A window is compared with the votes before it that count, so a burst never becomes the history that excuses the
    next. A longer window sees only the votes that the shorter ones have left.
    """

    def __init__(
        self, days: Counts, votes: Counts, rule: ObjectBurst, phrases: Callable[[Side, list[int]], list[set[bytes]]]
    ) -> None:
        """`days` are in order, and `votes` are by day, decision and star. `phrases` samples a side's votes on days."""
        dated = len(days) - (days[-1] == UNDATED)
        self._days, self._votes, self._undated = days[:dated], votes[:dated], votes[dated:].sum((0, 1))
        self._cast, self._held = self._votes.sum(1), np.zeros((dated, 5), bool)
        self._rule, self._phrases = rule, phrases

    def bursts(self) -> list[Burst]:
        shortest, least = _days_of(self._rule), self._rule.reviews
        windows = _WINDOWS if len(self._days) else ()
        found = [burst for days, more in windows for burst in self._scan(shortest * days, least * more)]
        return _joined([*found, *self._undated_bursts()])

    def _scan(self, length: int, least: float) -> Iterator[Burst]:
        """All windows are screened at once. Once a burst is held the history differs, and each is looked at in turn."""
        days, rule, was_held = self._days, self._rule, self._held.copy()
        left, ends = np.where(was_held, 0, self._cast), np.searchsorted(days, days + length)
        running, histories = _running(left), _running(self._counted())[:-1]
        cast, later = running[ends] - running[:-1], running[-1] - running[ends]
        usual, windows = self._paces(days, histories, later) * length, list[tuple[int, Side, bool]]()
        for side, stars in SIDES.items():
            count = cast[:, stars].sum(1)
            starts = np.flatnonzero(left[:, stars].any(1) & (count > least))
            surges = count[starts] > rule.pace * usual[starts, stars].sum(1)
            windows += zip(starts.tolist(), repeat(side), surges.tolist())
        resume, passed, taken = dict[Side, int](), 0, np.zeros(5, np.int64)
        for start, side, is_surge in sorted(windows):
            if not (is_surge or resume) or start < resume.get(side, 0):
                continue
            since, stars, passed = slice(passed, start), SIDES[side], start
            taken += (self._votes[since, OPEN] * (self._held[since] & ~was_held[since])).sum(0)
            paces = self._paces(days[start], earlier := histories[start] - taken, later[start])
            if cast[start, stars].sum() <= rule.pace * (pace := float(paces[stars].sum())) * length:
                continue
            own = start + np.flatnonzero(left[start : ends[start], stars].any(1))
            if signs := self._signs(side, days[own].tolist(), np.maximum(cast[start] - paces * length, 0), earlier):
                resume[side] = ends[start]
                yield Burst(side, self._hold(own.tolist(), stars, pace), signs, earlier, pace)

    def _paces(self, day: Counts, earlier: Counts, later: Counts) -> Counts:
        """Votes a day, for one window or for all. With no history, only what followed tells a rush from a stream."""
        before = earlier / np.maximum(day - self._days[0], 1)[..., None]
        after = later / np.maximum(self._days[-1] - day, _LEAST_PACE_DAYS)[..., None]
        paces: Counts = np.where(earlier.sum(-1, keepdims=True) >= self._rule.history, before, after)
        return paces

    def _signs(self, side: Side, days: list[int], surplus: Counts, earlier: Counts) -> set[Sign]:
        found: dict[Sign, bool] = {
            "skewed": earlier.sum() >= self._rule.history and self._is_skewed(side, surplus, earlier),
            "alike": _are_alike(self._phrases(side, days), self._rule.alike),
        }
        return {sign for sign, shows in found.items() if shows}

    def _is_skewed(self, side: Side, surplus: Counts, earlier: Counts) -> bool:
        """The votes beyond the usual are nearly all on one side, and pull the rating far to that side."""
        if not surplus.any() or surplus[SIDES[side]].sum() < self._rule.one_sided * surplus.sum():
            return False
        return (mean(surplus) - mean(earlier)) * (1 if side == "high" else -1) >= self._rule.stars

    def _hold(self, rows: list[int], stars: slice, pace: float) -> list[int]:
        """Returns the days. A burst seldom keeps to midnight, so a busy day on either side of it goes with it."""
        for edge, step in ((rows[0], -1), (rows[-1], 1)):
            is_next = 0 <= edge + step < len(self._days) and self._days[edge + step] == self._days[edge] + step
            if is_next and self._cast[edge + step, stars].sum() > self._rule.pace * pace:
                rows.append(edge + step)
        self._held[rows, stars] = True
        return sorted(self._days[rows].tolist())

    def _undated_bursts(self) -> Iterator[Burst]:
        """Votes with no date have no pace, and are often an import. So they must show both signs."""
        for side, stars in SIDES.items():
            if self._undated[stars].sum() > self._rule.reviews:
                earlier = self._counted().sum(0)
                if (signs := self._signs(side, [UNDATED], self._undated, earlier)) == {"skewed", "alike"}:
                    yield Burst(side, [UNDATED], signs, earlier, 0)

    def _counted(self) -> Counts:
        counted: Counts = np.where(self._held, 0, self._votes[:, OPEN]) + self._votes[:, CLEARED]
        return counted


def _days_of(rule: ObjectBurst) -> int:
    return ceil(rule.minutes / 1440)


def _running(by_day: Counts) -> Counts:
    """The sum before each day, and then that of all."""
    return np.concatenate([np.zeros((1, 5), np.int64), by_day.cumsum(0)])


def _are_alike(texts: Sequence[set[bytes]], share: float) -> bool:
    """Whether that share of the votes have a phrase that many of the others have too."""
    least = max(_ALIKE_VOTES, _ALIKE_SHARE * len(texts))
    repeated = {phrase for phrase, count in Counter(chain.from_iterable(texts)).items() if count >= least}
    return sum(not repeated.isdisjoint(phrases) for phrases in texts) >= share * len(texts)


def _joined(bursts: list[Burst]) -> list[Burst]:
    """Each run of bursts on one side as one, with the history of the first."""
    joined: list[Burst] = []
    for burst in sorted(bursts, key=lambda burst: (burst.side, burst.days[0])):
        if joined and (last := joined[-1]).side == burst.side and burst.days[0] - last.days[-1] <= _JOINED_DAYS:
            overlap = bisect_left(last.days, burst.days[0])
            last.days[overlap:] = sorted({*last.days[overlap:], *burst.days})
            last.signs |= burst.signs
        else:
            joined.append(burst)
    return joined
