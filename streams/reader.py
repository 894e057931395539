"""Reading stretches of topics from outside the flow, for the tools that inspect and repair it."""

import time
from collections.abc import Iterable, Iterator

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import ListOffsetsResultInfo, OffsetSpec

from streams.intake import Intake
from topics import clients
from topics.errors import Unavailable
from topics.progress import answered
from topics.settings import KafkaSettings
from topics.topic import Message

Place = tuple[str, int]

_FIRST_WINDOW, _WINDOW = 4, 200


class Reader:
    """For one thread, which finishes or drops one read before it begins the next."""

    def __init__(self, kafka: KafkaSettings, patience: float = 90) -> None:
        self.kafka, self._patience = kafka, patience
        self._admin = clients.admin(kafka)
        # A fetch that waits at the end of one partition would hold up the next read.
        self._intake = Intake(clients.consumer(kafka, "restore", {"fetch.wait.max.ms": 20}), kafka, 5000, 8 * 2**20)

    def spans(self, topics: Iterable[str], *, committed: bool = False) -> dict[Place, range]:
        """The offsets that each partition holds; with `committed`, only up to its first open transaction."""
        names = list(topics)
        starts, ends = self._list(names, OffsetSpec.earliest()), self._list(names, OffsetSpec.latest(), committed)
        return {place: range(start.offset, ends[place].offset) for place, start in starts.items()}

    def open_transactions(self, topics: Iterable[str]) -> dict[Place, int]:
        """For each partition that has an open transaction, the offset at which its readers wait."""
        names = list(topics)
        ends, stable = self._list(names, OffsetSpec.latest()), self._list(names, OffsetSpec.latest(), committed=True)
        return {place: last.offset for place, last in stable.items() if last.offset < ends[place].offset}

    def leader_epochs(self, topics: Iterable[str]) -> dict[Place, int]:
        """Of the partitions whose brokers tell it."""
        found = {place: end.leader_epoch for place, end in self._list(list(topics), OffsetSpec.latest()).items()}
        return {place: epoch for place, epoch in found.items() if epoch is not None and epoch >= 0}

    def read(self, place: Place, span: range) -> Iterator[list[Message]]:
        """The committed messages at some offsets, in batches."""
        position, moved = span.start, time.monotonic()
        if span:
            self._intake.seek([(place, position)])
        while position < span.stop:
            batch = self._intake.poll(0.5)
            if batch.ends.get(place, 0) > position:
                yield [message for message in batch.messages if message.offset in span]
                position, moved = batch.ends[place], time.monotonic()
            elif time.monotonic() - moved > self._patience:
                raise Unavailable(f"Reading {self.kafka.name(place[0])} stalled at offset {position} of {span.stop}.")
        self._intake.seek([])

    def backwards(self, place: Place, span: range) -> Iterator[Message]:
        """The messages from the newest on. Other reads may come between two of them."""
        stop, size = span.stop, _FIRST_WINDOW  # most callers want only the last, and a message may be large
        while stop > span.start:
            window = range(max(span.start, stop - size), stop)
            yield from reversed([message for batch in self.read(place, window) for message in batch])
            stop, size = window.start, min(4 * size, _WINDOW)

    def close(self) -> None:
        self._intake.consumer.close()

    def _list(self, topics: list[str], at: OffsetSpec, committed: bool = False) -> dict[Place, ListOffsetsResultInfo]:
        places = [(topic, p) for topic in topics for p in range(self.kafka.partitions)]
        wanted = {TopicPartition(self.kafka.name(topic), p): at for topic, p in places}
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        deadline, timeout = time.monotonic() + self._patience, min(10, self._patience)
        while wanted:
            try:
                futures = self._admin.list_offsets(wanted, isolation_level=level, request_timeout=timeout)
                return {place: answered(futures[asked].result()) for place, asked in zip(places, wanted, strict=True)}
            except KafkaException as error:  # a partition has no leader for a moment
                self._admin = clients.admin(self.kafka)  # the old one would go on asking the old leader
                if time.monotonic() > deadline:
                    raise Unavailable(f"Kafka at {self.kafka.brokers} does not answer: {error.args[0].str()}") from None
                time.sleep(0.2)
        return {}
