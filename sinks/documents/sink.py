"""Reviews, pages and clusters by id."""

import time
from collections.abc import Sequence
from typing import Any

from processors.table import Tables
from sinks.documents.changes import Changes
from sinks.documents.ratings import Ratings
from sinks.sink import Sink
from topics.catalogue import CLUSTERS
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument
from topics.topic import Topic


class Documents:
    """The tables, for the writer or for a reader."""

    def __init__(self, tables: Tables) -> None:
        self.reviews = tables.records("reviews", ReviewDocument)
        self.pages = tables.records("pages", PageDocument)
        self.clusters = tables.records("clusters", Cluster)
        # A set, since the news of a member's old and new cluster may come in either order.
        self.heads = tables.sets("heads")
        self.ratings = Ratings(tables)
        self.changes = Changes(tables)

    def cluster_of(self, member: str) -> Cluster | None:
        head = next(self.heads.members(member), None)
        return self.clusters.get(head) if head else None

    def put_review(self, key: str, review: ReviewDocument | None) -> None:
        for version, sign in ((self.reviews.get(key), -1), (review, 1)):
            if version:
                self.ratings.count(version, sign)
        self.reviews.put(key, review)

    def put_cluster(self, head: str, cluster: Cluster | None) -> None:
        for version, edit in ((self.clusters.get(head), self.heads.remove), (cluster, self.heads.add)):
            for member in version.members if version else ():
                edit(member, head)
        self.clusters.put(head, cluster)


class DocumentSink(Sink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        documents, now = Documents(self.tables), time.time_ns() // 1000
        put = {"review": documents.put_review, "page": documents.pages.put, "object": documents.put_cluster}
        for key, document in dict(records).items():
            kind, record_id = ("object", key) if topic is CLUSTERS else key.split(":", 1)
            put[kind](record_id, document)  # type: ignore[operator]
            documents.changes.note(kind, record_id, document is None, now)

    def read(self) -> Documents:
        return Documents(self.store.view())


SINK = DocumentSink
