"""Lists of review ids: the moderation queues, each incident's reviews, each review's copies, each author's reviews."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Protocol

from processors.ratings.stars import side_of
from processors.state.table import Tables
from topics.internal.votes import UNDATED, Incident, day_of
from topics.reviews import OBJECT_BURST, PROCESSING, ReviewDocument

INCIDENT = "\0"
"""What an incident's id starts with where it stands in a queue. No review's id does."""

_NO_DATE = "~"  # it sorts after every date


def queue_name(status: str, field: str = "", value: str = "") -> str:
    """A whole queue, or the part of it with one `object`, `author` or `reason`."""
    return f"queue/{status}/{field}/{value}" if field else f"queue/{status}"


class Lists(Protocol):
    """A named list has its oldest review first. An author's list is in the order of ids.

    The names are those of `queue_name`, `copies/REVIEW`, `decided/INCIDENT`, `burst/SIDE/HEAD` and `waiting/SIDE/HEAD`.
    A review does not name its incident, whose first day may move as votes arrive. Its cluster, side and date do.
    """

    def size(self, name: str) -> int: ...

    def members(self, name: str, after: str | None = None) -> Iterator[tuple[str, str]]:
        """The cursor and the id of each review in a named list."""

    def written_by(self, author: str, after: str | None = None) -> Iterator[str]: ...

    def of_incident(
        self, incident: Incident, after: str | None = None, *, waiting: bool = False
    ) -> Iterator[tuple[str, str]]:
        """As `members`, for all of an incident's reviews or for those that wait."""
        name = f"{'waiting' if waiting else 'burst'}/{incident.side}/{incident.object_id}"
        rows, last = self.members(name, max(after or "", incident.first_day or _NO_DATE)), incident.last_day
        return takewhile(lambda row: row[0][: len(last)] <= last, rows) if last else rows


class ReviewLists(Lists):
    def __init__(self, tables: Tables) -> None:
        self._rows = tables.records("lists", str)  # by list, date and id
        self._sizes = tables.records("sizes", int)
        self._authors = tables.table("authors")  # empty rows, by author and id

    def size(self, name: str) -> int:
        return self._sizes.get(name) or 0

    def members(self, name: str, after: str | None = None) -> Iterator[tuple[str, str]]:
        prefix = f"{name}\0"
        return ((row[len(prefix) :], key) for row, key in self._rows.scan(prefix, after and prefix + after))

    def written_by(self, author: str, after: str | None = None) -> Iterator[str]:
        prefix = f"{author}\0".encode()
        rows = self._authors.scan(prefix, prefix + after.encode() if after else None)
        return (row[len(prefix) :].decode() for row, _ in rows)

    def update(self, versions: Iterable[tuple[ReviewDocument, int]]) -> None:
        """Add the reviews with the sign 1 and remove those with -1. An old version must come before its new one."""
        rows = []
        for review, sign in versions:
            if author := review.author_key:
                self._authors.writes[f"{author}\0{review.id}".encode()] = b"" if sign > 0 else None
            rows += [(name, date, review.id, sign) for name, date in lists_of(review)]
        self._file(rows)

    def update_incidents(self, versions: Iterable[tuple[Incident, int]]) -> None:
        self._file(
            (name, incident.first_day, INCIDENT + incident.id, sign)
            for incident, sign in versions
            for name in queues_of(incident)
        )

    def _file(self, rows: Iterable[tuple[str, str | None, str, int]]) -> None:
        growth = Counter[str]()
        for name, date, key, sign in rows:
            self._rows.put(f"{name}\0{cursor_of(date, key)}", key if sign > 0 else None)
            growth[name] += sign
        for name, more in growth.items():
            if more:
                self._sizes.put(name, self.size(name) + more or None)


def cursor_of(date: str | None, key: str) -> str:
    """What orders a list."""
    return f"{date or _NO_DATE} {key.lstrip(INCIDENT)}"


def queues_of(incident: Incident) -> list[str]:
    """An incident stands in the queue in place of its reviews."""
    parts = ((), ("object", incident.object_id), ("reason", OBJECT_BURST))
    return [queue_name("pending", *part) for part in parts] if incident.waiting else []


def lists_of(review: ReviewDocument) -> Iterator[tuple[str, str | None]]:
    """The lists that hold a review, each with the date that it has there."""
    date, waits_with_incident = review.published_at, review.status == "pending" and review.reasons == [OBJECT_BURST]
    if review.duplicate_of:
        yield f"copies/{review.duplicate_of}", date
    if review.moderation and review.moderation.incident:
        yield f"decided/{review.moderation.incident}", date
    if OBJECT_BURST in review.flags:
        for name in ("burst", "waiting") if waits_with_incident else ("burst",):
            yield f"{name}/{side_of(review.stars)}/{review.object_id}", None if day_of(date) == UNDATED else date
    if not (status := _queue_of(review)):
        return
    if review.author_key:
        yield queue_name(status, "author", review.author_key), date
    if not waits_with_incident:
        yield queue_name(status), date
        if review.object_id:
            yield queue_name(status, "object", review.object_id), date
        for reason in {*review.reasons, *review.flags}:
            yield queue_name(status, "reason", reason), date


def _queue_of(review: ReviewDocument) -> str | None:
    if review.status == "published":
        return "flagged" if review.flags and not review.moderation else None
    return None if review.reasons == [PROCESSING] else review.status  # it waits for the stages, not for a moderator
