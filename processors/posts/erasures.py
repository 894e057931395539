"""Which reviews must not be kept. A subject is `review/ID` or `author/ID`, by public id."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from processors.table import Tables
from topics.events import Change
from topics.fields import instant, microseconds
from topics.reviews import Review


def author_of(change: Change | None) -> str | None:
    return change.record.author_key if change and isinstance(change.record, Review) else None


class Erasures:
    def __init__(self, tables: Tables) -> None:
        self._times = tables.records("erased", int)
        # May name reviews that the author no longer has; an erasure looks at each.
        self._authored = tables.sets("authored", logged=False)
        self._any = next(self._times.scan(), None) is not None

    def note(self, changes: Iterable[Change]) -> None:
        for change in changes:
            if author := author_of(change):
                self._authored.add(author, change.id)

    def record(self, subject: str, time: int | None) -> list[str]:
        """Returns the reviews that the erasure may cover."""
        self._times.put(subject, time)
        self._any = True
        kind, _, key = subject.partition("/")
        return [] if time is None else [key] if kind == "review" else list(self._authored.members(key))

    def censor(self, changes: Sequence[Change]) -> Sequence[Change]:
        """The same changes, those that are erased without their record."""
        if not self._any:
            return changes
        reviews = self._times.get_many(f"review/{change.id}" for change in changes)
        authors = self._times.get_many(f"author/{author_of(change) or ''}" for change in changes)
        return [
            replace(change, record=None) if _covered(change, review, author) else change
            for change, review, author in zip(changes, reviews, authors, strict=True)
        ]


def _covered(change: Change, review_erased: int | None, author_erased: int | None) -> bool:
    if not isinstance(review := change.record, Review):
        return False
    if review_erased is not None or author_erased is None:
        return review_erased is not None
    # An author may come back and write anew. What a page or an undated event brings may always be the old text.
    if change.origin or not review.published_at:
        return True
    return min(change.version.time, microseconds(instant(review.published_at, "published_at"))) <= author_erased
