"""Reviews, pages and clusters by id, with what is counted over them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from processors.state.store import Store
from processors.state.table import Records, Tables
from sinks.documents.changes import Changes
from sinks.documents.leaders import Leaders, Listing
from sinks.documents.names import Names
from sinks.documents.ratings import Ratings
from sinks.sink import Sink
from topics.catalogue import CLUSTERS
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument
from topics.settings import Settings
from topics.topic import Topic

T = TypeVar("T")


class Documents:
    """The tables, for the writer or for a reader."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.clusters = tables.records("clusters", Cluster)
        # A list, since the news of a member's old and new cluster may come in either order.
        self._heads = tables.records("heads", list[str])
        self.ratings = Ratings(tables)

    # Many requests make their own Documents, so the tables that few of them need are opened on demand.

    @property
    def reviews(self) -> Records[ReviewDocument]:
        return self._tables.records("reviews", ReviewDocument)

    @property
    def pages(self) -> Records[PageDocument]:
        return self._tables.records("pages", PageDocument)

    @property
    def changes(self) -> Changes:
        return Changes(self._tables)

    @property
    def leaders(self) -> Leaders:
        return Leaders(self._tables)

    @property
    def names(self) -> Names:
        return Names(self._tables)

    def head_of(self, member: str) -> str | None:
        return heads[0] if (heads := self._heads.get(member)) else None

    def cluster_of(self, member: str) -> Cluster | None:
        head = self.head_of(member)
        return self.clusters.get(head) if head else None

    def totals(self, kind: str) -> dict[str, int]:
        """Reviews and pages by status. For objects, `clusters` and their `records`."""
        return self._tables.records("totals", dict[str, int]).get(kind) or {}

    def put_reviews(self, reviews: Mapping[str, ReviewDocument | None]) -> None:
        changed = _replace(self.reviews, reviews)
        versions = _signed(changed)
        self._count("review", [(review.status, sign) for review, sign in versions])
        self.changes.note("review", [(key, new is None, {}) for key, _, new in changed])
        moved, leaders = self.ratings.count(versions), self.leaders
        listings = self._tables.records("clusters", Listing).get_many(moved)
        for listing, (before, after) in zip(listings, moved.values(), strict=True):
            if listing:
                leaders.move(listing, before, after)

    def put_pages(self, pages: Mapping[str, PageDocument | None]) -> None:
        changed = _replace(self.pages, pages)
        self._count("page", [("duplicate" if p.duplicate_of else "published", sign) for p, sign in _signed(changed)])
        self.changes.note("page", [(key, new is None, {}) for key, _, new in changed])

    def put_clusters(self, clusters: Mapping[str, Cluster | None]) -> None:
        changed, notes = _replace(self.clusters, clusters), []
        for head, old, new in changed:
            before, after = (set(cluster.members if cluster else ()) for cluster in (old, new))
            moved = {member: member in after for member in sorted(before ^ after)}
            for member, joined in moved.items():
                others = [other for other in self._heads.get(member) or () if other != head]
                self._heads.put(member, sorted([*others, head] if joined else others) or None)
            if (score := self.ratings.of(head).score) is not None:
                for cluster, scores in ((old, (score, None)), (new, (None, score))):
                    if cluster:
                        self.leaders.move(cluster, *scores)
            self.names.move(old, new)
            notes.append((head, new is None, moved))
        amounts = [(("clusters", sign), ("records", sign * len(c.members))) for c, sign in _signed(changed)]
        self._count("object", [amount for both in amounts for amount in both])
        self.changes.note("object", notes)

    def _count(self, kind: str, amounts: list[tuple[str, int]]) -> None:
        if amounts:
            totals = Counter(self.totals(kind))
            for name, amount in amounts:
                totals[name] += amount
            self._tables.records("totals", dict[str, int]).put(kind, dict(+totals) or None)


def _replace(table: Records[T], records: Mapping[str, T | None]) -> list[tuple[str, T | None, T | None]]:
    """Store records, and return the old and the new version of those that differ."""
    rows = zip(records.items(), table.get_many(records), strict=True)
    changed = [(key, old, new) for (key, new), old in rows if old != new]
    for key, _, new in changed:
        table.put(key, new)
    return changed


def _signed(changed: list[tuple[str, T | None, T | None]]) -> list[tuple[T, int]]:
    return [(one, sign) for _, old, new in changed for one, sign in ((old, -1), (new, 1)) if one is not None]


def by_type(records: Sequence[tuple[str, Any]]) -> dict[str, dict[str, Any]]:
    """The last version of each record in a batch of the documents topic, by its type and id."""
    documents: dict[str, dict[str, Any]] = {"review": {}, "page": {}}
    for key, document in records:
        kind, _, record_id = key.partition(":")
        documents[kind][record_id] = document
    return documents


class DocumentSink(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self._shared: list[Documents] = []  # replaced by a commit, so that a reader cannot put a stale view in it

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        documents = Documents(self.tables)
        if topic is CLUSTERS:
            documents.put_clusters(dict(records))
        else:
            batch = by_type(records)
            documents.put_reviews(batch["review"])
            documents.put_pages(batch["page"])

    def read(self, *, scans: bool = True) -> Documents:
        """Readers that need no scans share a view until the next commit."""
        if scans:
            return Documents(self.store.view())
        if not (shared := self._shared):
            shared.append(Documents(self.store.view(scans=False)))
        return shared[0]

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        super().commit(checkpoint)
        self._shared = []

    def close(self) -> None:
        self._shared = []  # it would keep the database open
        super().close()


SINK = DocumentSink
