"""The routes' backend on OpenSearch."""

from collections.abc import Mapping
from typing import Protocol

from sinks.documents.reader import DocumentReader
from sinks.identity.reader import Identity
from sinks.links.backlinks import LinkReader
from sinks.opensearch.client import Connection
from sinks.opensearch.documents.layout import INDEX_OF, rules_of
from sinks.opensearch.documents.reader import OpenSearchDocuments
from sinks.opensearch.identity import OpenSearchIdentity
from sinks.opensearch.indexes import Indexes, count
from sinks.opensearch.links import OpenSearchLinks
from sinks.opensearch.ranks import OpenSearchRanks
from sinks.opensearch.search.dictionary import LargeCounts, Session, at_least
from sinks.opensearch.search.searcher import OpenSearchSearcher
from sinks.ranks.tables import RankReader
from sinks.search.errors import Deadline
from sinks.search.records import UNLISTED
from sinks.search.rules_file import RulesFile
from sinks.search.searcher import IndexedType, IndexState, Searcher, indexed_fields
from topics.kafka.publisher import Offsets


class Served(Protocol):
    """How a sink stands, as one replica sees it."""

    @property
    def positions(self) -> Offsets:
        """All below these offsets is searchable."""

    @property
    def indexes(self) -> Indexes:
        """Those that serve. Raises Unavailable while there are none."""

    @property
    def building(self) -> Indexes | None: ...


class OpenSearchBackend:
    def __init__(self, connection: Connection, sinks: Mapping[str, Served], rules_file: RulesFile) -> None:
        self._connection, self._sinks, self._rules_file = connection, sinks, rules_file
        self._large = LargeCounts()

    def documents(self, *, scans: bool = True) -> DocumentReader:
        return self._documents()[0]

    def identity(self) -> Identity:
        return OpenSearchIdentity(self._connection, self._sinks["identity"].indexes)

    def links(self) -> LinkReader:
        return OpenSearchLinks(self._connection, self._sinks["links"].indexes)

    def ranks(self) -> RankReader:
        return OpenSearchRanks(self._connection, self._sinks["ranks"].indexes)

    def searcher(self, deadline: Deadline) -> Searcher:
        if self._large.expired:
            self._large = LargeCounts()
        documents, indexes = self._documents()
        session = Session(self._connection, indexes, deadline, self._large)
        return OpenSearchSearcher(session, documents, self._rules_file.synonyms)

    def index_state(self) -> IndexState:
        indexes, building, types = (sink := self._sinks["documents"]).indexes, sink.building, {}
        for kind, schema in (rules := rules_of(indexes.definition)).schemas.items():
            index = indexes.name(INDEX_OF[kind])
            with self._connection.client() as client:
                own = client.indices.stats(index=index, metric="docs,segments,store")["_all"]["primaries"]
            sizes = own["docs"]["deleted"], own["segments"]["count"], own["store"]["size_in_bytes"]
            documents = count(self._connection, index, at_least(UNLISTED))
            types[str(kind)] = IndexedType(documents, *sizes, indexed_fields(schema))
        next_name = rules_of(building.definition).name if building else None
        return IndexState(rules.name, next_name, self._rules_file.error, types)

    def _documents(self) -> tuple[OpenSearchDocuments, Indexes]:
        sink = self._sinks["documents"]
        positions = sink.positions  # first, since the indexes that replace these are at least as far
        return OpenSearchDocuments(self._connection, indexes := sink.indexes, positions), indexes
