"""Taking batches from a Kafka consumer."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import Consumer, KafkaError, TopicPartition

from topics.errors import MolvaError, Unavailable
from topics.kafka.publisher import Offsets
from topics.settings import KafkaSettings
from topics.topic import BUNDLE_BYTES, Message

log = logging.getLogger(__name__)

IDLE_SECONDS = 1.0
"""How long a poll loop waits for a message before it looks for other work, or notices that it is to stop."""


class PositionInDoubt(MolvaError):
    """The log may no longer be the one that a consumer's position was checked against. Check it, and seek again."""


@dataclass
class Batch:
    messages: list[Message] = field(default_factory=list)
    ends: Offsets = field(default_factory=dict)  # the positions after it, transaction markers included


class BatchConsumer:
    def __init__(
        self, consumer: Consumer, kafka: KafkaSettings, max_messages: int, max_bytes: int, shares: int = 1
    ) -> None:
        """The partitions are dealt into `shares`, and the limits hold for each share."""
        self.consumer, self._kafka, self._shares = consumer, kafka, shares
        self._max_messages, self._max_bytes = max_messages, max_bytes
        self._cut = len(kafka.name(""))
        self._tps: list[TopicPartition] = []
        self._epochs: Mapping[tuple[str, int], int] = {}
        self._batch = Batch()
        self._largest = BUNDLE_BYTES  # of recent messages, since a consumer can be asked for a count but not a size

    def seek(
        self, positions: Iterable[tuple[tuple[str, int], int]], epochs: Mapping[tuple[str, int], int] | None = None
    ) -> None:
        """Read exactly these partitions from these offsets on, and forget what the poll under way has taken.

        `epochs` are the leader epochs under which the offsets were checked. Only a later leader can have a shorter log,
        so a message from one raises PositionInDoubt.
        """
        self._epochs = epochs or {}
        self._tps = [TopicPartition(self._kafka.name(topic), p, offset) for (topic, p), offset in positions]
        self._batch = Batch()
        self.consumer.assign(self._tps)

    def leave(self) -> None:
        """The one answer to a revocation. After a second one a closing client would wait for ever."""
        self._tps, self._batch = [], Batch()
        self.consumer.unassign()

    def poll(self, timeout: float, linger: Callable[[int], float] = lambda size: 0) -> Batch:
        """Once a message has come, gather more for `linger` seconds, which is given the bytes gathered so far."""
        # consume() waits out its time-out even with messages in hand, so block in poll() and then drain.
        first = self.consumer.poll(timeout)
        taken, began, largest = [] if first is None else [first], time.monotonic(), 1
        counts, sizes = [0] * self._shares, [0] * self._shares
        while taken:
            for message in filter(None, map(self._read, taken)):
                share, length = message.partition % self._shares, len(message.value or b"")
                counts[share] += 1
                sizes[share] += length
                largest = max(largest, length)
            fitting = math.ceil((self._max_bytes - max(sizes)) / max(largest, self._largest))
            if (room := min(self._max_messages - max(counts), fitting, 500)) <= 0:
                break
            taken = self.consumer.consume(room, 0)
            while not taken and any(counts) and (left := began + linger(sum(sizes)) - time.monotonic()) > 0:
                taken = self.consumer.consume(room, min(left, 0.1))
        if any(sizes):
            self._largest = max(largest, self._largest * 3 // 4)
        batch, self._batch = self._batch, Batch()
        for tp in self.consumer.position(self._tps) if self._tps else ():
            key = (tp.topic[self._cut :], tp.partition)
            if tp.offset > batch.ends.get(key, -1):
                batch.ends[key] = tp.offset
        return batch

    def _read(self, raw: Any) -> Message | None:
        """Add a message to the batch, unless it is an event of the client."""
        name, partition, offset = (raw.topic() or "")[self._cut :], raw.partition(), raw.offset()
        if error := raw.error():
            self._handle(error, name, partition or 0, offset or 0)
        elif self._tps and partition is not None and offset is not None:
            epoch = -1 if (epoch := raw.leader_epoch()) is None else epoch
            if epoch > self._epochs.get((name, partition), epoch):
                raise PositionInDoubt(f"Partition {partition} of {self._kafka.name(name)} has a new leader.")
            message = Message(name, partition, raw.key(), raw.value(), offset, raw.timestamp()[1], epoch)
            self._batch.messages.append(message)
            self._batch.ends[name, partition] = offset + 1
            return message
        return None

    def _handle(self, error: KafkaError, topic: str, partition: int, offset: int) -> None:
        if error.code() == KafkaError._PARTITION_EOF:
            if self._tps:
                self._batch.ends[topic, partition] = offset
        elif error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION):
            raise PositionInDoubt(
                f"Partition {partition} of {self._kafka.name(topic)} no longer holds the next offset to read: "
                f"{error.str()}"
            )
        elif error.fatal() or error.code() == KafkaError._FATAL:
            raise Unavailable(f"The consumer failed: {error.str()}")
        else:
            log.warning("Kafka: %s", error.str())
