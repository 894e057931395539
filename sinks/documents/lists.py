"""Lists of review ids: the moderation queues, each review's copies, and each author's reviews."""

from collections import Counter
from collections.abc import Iterable, Iterator

from processors.state.table import Tables
from topics.reviews import PROCESSING, ReviewDocument


class ReviewLists:
    """A named list is `queue/STATUS` or `copies/ID`, oldest review first. An author's list is in the order of ids."""

    def __init__(self, tables: Tables) -> None:
        self._rows = tables.records("lists", str)  # by list, date and id
        self._sizes = tables.records("sizes", int)
        self._authors = tables.table("authors")  # empty rows, by author and id

    def size(self, name: str) -> int:
        return self._sizes.get(name) or 0

    def members(self, name: str, after: str | None = None) -> Iterator[tuple[str, str]]:
        """The cursor and the id of each review in a named list."""
        prefix = f"{name}\0"
        return ((row[len(prefix) :], key) for row, key in self._rows.scan(prefix, after and prefix + after))

    def written_by(self, author: str, after: str | None = None) -> Iterator[str]:
        prefix = f"{author}\0".encode()
        rows = self._authors.scan(prefix, prefix + after.encode() if after else None)
        return (row[len(prefix) :].decode() for row, _ in rows)

    def update(self, versions: Iterable[tuple[ReviewDocument, int]]) -> None:
        """Add the reviews with the sign 1 and remove those with -1. An old version must come before its new one."""
        growth = Counter[str]()
        for review, sign in versions:
            if author := review.author_key:
                self._authors.writes[f"{author}\0{review.id}".encode()] = b"" if sign > 0 else None
            for name in _lists_of(review):
                self._rows.put(f"{name}\0{review.published_at or '~'} {review.id}", review.id if sign > 0 else None)
                growth[name] += sign
        for name, more in growth.items():
            if more:
                self._sizes.put(name, self.size(name) + more or None)


def _lists_of(review: ReviewDocument) -> Iterator[str]:
    if review.duplicate_of:
        yield f"copies/{review.duplicate_of}"
    if review.status == "published":
        if review.flags and not review.moderation:
            yield "queue/flagged"
    elif review.reasons != [PROCESSING]:  # such a review waits for the stages, not for a moderator
        yield f"queue/{review.status}"
