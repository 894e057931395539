"""Reading stretches of topics from outside the flow, for the tools that inspect and repair it."""

import time
from collections.abc import Iterable, Iterator

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import ListOffsetsResultInfo, OffsetSpec

from streams.runtime.consumer import BatchConsumer
from topics.errors import Unavailable
from topics.kafka import clients
from topics.kafka.progress import answered
from topics.settings import KafkaSettings
from topics.topic import Message

TopicPartitionId = tuple[str, int]

_FIRST_WINDOW, _WINDOW = 4, 200


class Reader:
    """For one thread, which finishes or drops one read before it begins the next."""

    def __init__(self, kafka: KafkaSettings, timeout: float = 90) -> None:
        self.kafka, self._timeout = kafka, timeout
        self._admin = clients.admin(kafka)
        # A fetch that waits at the end of one partition would hold up the next read.
        self._batches = BatchConsumer(
            clients.consumer(kafka, "restore", {"fetch.wait.max.ms": 20}), kafka, 5000, 8 * 2**20
        )

    def spans(self, topics: Iterable[str], *, committed: bool = False) -> dict[TopicPartitionId, range]:
        """The offsets that each partition holds; with `committed`, only up to its first open transaction."""
        names = list(topics)
        starts, ends = self._list(names, OffsetSpec.earliest()), self._list(names, OffsetSpec.latest(), committed)
        return {tp: range(start.offset, ends[tp].offset) for tp, start in starts.items()}

    def open_transactions(self, topics: Iterable[str]) -> dict[TopicPartitionId, int]:
        """For each partition that has an open transaction, the offset at which its readers wait."""
        names = list(topics)
        ends, stable = self._list(names, OffsetSpec.latest()), self._list(names, OffsetSpec.latest(), committed=True)
        return {tp: last.offset for tp, last in stable.items() if last.offset < ends[tp].offset}

    def leader_epochs(self, topics: Iterable[str]) -> dict[TopicPartitionId, int]:
        """Of the partitions whose brokers tell it."""
        found = {tp: end.leader_epoch for tp, end in self._list(list(topics), OffsetSpec.latest()).items()}
        return {tp: epoch for tp, epoch in found.items() if epoch is not None and epoch >= 0}

    def read(self, tp: TopicPartitionId, span: range) -> Iterator[list[Message]]:
        """The committed messages at some offsets, in batches."""
        position, moved = span.start, time.monotonic()
        if span:
            self._batches.seek([(tp, position)])
        while position < span.stop:
            batch = self._batches.poll(0.5)
            if batch.ends.get(tp, 0) > position:
                yield [message for message in batch.messages if message.offset in span]
                position, moved = batch.ends[tp], time.monotonic()
            elif time.monotonic() - moved > self._timeout:
                raise Unavailable(f"Reading {self.kafka.name(tp[0])} stalled at offset {position} of {span.stop}.")
        self._batches.seek([])

    def backwards(self, tp: TopicPartitionId, span: range) -> Iterator[Message]:
        """The messages from the newest on. Other reads may come between two of them."""
        stop, size = span.stop, _FIRST_WINDOW  # most callers want only the last, and a message may be large
        while stop > span.start:
            window = range(max(span.start, stop - size), stop)
            yield from reversed([message for batch in self.read(tp, window) for message in batch])
            stop, size = window.start, min(4 * size, _WINDOW)

    def close(self) -> None:
        self._batches.consumer.close()

    def _list(
        self, topics: list[str], at: OffsetSpec, committed: bool = False
    ) -> dict[TopicPartitionId, ListOffsetsResultInfo]:
        tps = [(topic, p) for topic in topics for p in range(self.kafka.partitions)]
        wanted = {TopicPartition(self.kafka.name(topic), p): at for topic, p in tps}
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        deadline, request_timeout = time.monotonic() + self._timeout, min(10, self._timeout)
        while wanted:
            try:
                futures = self._admin.list_offsets(wanted, isolation_level=level, request_timeout=request_timeout)
                return {tp: answered(futures[asked].result()) for tp, asked in zip(tps, wanted, strict=True)}
            except KafkaException as error:  # a partition has no leader for a moment
                self._admin = clients.admin(self.kafka)  # the old one would go on asking the old leader
                if time.monotonic() > deadline:
                    raise Unavailable(f"Kafka at {self.kafka.brokers} does not answer: {error.args[0].str()}") from None
                time.sleep(0.2)
        return {}
