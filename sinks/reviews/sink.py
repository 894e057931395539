"""Lists of reviews. It holds ids, which the documents sink resolves, and the reviews that authors have just written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from processors.state.table import Tables
from sinks.sink import Sink
from topics.catalogue import POSTS
from topics.reviews import Review, ReviewDocument
from topics.topic import Topic


class Lists:
    """The tables, for the writer or for a reader. A list is `queue/STATUS` or `copies/ID`, oldest review first."""

    def __init__(self, tables: Tables) -> None:
        self._rows = tables.records("lists", str)  # by list, date and id
        self._sizes = tables.records("sizes", int)
        self._filed = tables.records("filed", list[str])  # a review's rows
        self._own = tables.records("own", Review)  # by author and id
        self._authors = tables.records("authors", str)

    def size(self, name: str) -> int:
        return self._sizes.get(name) or 0

    def members(self, name: str, after: str | None = None) -> Iterator[tuple[str, str]]:
        """A cursor and an id for each."""
        prefix = f"{name}\0"
        return ((row[len(prefix) :], key) for row, key in self._rows.scan(prefix, after and prefix + after))

    def written_by(self, author: str, after: str | None = None) -> Iterator[Review]:
        return (review for _, review in self._own.scan(f"{author}\0", after and f"{author}\0{after}"))

    def written(self, key: str) -> Review | None:
        author = self._authors.get(key)
        return self._own.get(f"{author}\0{key}") if author else None

    def file(self, documents: dict[str, ReviewDocument | None]) -> None:
        growth = Counter[str]()
        for (key, review), old in zip(documents.items(), self._filed.get_many(documents), strict=True):
            new = [f"{name}\0{review.published_at or '~'} {key}" for name in _lists(review)] if review else []
            if new != (old or []):
                for rows, value in ((old or [], None), (new, key)):
                    for row in rows:
                        self._rows.put(row, value)
                        growth[row.partition("\0")[0]] += 1 if value else -1
                self._filed.put(key, new or None)
        for name, more in growth.items():
            self._sizes.put(name, self.size(name) + more or None)

    def post(self, reviews: dict[str, Review | None]) -> None:
        for (key, review), old in zip(reviews.items(), self._authors.get_many(reviews), strict=True):
            author = review.author_key if review else None
            if author != old:
                self._authors.put(key, author)
                if old:
                    self._own.put(f"{old}\0{key}", None)
            if author:
                self._own.put(f"{author}\0{key}", review)


def _lists(review: ReviewDocument) -> Iterator[str]:
    if review.duplicate_of:
        yield f"copies/{review.duplicate_of}"
    if review.status != "published":
        yield f"queue/{review.status}"
    elif review.flags and not review.moderation:
        yield "queue/flagged"


class ReviewSink(Sink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is POSTS:
            Lists(self.tables).post(dict(records))
        else:
            Lists(self.tables).file({key[7:]: document for key, document in records if key.startswith("review:")})

    def read(self) -> Lists:
        return Lists(self.store.view())


SINK = ReviewSink
