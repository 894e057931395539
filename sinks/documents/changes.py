"""The latest change of every document and rating, in the order in which this replica saw them."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

import msgspec

from processors.state.table import Tables
from sinks.documents.ratings import Rating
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
        lasts = self._latest.get_many(f"{kind}:{key}" for key, _, _ in changed)
        for (key, deleted, moved), last in zip(changed, lasts, strict=True):
            position += 1
            moves = [(member, joined, position) for member, joined in moved.items()]
            if last:
                if kind == "object" and (earlier := self._log.get(f"{kind}:{last:016x}")):
                    moves += [move for move in earlier.moves if move[0] not in moved]
                self._log.put(f"{kind}:{last:016x}", None)
            self._log.put(f"{kind}:{position:016x}", _Entry(key, deleted, moves[:MOVES_KEPT]))
            self._latest.put(f"{kind}:{key}", position)
        if changed:
            self._latest.put("", position)

    def since(self, kind: str, position: int) -> Iterator[Changed]:
        for key, entry in self._log.scan(f"{kind}:", f"{kind}:{position:016x}"):
            own = int(key[-16:], 16)
            joined, left = (
                sorted(m for m, j, at in entry.moves if j is way and at > position) for way in (True, False)
            )
            yield Changed(kind, entry.id, entry.deleted, own, iso(_EPOCH + timedelta(microseconds=own)), joined, left)
