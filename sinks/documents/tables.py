"""The tables of the document store: reviews, pages, clusters and ratings by id, and the lists and totals over them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from processors.state.table import Records, Tables
from sinks.documents.changes import ChangeFeed, moved_members
from sinks.documents.lists import ReviewLists
from sinks.documents.ratings import RatingTable
from sinks.documents.reader import DocumentReader
from sinks.documents.review_rows import ReviewRows
from sinks.documents.unlinked import UnlinkedReviews
from topics.internal.links import PageSignals
from topics.internal.votes import Incident
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.ratings import ClusterRating
from topics.reviews import ReviewDocument

T = TypeVar("T")
U = TypeVar("U")


class Documents(DocumentReader):
    """For the writer or for a reader.

    Each `put_` method takes new versions by id, with None for a delete, and returns what the index must take in.
    """

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        # By member or former id. One that moves has two heads for a while if its new cluster arrives first.
        self._heads = tables.records("heads", list[str])

    # Many requests make their own Documents, so the tables are opened on demand.

    @cached_property
    def clusters(self) -> Records[Cluster]:
        return self._tables.records("clusters", Cluster)

    @cached_property
    def ratings(self) -> RatingTable:
        return RatingTable(self._tables)

    @property
    def reviews(self) -> Records[ReviewDocument]:
        return ReviewRows(self._tables.table("reviews"))

    @property
    def pages(self) -> Records[PageDocument]:
        return self._tables.records("pages", PageDocument)

    @property
    def signals(self) -> Records[PageSignals]:
        return self._tables.records("signals", PageSignals)

    @property
    def incidents(self) -> Records[Incident]:
        return self._tables.records("incidents", Incident)

    @property
    def lists(self) -> ReviewLists:
        return ReviewLists(self._tables)

    @property
    def unlinked(self) -> UnlinkedReviews:
        return UnlinkedReviews(self._tables)

    @property
    def changes(self) -> ChangeFeed:
        return ChangeFeed(self._tables)

    def heads_of(self, members: Sequence[str]) -> list[str | None]:
        return [heads[0] if (heads := self._heads.get(member)) else None for member in members]

    def totals(self, kind: str) -> dict[str, int]:
        return self._tables.records("totals", dict[str, int]).get(kind) or {}

    def put_reviews(self, reviews: Mapping[str, ReviewDocument | None]) -> dict[str, ReviewDocument | None]:
        changed = _replace(self.reviews, reviews)
        versions = _signed(changed)
        self._count("review", [(review.status, sign) for review, sign in versions])
        self.changes.note("review", [(key, new is None, {}) for key, _, new in changed])
        self.lists.update(versions)
        self.unlinked.update(versions)
        return {key: new for key, _, new in changed}

    def put_pages(self, pages: Mapping[str, PageDocument | None]) -> dict[str, PageDocument | None]:
        changed = _replace(self.pages, pages)
        self._count("page", [("duplicate" if p.duplicate_of else "published", sign) for p, sign in _signed(changed)])
        self.changes.note("page", [(key, new is None, {}) for key, _, new in changed])
        return {key: new for key, _, new in changed}

    def put_signals(self, signals: Mapping[str, PageSignals | None]) -> dict[str, PageDocument]:
        """A page's signals may come before the page, so they are kept whether or not it has come."""
        pages = self.pages.get_many(url for url, _, _ in _replace(self.signals, signals))
        return {page.id: page for page in pages if page}

    def put_clusters(self, clusters: Mapping[str, Cluster | None]) -> dict[str, Cluster | None]:
        changed, notes = _replace(self.clusters, clusters), []
        for head, old, new in changed:
            before, after = ({*one.members, *one.former_ids} if one else set() for one in (old, new))
            for key in before ^ after:
                others = [other for other in self._heads.get(key) or () if other != head]
                self._heads.put(key, sorted([*others, head] if key in after else others) or None)
            notes.append((head, new is None, moved_members(old, new)))
        amounts = [(("clusters", sign), ("records", sign * len(c.members))) for c, sign in _signed(changed)]
        self._count("object", [amount for both in amounts for amount in both])
        self.changes.note("object", notes)
        return {key: new for key, _, new in changed}

    def put_ratings(self, ratings: Mapping[str, ClusterRating | None]) -> dict[str, ClusterRating | None]:
        changed = _replace(self.ratings.summaries, ratings)
        self.changes.note("rating", [(key, new is None, {}) for key, _, new in changed])
        return {key: new for key, _, new in changed}

    def put_incidents(self, incidents: Mapping[str, Incident | None]) -> None:
        self.lists.update_incidents(_signed(_replace(self.incidents, incidents)))

    def _count(self, kind: str, amounts: list[tuple[str, int]]) -> None:
        if amounts:
            totals = Counter(self.totals(kind))
            for name, amount in amounts:
                totals[name] += amount
            self._tables.records("totals", dict[str, int]).put(kind, dict(+totals) or None)


def _replace(table: Records[T], records: Mapping[str, U | None]) -> list[tuple[str, T | None, U | None]]:
    """Store records, and return the old and the new version of those that differ."""
    changed, rows = [], [key.encode() for key in records]
    for (key, new), row, old in zip(records.items(), rows, table.table.get_many(rows), strict=True):
        if (packed := None if new is None else table.encode(new)) != old:
            table.table.writes[row] = packed
            changed.append((key, None if old is None else table.decode(old), new))
    return changed


def _signed(changed: list[tuple[str, T | None, T | None]]) -> list[tuple[T, int]]:
    """Each old version with -1, then its new version with 1."""
    return [(one, sign) for _, old, new in changed for one, sign in ((old, -1), (new, 1)) if one is not None]
