"""Reading stretches of topics from outside the flow, for the tools that inspect and repair it."""

import time
from collections.abc import Iterable, Iterator

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import OffsetSpec

from streams.intake import Intake
from topics import clients
from topics.errors import Unavailable
from topics.progress import listed_offset
from topics.settings import KafkaSettings
from topics.topic import Message

Place = tuple[str, int]

_WINDOW = 200


class Reader:
    """For one thread, which finishes or drops one read before it begins the next."""

    def __init__(self, kafka: KafkaSettings, patience: float = 90) -> None:
        self.kafka, self._patience = kafka, patience
        self._admin = clients.admin(kafka)
        # A fetch that waits at the end of one partition would hold up the next read.
        self._intake = Intake(clients.consumer(kafka, "restore", {"fetch.wait.max.ms": 20}), kafka, 5000, 8 * 2**20)

    def spans(self, topics: Iterable[str], *, committed: bool = False) -> dict[Place, range]:
        """The offsets that each partition holds; with `committed`, only up to its first open transaction."""
        places = [(topic, p) for topic in topics for p in range(self.kafka.partitions)]
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        deadline = time.monotonic() + self._patience
        while True:
            try:
                lows, highs = (self._offsets(places, at, level) for at in (OffsetSpec.earliest(), OffsetSpec.latest()))
                return dict(zip(places, map(range, lows, highs), strict=True))
            except KafkaException as error:  # a partition has no leader for a moment
                if time.monotonic() > deadline:
                    raise Unavailable(f"Kafka at {self.kafka.brokers} does not answer: {error.args[0].str()}") from None
                time.sleep(0.2)
                self._admin = clients.admin(self.kafka)  # the old one would go on asking the old leader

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
        for stop in range(span.stop, span.start, -_WINDOW):
            window = range(max(span.start, stop - _WINDOW), stop)
            yield from reversed([message for batch in self.read(place, window) for message in batch])

    def close(self) -> None:
        self._intake.consumer.close()

    def _offsets(self, places: list[Place], at: OffsetSpec, level: IsolationLevel) -> list[int]:
        wanted = {TopicPartition(self.kafka.name(topic), p): at for topic, p in places}
        futures = self._admin.list_offsets(wanted, isolation_level=level, request_timeout=min(10, self._patience))
        return [listed_offset(futures[place].result()) for place in wanted]
