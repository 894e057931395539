"""Taking batches from a Kafka consumer."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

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
    full: bool = False  # it reached a limit, so more is likely waiting


class BatchConsumer:
    def __init__(self, consumer: Consumer, kafka: KafkaSettings, max_messages: int, max_bytes: int) -> None:
        self.consumer, self._kafka = consumer, kafka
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

    def poll(self, timeout: float, linger: Callable[[], float] = lambda: 0) -> Batch:
        """Once a message has come, wait for more until `linger()` seconds have passed."""
        # consume() waits out its time-out even with messages in hand, so block in poll() and then drain.
        first = self.consumer.poll(timeout)
        taken, size, largest = [] if first is None else [first], 0, 1
        began = time.monotonic()
        while taken:
            for message in taken:
                name, partition, offset = (message.topic() or "")[self._cut :], message.partition(), message.offset()
                if error := message.error():
                    self._handle(error, name, partition or 0, offset or 0)
                elif self._tps and partition is not None and offset is not None:
                    value, epoch = message.value(), message.leader_epoch()
                    if (epoch := -1 if epoch is None else epoch) > self._epochs.get((name, partition), epoch):
                        raise PositionInDoubt(f"Partition {partition} of {self._kafka.name(name)} has a new leader.")
                    self._batch.messages.append(
                        Message(name, partition, message.key(), value, offset, message.timestamp()[1], epoch)
                    )
                    self._batch.ends[name, partition] = offset + 1
                    length = len(value or b"")
                    size, largest = size + length, max(largest, length)
            fitting = math.ceil((self._max_bytes - size) / max(largest, self._largest))
            room = min(self._max_messages - len(self._batch.messages), fitting, 500)
            self._batch.full = room <= 0
            taken = self.consumer.consume(room, 0) if room > 0 else []
            while room > 0 and not taken and self._batch.messages and (left := began + linger() - time.monotonic()) > 0:
                taken = self.consumer.consume(room, min(left, 0.1))
        if size:
            self._largest = max(largest, self._largest * 3 // 4)
        batch, self._batch = self._batch, Batch()
        for tp in self.consumer.position(self._tps) if self._tps else ():
            key = (tp.topic[self._cut :], tp.partition)
            if tp.offset > batch.ends.get(key, -1):
                batch.ends[key] = tp.offset
        return batch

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
