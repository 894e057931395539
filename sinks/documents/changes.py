"""The latest change of every document and rating, in the order in which this replica saw them."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

import msgspec

from processors.state.table import Tables
from sinks.documents.ratings import Rating
from topics.objects import Cluster
from topics.validation.fields import iso

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MOVES_KEPT = 1000


class Changed(msgspec.Struct):
    """`joined` and `left` are the members that an object gained and lost since the time that was asked for.

    `rating` is the cluster's present one, in a change of the type `rating` that is not a delete.
    """

    type: str
    id: str
    deleted: bool
    position: int  # microseconds since 1970, made unique
    at: str
    joined: list[str]
    left: list[str]
    rating: Rating | None = None


class Since(NamedTuple):
    """Where a client stands in the feed."""

    position: int
    progress: str = ""  # beyond that position, for a store with several writers, whose clocks give no one order

    def __str__(self) -> str:
        return f"{self.position}~{self.progress}" if self.progress else str(self.position)


def moved_members(old: Cluster | None, new: Cluster | None) -> dict[str, bool]:
    """The members that only one of two versions has, and whether each has joined."""
    before, after = (set(cluster.members if cluster else ()) for cluster in (old, new))
    return {member: member in after for member in sorted(before ^ after)}


def change_of(kind: str, key: str, deleted: bool, position: int, moves: Sequence[tuple[str, bool]]) -> Changed:
    joined, left = (sorted(member for member, joined in moves if joined is way) for way in (True, False))
    return Changed(kind, key, deleted, position, iso(_EPOCH + timedelta(microseconds=position)), joined, left)


class _Entry(msgspec.Struct, array_like=True):
    id: str
    deleted: bool
    moves: list[tuple[str, bool, int]]  # a member, whether it joined, and the position of that change


class ChangeFeed:
    """A log by position that keeps one entry per record. A new change removes the record's earlier entry."""

    def __init__(self, tables: Tables) -> None:
        self._log = tables.records("changes", _Entry)
        self._latest = tables.records("changed", int)  # each record's position, and under "" the highest

    def note(self, kind: str, changed: Sequence[tuple[str, bool, dict[str, bool]]]) -> None:
        """Each change is an id, whether it was deleted, and whether each member that moved has joined."""
        position = max(time.time_ns() // 1000, self._latest.get("") or 0)
        names = [f"{kind}:{key}" for key, _, _ in changed]
        for (key, deleted, moved), name, last in zip(changed, names, self._latest.get_many(names), strict=True):
            position += 1
            moves = [(member, joined, position) for member, joined in moved.items()] if moved else []
            if last:
                if kind == "object" and (earlier := self._log.get(f"{kind}:{last:016x}")):
                    moves += [move for move in earlier.moves if move[0] not in moved]
                self._log.put(f"{kind}:{last:016x}", None)
            self._log.put(f"{kind}:{position:016x}", _Entry(key, deleted, moves[:MOVES_KEPT]))
            self._latest.put(name, position)
        if changed:
            self._latest.put("", position)

    def page(self, kind: str, since: Since, limit: int) -> tuple[list[Changed], Since]:
        found = []
        for key, entry in islice(self._log.scan(f"{kind}:", f"{kind}:{since.position:016x}"), limit):
            moves = [(member, joined) for member, joined, at in entry.moves if at > since.position]
            found.append(change_of(kind, entry.id, entry.deleted, int(key[-16:], 16), moves))
        return found, Since(found[-1].position if found else since.position)
