"""The default backend: the RocksDB tables of this replica's own sinks."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from sinks.documents.reader import DocumentReader
from sinks.documents.sink import DocumentSink
from sinks.identity.reader import Identity
from sinks.identity.sink import IdentitySink
from sinks.links.backlinks import LinkReader
from sinks.links.sink import LinkSink
from sinks.ranks.sink import ServedRanks
from sinks.ranks.tables import RankReader
from sinks.search.errors import Deadline
from sinks.search.index.index import Index
from sinks.search.query import finder
from sinks.search.query.search import search
from sinks.search.results import Found, Request
from sinks.search.rules import IndexRules
from sinks.search.searcher import IndexedType, IndexState, Searcher, indexed_fields
from sinks.search.snapshot import Snapshot
from sinks.sink import Sink


class EmbeddedBackend:
    def __init__(self, sinks: Mapping[str, Sink]) -> None:
        self._sinks = sinks

    @property
    def _documents(self) -> DocumentSink:
        return cast(DocumentSink, self._sinks["documents"])

    def documents(self, *, scans: bool = True) -> DocumentReader:
        return self._documents.read(scans=scans)

    def identity(self) -> Identity:
        return cast(IdentitySink, self._sinks["identity"]).read()

    def links(self) -> LinkReader:
        return cast(LinkSink, self._sinks["links"]).shared_view()

    def ranks(self) -> RankReader:
        return cast(ServedRanks, self._sinks["ranks"]).ranks

    def searcher(self, deadline: Deadline) -> Searcher:
        return _SnapshotSearcher(self._documents.search.read(), deadline)

    def index_state(self) -> IndexState:
        snapshot = (sink := self._documents.search).read()
        types = {str(kind): _describe(index) for kind, index in snapshot.indexes.items()}
        return IndexState(snapshot.rules.name, snapshot.building, sink.rules_file.error, types)


class _SnapshotSearcher(NamedTuple):
    snapshot: Snapshot
    deadline: Deadline

    @property
    def rules(self) -> IndexRules:
        return self.snapshot.rules

    @property
    def documents(self) -> DocumentReader:
        return self.snapshot.stored.documents

    def search(self, request: Request) -> Found:
        return search(self.snapshot, request, self.deadline, lambda member: self.documents.head_of(member) or member)

    def complete(self, request: Request) -> Found:
        return finder.complete(self.snapshot, request, self.deadline)

    def top_list(self, request: Request) -> Found:
        return finder.top_list(self.snapshot, request)


def _describe(index: Index) -> IndexedType:
    deleted = sum(placed.deleted for placed in index.segments)
    return IndexedType(
        sum(placed.segment.documents for placed in index.segments) - deleted,
        deleted,
        len(index.segments),
        sum(placed.segment.size for placed in index.segments),
        indexed_fields(index.schema),
    )
