"""Seeds, rank rules and the chunks of a rank generation in OpenSearch. A replica reads only the chunks it needs."""

import struct
from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count, groupby, takewhile
from typing import Any

import msgspec

from sinks.links.compression import zstd
from sinks.opensearch.bulk import document_id, versioned
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.feed import Feed, Update
from sinks.opensearch.indexes import SORTED_KEYWORD, Indexes, data_of, index_body, pages
from sinks.ranks import generations
from sinks.ranks.generation import SUMMARY, Generation, Record
from sinks.ranks.metrics import report
from sinks.ranks.tables import RankInputs, RankReader
from topics.catalogue import RANKS
from topics.errors import Unavailable
from topics.internal.links import GenerationPointer
from topics.topic import Topic

_RANKS = "ranks"
_KEPT_CHUNKS = 64


class RankFeed(Feed):
    @staticmethod
    def index_bodies(definition: str) -> dict[str, Json]:
        return {_RANKS: index_body({"input": SORTED_KEYWORD})}

    def apply(self, topic: Topic[Any], updates: Sequence[Update]) -> None:
        """A pointer is written after its generation's chunks, and before the last one's are deleted."""
        index = self.indexes.writing(_RANKS)
        for _, run in groupby(updates, lambda update: update.key == generations.POINTER):
            self.writer.send([versioned(index, f"{topic.name}/{u.key}", _document(topic, u), u.version) for u in run])


def _document(topic: Topic[Any], update: Update) -> Json:
    if (value := update.value) is None:
        return {}
    data = b64encode(value) if isinstance(value, bytes) else msgspec.json.encode(value)
    return {"data": data.decode()} | ({} if topic is RANKS else {"input": update.key})


class OpenSearchRanks(RankReader):
    def __init__(self, connection: Connection, indexes: Indexes) -> None:
        self._connection, self._index = connection, indexes.name(_RANKS)

    def inputs(self) -> RankInputs:
        hits = chain.from_iterable(pages(self._connection, self._index, {"exists": {"field": "input"}}, "input"))
        return RankInputs({hit["sort"][0]: msgspec.json.decode(data_of(hit) or "") for hit in hits})

    def generation(self) -> Generation | None:
        if not (pointer := _stored(self._connection, self._index, generations.POINTER)):
            return None
        return _generation(self._connection, self._index, msgspec.json.decode(pointer, type=GenerationPointer).id)


def _stored(connection: Connection, index: str, key: str) -> str | None:
    (found,) = connection.get_many(index, [document_id(f"{RANKS.name}/{key}")])
    return data_of(found) if found else None


@lru_cache(1)
def _generation(connection: Connection, index: str, generation_id: str) -> Generation:
    report((generation := _ChunkedGeneration(connection, index, generation_id)).summary)
    return generation


class _ChunkedGeneration(Generation):
    """It reads single values of the Arrow files, at the places that the generation's record gives."""

    def __init__(self, connection: Connection, index: str, generation_id: str) -> None:
        self._connection, self._index, self._id = connection, index, generation_id
        self._chunk = lru_cache(_KEPT_CHUNKS)(self._fetch)
        starts = count(0, generations.CHUNK_BYTES)
        later = takewhile(bool, (self._stored(SUMMARY, start) for start in starts if start))
        super().__init__(msgspec.json.decode(self._fetch(SUMMARY, 0) + b"".join(later), type=Record))

    def value(self, table: str, column: str, row: int) -> Any:
        form, start, texts = self.layouts[table].columns[column]
        if texts is None:
            size = struct.calcsize(form)
            return struct.unpack(form, self._read(table, start + row * size, size))[0]
        begin, end = struct.unpack("<2q", self._read(table, start + 8 * row, 16))
        return self._read(table, texts + begin, end - begin)

    def _read(self, table: str, start: int, size: int) -> bytes:
        starts = range(start - start % generations.CHUNK_BYTES, start + size, generations.CHUNK_BYTES)
        return b"".join(self._chunk(table, at)[max(start - at, 0) : start + size - at] for at in starts)

    def _fetch(self, table: str, start: int) -> bytes:
        if not (chunk := self._stored(table, start)):
            raise Unavailable("The rank generation is being replaced.")
        return chunk

    def _stored(self, table: str, start: int) -> bytes:
        data = _stored(self._connection, self._index, generations.chunk_key(self._id, table, start))
        return zstd.decompress(b64decode(data)) if data else b""
