"""What a sink is in OpenSearch: indexes whose documents follow compacted topics, with no state in the worker."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from sinks.opensearch.bulk import BulkWriter
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.indexes import Indexes
from topics.topic import Message, Topic

_OFFSET_BITS = 40


class Update(NamedTuple):
    """A key's new value, which is None once it is deleted, and the message that brought it."""

    key: str
    value: Any
    message: Message

    @property
    def version(self) -> int:
        """It rises along a partition. A log that lost its end uses its offsets again, but under a later leader."""
        return max(self.message.epoch, 0) << _OFFSET_BITS | self.message.offset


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
