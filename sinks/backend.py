"""What the routes read from: a replica's own RocksDB tables, or OpenSearch."""

from typing import Protocol

from sinks.documents.reader import DocumentReader
from sinks.identity.reader import Identity
from sinks.links.backlinks import LinkReader
from sinks.ranks.tables import RankReader
from sinks.search.errors import Deadline
from sinks.search.searcher import IndexState, Searcher


class Backend(Protocol):
    """Its methods return at once. Those of the readers that they give may block."""

    def documents(self, *, scans: bool = True) -> DocumentReader:
        """Without `scans`, the reader is only for records by id, and may be cheaper."""

    def identity(self) -> Identity: ...
    def links(self) -> LinkReader: ...
    def ranks(self) -> RankReader: ...
    def searcher(self, deadline: Deadline) -> Searcher: ...

    def index_state(self) -> IndexState:
        """It may block."""
