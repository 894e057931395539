"""The sink's peer: opensearch-py's bulk helper, loading finished documents from a file."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import orjson
from opensearchpy import OpenSearch, helpers

from ops.bench.harness.measure import Cost, measure
from sinks.opensearch.bulk import IN_FLIGHT, BulkWriter
from sinks.opensearch.client import Connection
from sinks.opensearch.documents.feed import DocumentFeed
from sinks.opensearch.feed import Update
from sinks.opensearch.indexes import Indexes
from topics.catalogue import DOCUMENTS
from topics.topic import Message

_CHUNK = 1000


class _Recorder(BulkWriter):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.items: list[bytes] = []

    def submit(self, items: Sequence[bytes]) -> None:
        self.items += items


class Preparer:
    """It makes the documents that a sink would write, so the loader has no text to analyse and no JSON to encode."""

    def __init__(self, connection: Connection, indexes: Indexes) -> None:
        self._recorder = _Recorder(connection)
        self._feed = DocumentFeed(connection, indexes, self._recorder)

    def write(self, path: Path, messages: Sequence[Message]) -> int:
        """A line holds a document's index, its id and its JSON, with tabs between them. Returns their number."""
        self._recorder.items = []
        self._feed.apply(DOCUMENTS, [Update(key, value, m) for m in messages for key, value in DOCUMENTS.decode(m)])
        with path.open("wb") as file:
            for item in self._recorder.items:
                action, _, document = item.partition(b"\n")
                target = orjson.loads(action)["index"]
                file.write(f"{target['_index']}\t{target['_id']}\t".encode() + document)
        return len(self._recorder.items)


def load(url: str, path: Path) -> Cost:
    """It has as many requests under way as a sink has, and compares no versions."""

    def expand(line: str) -> tuple[str, str]:
        index, document_id, document = line.rstrip("\n").split("\t")
        return f'{{"index":{{"_index":"{index}","_id":"{document_id}"}}}}', document

    with closing(OpenSearch(url, timeout=120)) as client, path.open(encoding="utf-8") as lines, measure() as cost:
        results: Iterator[object] = helpers.parallel_bulk(
            client, lines, thread_count=IN_FLIGHT, chunk_size=_CHUNK, expand_action_callback=expand
        )
        for _ in results:  # it raises if an item fails
            pass
    return cost
