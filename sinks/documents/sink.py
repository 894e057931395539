"""The replica's document store. It holds each review, page, cluster and rating once, with the search index."""

from collections.abc import Sequence
from typing import Any

from processors.state.settings import StorageSettings
from processors.state.store import Store
from sinks.documents.compaction import CompactionPolicy
from sinks.documents.tables import Documents
from sinks.search.sink import SearchSink
from sinks.sink import Sink
from topics.catalogue import CLUSTERS, INCIDENTS, PAGE_SIGNALS, RATINGS
from topics.settings import Settings
from topics.topic import Topic


class DocumentSink(Sink):
    """Documents and postings go into RocksDB in one write, so no reader and no crash finds them a batch apart."""

    layout = 4

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self._compaction = CompactionPolicy(store, settings.get(StorageSettings).tables_mb)
        self.search = SearchSink(store, self.tables, settings)
        self.parts = (self.search,)

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        self._compaction.note_batch(len(records))
        documents = Documents(self.tables)
        if topic is CLUSTERS:
            self.search.update("object", documents.put_clusters(dict(records)))
        elif topic is RATINGS:
            self.search.rate(documents.put_ratings(dict(records)))
        elif topic is INCIDENTS:
            documents.put_incidents(dict(records))
        elif topic is PAGE_SIGNALS:
            self.search.update("page", documents.put_signals(dict(records)))
        else:
            batch = by_type(records)
            self.search.update("review", documents.put_reviews(batch["review"]))
            self.search.update("page", documents.put_pages(batch["page"]))

    def read(self, *, scans: bool = True) -> Documents:
        """Readers that need no scans share the search's view, which lasts until the next commit."""
        return Documents(self.store.view()) if scans else self.search.read().stored.documents

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        self.search.commit(checkpoint)

    def discard(self) -> None:
        self.search.discard()

    def maintain(self) -> bool:
        if not (worked := self.search.maintain()):
            self._compaction.note_idle()
        return worked

    def close(self) -> None:
        self.search.close()
        super().close()


def by_type(records: Sequence[tuple[str, Any]]) -> dict[str, dict[str, Any]]:
    """The last version of each record in a batch of the documents topic, by its type and id."""
    documents: dict[str, dict[str, Any]] = {"review": {}, "page": {}}
    for key, document in records:
        kind, _, record_id = key.partition(":")
        documents[kind][record_id] = document
    return documents


SINK = DocumentSink
