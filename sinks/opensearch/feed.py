"""What a sink is in OpenSearch: indexes whose documents follow compacted topics, with no state in the worker."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from sinks.opensearch.bulk import BulkWriter, document_id, item
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.indexes import Indexes, data_of, unchanged
from topics.errors import Unavailable
from topics.topic import Message, Topic

_OFFSET_BITS = 40
_ATTEMPTS = 10


class Update(NamedTuple):
    """A key's new value, which is None once it is deleted, and the message that brought it."""

    key: str
    value: Any
    message: Message

    @property
    def version(self) -> int:
        """It rises along a partition. A log that lost its end uses its offsets again, but under a later leader."""
        return max(self.message.epoch, 0) << _OFFSET_BITS | self.message.offset


Stored = Sequence[tuple[Update, str | None]]
"""Updates, each with the `data` that its document holds now, or None if there is no document yet."""


class Feed(ABC):
    """Updates may come again, late or from two workers at once, so each write must compare versions.

    OpenSearch forgets a deleted document's version after a minute. So a delete writes a tombstone in its place.
    """

    layout: ClassVar[int] = 1
    """Raise it with any change to the mappings or documents. Indexes with another layout are built again from Kafka."""

    def __init__(self, connection: Connection, indexes: Indexes, writer: BulkWriter) -> None:
        self.connection, self.indexes, self.writer = connection, indexes, writer

    @staticmethod
    @abstractmethod
    def index_bodies(definition: str) -> dict[str, Json]:
        """The settings and mappings of each index, by its short name."""

    @staticmethod
    def understands(definition: str) -> bool:
        """False if only a later release can fill indexes with this definition."""
        return True

    @abstractmethod
    def apply(self, topic: Topic[Any], updates: Sequence[Update]) -> None:
        """Send or submit the writes of some updates, each of another key."""

    def forget_unused(self, seconds: float) -> None:  # noqa: B027
        """Before a purge, delete what no document has needed for so long, and what a delete could not take along."""

    def read_modify_write(self, short: str, updates: Sequence[Update], merge: Callable[[Stored], list[Json]]) -> None:
        """Update documents that several topics write. `merge` returns the whole new document for each update.

        A write applies only if nobody has changed the document since it was read. Otherwise it is read again.

        The document is written even if it already holds the update. A read may show a write that has not reached
        every copy of the shard, and a failover would lose that write after its offset was committed.
        """
        index = self.indexes.writing(short)
        for _ in range(_ATTEMPTS):
            found = self.connection.get_many(index, [document_id(update.key) for update in updates])
            documents = merge([(u, data_of(old) if old else None) for u, old in zip(updates, found, strict=True)])
            items = [
                item("index", index, u.key, new, **unchanged(old)) if old else item("create", index, u.key, new)
                for u, old, new in zip(updates, found, documents, strict=True)
            ]
            applied = self.writer.send(items)
            if not (updates := [update for update, done in zip(updates, applied, strict=True) if not done]):
                return
        raise Unavailable(f"Another worker keeps changing the same {short} in OpenSearch.")
