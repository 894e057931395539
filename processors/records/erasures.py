"""Which records must not be kept. A subject is `review/ID`, `author/ID` or `object/ID`, by public id."""

from collections.abc import Iterable

from msgspec.structs import replace

from processors.duplicates.traces import as_erased, traces_of
from processors.records.conflicts import first_received
from processors.state.table import Tables
from topics.events import NEVER, Arrival, Change, Trace, Version
from topics.reviews import Review
from topics.validation.fields import instant, microseconds

LONG_AGO = -(2**62)
_DAY = 86_400 * 10**6  # microseconds


def author_of(change: Change | None) -> str | None:
    return change.record.author_key if change and isinstance(change.record, Review) else None


def written_at(change: Change) -> int:
    """The time by which a version of a review must have been written, in microseconds.

    An author may come back after an erasure and write anew. A review in local time can be dated after an erasure that
    followed it, so its arrival counts as well. What a page or a review with no date brings may always be the old text.
    """
    published = change.record.published_at if isinstance(change.record, Review) else None
    if change.origin or not published:
        return LONG_AGO
    times = [change.version.time, microseconds(instant(published, "published_at"))]
    if change.arrival.received != NEVER:
        times.append(first_received(change)[0] * 1000)
    if change.arrival.postdated and change.arrival.postdated[0] == published:
        times.append(change.arrival.postdated[1] * 1000)
    return min(times)


def with_postdating(change: Change, now_ms: int) -> Change:
    """A version from format 1, which kept no time of arrival. If its date lies ahead, it has at least come by now."""
    published = change.record.published_at if isinstance(change.record, Review) else None
    if published and change.arrival == Arrival() and microseconds(instant(published, "published_at")) > now_ms * 1000:
        return replace(change, arrival=Arrival(postdated=(published, now_ms)))
    return change


def erased_traces(change: Change) -> tuple[Trace, ...]:
    return tuple(map(as_erased, traces_of(change, written_at(change))))


def trace_holder(slot: Change) -> Change:
    """A delete that loses to every other version. It carries an erased slot's trace, since backups hold no slots."""
    return Change("review", slot.id, Version(LONG_AGO, True, 0, 0), None, traces=erased_traces(slot))


class Bans:
    """The erasures in force."""

    def __init__(self, tables: Tables) -> None:
        self._times = tables.records("erased", int)
        self.any = next(self._times.scan(), None) is not None

    def put(self, subject: str, time: int | None) -> None:
        """With no time the ban is lifted."""
        self._times.put(subject, time)
        self.any = True

    def cover(self, change: Change) -> bool:
        if not (self.any and isinstance(change.record, Review)):
            return change.kind == "object" and self.cover_object(change.id)
        return self._cover(change.id, change.record.author_key, written_at(change))

    def cover_object(self, object_id: str) -> bool:
        return self.any and self._times.get(f"object/{object_id}") is not None

    def cover_trace(self, review_id: str, trace: Trace) -> bool:
        return self.any and self._cover(review_id, trace.author, trace.written)

    def cover_id(self, review_id: str) -> bool:
        return self._times.get(f"review/{review_id}") is not None

    def may_be_new(self, change: Change) -> bool:
        """A review that came after its author's erasure, and whose date does not show whether it was written before."""
        if not (self.any and isinstance(review := change.record, Review)) or self.cover_id(change.id):
            return False
        erased = self._times.get(f"author/{review.author_key}") if review.author_key else None
        if erased is None or not written_at(change) <= erased < change.arrival.received[0] * 1000:
            return False
        return not review.published_at or written_at(change) > erased - _DAY  # a bare date stands for its midnight

    def _cover(self, review_id: str, author: str | None, written: int) -> bool:
        if self.cover_id(review_id):
            return True
        erased = self._times.get(f"author/{author}") if author else None
        return erased is not None and written <= erased


class Authors:
    """The reviews of each author. It may name reviews that the author no longer has, so an erasure looks at each."""

    def __init__(self, tables: Tables) -> None:
        self._authored = tables.sets("authored", logged=False)

    def note(self, changes: Iterable[Change]) -> None:
        for change in changes:
            for author in filter(None, (author_of(change), *(trace.author for trace in change.traces))):
                self._authored.add(author, change.id)

    def records_under(self, subject: str) -> list[str]:
        """The records that an erasure may cover."""
        kind, _, key = subject.partition("/")
        return list(self._authored.members(key)) if kind == "author" else [key]
