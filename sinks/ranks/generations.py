"""How a generation travels on the topic `ranks`, and how a reader switches to it.

Its files are cut into compressed chunks, under keys that no other generation uses. The key `current` follows them and
names the generation, so a reader never sees a part of one. Tombstones for all other chunks come last.
"""

import logging
import mmap
import secrets
import tempfile
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa

from processors.state.store import Store
from processors.state.table import Tables
from sinks.links.compression import zstd
from sinks.ranks.generation import WholeGeneration
from topics.catalogue import RANKS
from topics.errors import Unavailable
from topics.internal.links import GenerationPointer
from topics.topic import Message

log = logging.getLogger(__name__)

POINTER = "current"
CHUNK_BYTES = 400_000  # fits the smallest kafka.message_bytes


def chunk_key(generation_id: str, file: str, start: int) -> str:
    return f"{generation_id}/{file}/{start:012}"


def chunk_messages(files: Mapping[str, pa.Buffer]) -> tuple[list[Message], Message]:
    """The chunks of a new generation, and the message that makes it the current one."""
    key = secrets.token_hex(8)
    chunks = [
        _message(chunk_key(key, name, start), zstd.compress(memoryview(data)[start : start + CHUNK_BYTES]))
        for name, data in files.items()
        for start in range(0, len(data), CHUNK_BYTES)
    ]
    return chunks, _message(POINTER, GenerationPointer(key, len(chunks)))


def _message(key: str, value: bytes | GenerationPointer | None) -> Message:
    return Message(RANKS.name, 0, key.encode(), None if value is None else RANKS.encode(value))


class Generations:
    """The topic's rows in a store, and the generation that they last added up to."""

    def __init__(self, store: Store, tables: Tables) -> None:
        self._folder, self._chunks = store.path, tables.table("chunks")
        self._pointers = tables.records("pointer", GenerationPointer)
        self._loaded: GenerationPointer | None = None
        self.current: WholeGeneration | None = None  # any thread may read it

    def apply(self, records: Sequence[tuple[str, Any]]) -> None:
        for key, value in records:
            if key == POINTER:
                self._pointers.put(key, value)
            else:
                self._chunks.writes[key.encode()] = value

    def load(self) -> bool:
        """Switch to the generation that the stored pointer names, and say whether that is a new one."""
        if (pointer := self._pointers.get(POINTER)) is None or pointer == self._loaded:
            return False
        files, count = {}, 0
        try:
            for name, chunks in groupby(self._chunks.scan(pointer.id.encode()), lambda row: row[0].split(b"/")[1]):
                with tempfile.TemporaryFile(dir=self._folder) as file:  # it has no name, and ends with its memory map
                    count += len([file.write(zstd.decompress(chunk)) for _, chunk in chunks])
                    file.flush()
                    files[name.decode()] = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except OSError as error:
            raise Unavailable(f"A rank generation cannot be written to {self._folder}: {error}") from error
        self._loaded = pointer
        if count != pointer.chunks:  # compaction removed them during the read, and a newer generation follows
            log.info("Skipping a rank generation that has only %d of its %d chunks", count, pointer.chunks)
            return False
        self.current = WholeGeneration(files)
        return True

    def tombstones(self) -> list[Message]:
        """A tombstone for each stored chunk."""
        return [_message(key.decode(), None) for key, _ in self._chunks.scan()]

    def has_leftovers(self) -> bool:
        """Whether a job ended halfway through publishing."""
        return sum(1 for _ in self._chunks.scan()) != (self._loaded.chunks if self._loaded else 0)
