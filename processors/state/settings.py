"""Where tables are kept, and how much memory they may use."""

from typing import Annotated

import msgspec

from topics.settings import Section

_BASE_MB = 512  # Python, the libraries, the kernels and Kafka's client queues


class StorageSettings(Section, frozen=True):
    section = "storage"

    data: str = "molva-data"
    memory_mb: Annotated[int, msgspec.Meta(ge=640)] = 1536  # for one whole process

    @property
    def tables_mb(self) -> int:
        """RocksDB's share. Batches and caches live in as much again, and are sized from it."""
        return (self.memory_mb - _BASE_MB) // 2

    @property
    def batch_bytes(self) -> int:
        """The most input in one batch, which takes many times its size while it is worked on."""
        return self.tables_mb * 2**20 // 128
