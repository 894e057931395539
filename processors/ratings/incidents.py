"""Each cluster's votes by day, and the incidents that their bursts make."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial
from itertools import accumulate, islice, product

import msgspec
import numpy as np
from msgspec.msgpack import encode

from processors.quality.rules import ObjectBurst
from processors.ratings.groups import Groups
from processors.ratings.repeats import Moves, group_key, signed
from processors.ratings.stars import side_of, star_of
from processors.ratings.surges import CLEARED, HIDDEN, OPEN, SIDES, Burst, Detector, longest_window, mean
from processors.state.table import Tables
from topics.internal.votes import UNDATED, Ballot, Incident, Side
from topics.packing import digest, pack

PHRASE_BYTES = 16
"""The most that a ballot holds of its text's shingles."""

_SAMPLE = 24  # the votes of one side on one day whose wording is looked at
_STATES = {None: OPEN, "publish": CLEARED, "clear": CLEARED, "hide": HIDDEN}

Timeline = dict[int, tuple[int, int]]
"""By day, star and state as one number: how many votes there are, and the XOR of their digests."""


class _Held(msgspec.Struct, array_like=True):
    """What was last concluded about a cluster."""

    action: str = ""
    days: list[tuple[Side, int]] = []
    incidents: dict[str, int] = {}  # a digest of each, by id


class Incidents:
    """A change costs a pass over the days on which its cluster has votes, and none over the votes themselves."""

    def __init__(self, tables: Tables, rule: ObjectBurst) -> None:
        self._rule, self._cells = rule, Groups(tables, "days", _SAMPLE)
        self._timelines = tables.records("timelines", Timeline, logged=False)
        self._held = tables.records("incidents", _Held)
        self.changed: dict[str, Incident | None] = {}  # by id, until the caller takes them

    def file(self, moves: Moves) -> dict[str, Timeline]:
        self._cells.move(signed(moves, _place))
        changes = defaultdict(list)
        for review, (old, new) in moves.items():
            for ballot, sign in ((old, -1), (new, 1)):
                if ballot and (stars := ballot.vote.stars) is not None:
                    slot = _slot(ballot.day, star_of(stars) - 1, _STATES[ballot.decision])
                    changes[ballot.vote.head].append((slot, sign, _digest(review, ballot)))
        timelines = self._read(changes)
        for head, timeline in timelines.items():
            for slot, sign, mark in changes[head]:
                count, marks = timeline.pop(slot, (0, 0))
                if count + sign:
                    timeline[slot] = count + sign, marks ^ mark
            self._timelines.table.writes[head.encode()] = encode(timeline) if timeline else None
        return timelines

    def heads(self, after: str, limit: int) -> list[str]:
        return [head.decode() for head, _ in islice(self._timelines.table.scan(after=after.encode()), limit)]

    def judge(self, moves: Moves) -> dict[str, str | None]:
        return self._judge(self.file(moves), moves)

    def judge_again(self, heads: Sequence[str]) -> dict[str, str | None]:
        return self._judge(self._read(heads), {})

    def _judge(self, timelines: dict[str, Timeline], moves: Moves) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        actions: dict[bytes, str] = {}
        for (head, timeline), stored in zip(timelines.items(), self._held.get_many(timelines), strict=True):
            if not (bursts := self._bursts(head, timeline)) and not stored:
                continue
            days = [(burst.side, day) for burst in bursts for day in burst.days]
            incidents = [self._incident(head, burst, timeline) for burst in bursts]
            now = _Held(self._rule.action, days, {incident.id: digest(pack(incident)) for incident in incidents})
            before = stored or _Held()
            had, has = ({_cell(head, *day): held.action for day in held.days} for held in (before, now))
            for cell in {cell for cell, _ in had.items() ^ has.items()}:
                found |= {member[4 + PHRASE_BYTES :].decode(): has.get(cell) for member in self._cells.members(cell)}
            actions |= has
            if now != before:
                self._held.put(head, now if bursts else None)
                self.changed |= dict.fromkeys(before.incidents.keys() - now.incidents.keys())
                self.changed |= {i.id: i for i in incidents if now.incidents[i.id] != before.incidents.get(i.id)}
        for review, (_, new) in moves.items() if actions else ():
            if new and (place := _place(review, new)):
                found[review] = actions.get(place[0])
        return found

    def _read(self, heads: Iterable[str]) -> dict[str, Timeline]:
        wanted = list(heads)
        return {head: row or {} for head, row in zip(wanted, self._timelines.get_many(wanted), strict=True)}

    def _bursts(self, head: str, timeline: Timeline) -> list[Burst]:
        if self._rule.action == "off" or not self._is_crowded(timeline):
            return []
        slots = np.fromiter(timeline, np.int64)
        days, rows = np.unique(slots >> 5, return_inverse=True)
        votes = np.zeros((len(days), 3, 5), np.int64)
        votes[rows, slots & 3, slots >> 2 & 7] = [count for count, _ in timeline.values()]
        return Detector(days, votes, self._rule, partial(self._phrases, head)).bursts()

    def _is_crowded(self, timeline: Timeline) -> bool:
        """Whether any window could hold enough votes. For most clusters none can, and this is all that they cost."""
        slots, reach = sorted(timeline), _slot(longest_window(self._rule), 0, 0)
        sums, most = [0, *accumulate(timeline[slot][0] for slot in slots)], self._rule.reviews
        return sums[-1] > most and any(sums[bisect(slots, s + reach)] - sums[n] > most for n, s in enumerate(slots))

    def _phrases(self, head: str, side: Side, days: list[int]) -> list[set[bytes]]:
        samples = self._cells.firsts(_cell(head, side, day) for day in days).values()
        spots = range(4, 4 + PHRASE_BYTES, 4)
        return [{member[at : at + 4] for at in spots} - {bytes(4)} for sample in samples for member in sample]

    def _incident(self, head: str, burst: Burst, timeline: Timeline) -> Incident:
        histogram, states, seen = np.zeros(5, np.int64), [0] * 3, []
        for day, star, state in product(burst.days, range(5)[SIDES[burst.side]], range(3)):
            if row := timeline.get(slot := _slot(day, star, state)):
                histogram[star] += row[0]
                states[state] += row[0]
                seen.append((slot, row))
        first, last = burst.days[0], burst.days[-1]
        return Incident(
            id=f"{digest(_cell(head, burst.side, first)):016x}",
            object_id=head,
            side=burst.side,
            first_day=None if first == UNDATED else date.fromordinal(first).isoformat(),
            last_day=None if last == UNDATED else date.fromordinal(last).isoformat(),
            signs=sorted(burst.signs),
            reviews=sum(states),
            average=round(mean(histogram), 2),
            usual=round(burst.pace * (last - first + 1), 2),
            earlier_reviews=int(burst.earlier.sum()),
            earlier_average=round(mean(burst.earlier), 2) if burst.earlier.any() else None,
            waiting=states[OPEN] if self._rule.action == "hold" else 0,
            published=states[CLEARED],
            hidden=states[HIDDEN],
            version=f"{digest(pack(seen)):016x}",
        )


def _slot(day: int, star: int, state: int) -> int:
    return day << 5 | star << 2 | state


def _cell(head: str, side: Side, day: int) -> bytes:
    return group_key(head, day << 1 | (side == "high"))


def _digest(review: str, ballot: Ballot) -> int:
    return digest(f"{ballot.wording.digest} {review}".encode()) & 0xFFFFFFFF


def _place(review: str, ballot: Ballot) -> tuple[bytes, bytes] | None:
    """A day's votes are in the order of their digests, so that the first few are a fair sample."""
    if not (side := side_of(ballot.vote.stars)):
        return None
    member = _digest(review, ballot).to_bytes(4) + ballot.wording.phrases.ljust(PHRASE_BYTES, b"\0") + review.encode()
    return _cell(ballot.vote.head, side, ballot.day), member
