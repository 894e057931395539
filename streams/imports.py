"""Reading a user's own topic into `reviews`, through its source's mapping."""

import logging
import threading
import time
from contextlib import closing
from functools import partial
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from prometheus_client import Counter

from processors.posts.feed import Feed
from processors.posts.mapping import Mapping
from streams.monitoring import metrics
from streams.runtime.dead_letters import NOT_THE_EVENTS_FAULT, Failure, check_failures, dead_letter, letter_message
from streams.runtime.error_limit import ErrorLimit, TooManyErrors
from topics.dead_letters import IMPORT_STAGE
from topics.errors import MolvaError, Refused, Unavailable
from topics.kafka import clients
from topics.kafka.publisher import Publisher, prepare
from topics.kafka.registry import as_json
from topics.settings import KafkaSettings
from topics.topic import Message

log = logging.getLogger(__name__)

IMPORTED = Counter("molva_imported_messages", "Messages read from users' own topics.", ["source"])

_BATCH = 500
_TIMEOUT = 60  # seconds


def run_import(mapping: Mapping, kafka: KafkaSettings, limit: ErrorLimit, stop: threading.Event) -> None:
    """Offsets are committed once Kafka has the reviews, so a failure only makes it read some again."""
    while not stop.is_set():
        try:
            with closing(Publisher(kafka)) as publisher, closing(_Import(mapping, kafka, publisher)) as importer:
                while not stop.is_set():
                    if importer.run_batch(limit):
                        metrics.FAILING.labels(IMPORT_STAGE).set(0)
        except TooManyErrors as errors:
            log.error("The import of %s waits. %s", mapping.topic, errors)
            metrics.FAILING.labels(IMPORT_STAGE).set(1)
            stop.wait(10)
        except (KafkaException, Unavailable, MolvaError) as error:
            log.warning("The import of %s starts again: %s", mapping.topic, error)
            stop.wait(2)


class _Import:
    """One member of a source's consumer group. A committed offset's metadata holds the base of its partition's feed."""

    def __init__(self, mapping: Mapping, kafka: KafkaSettings, publisher: Publisher) -> None:
        self._mapping, self._kafka, self._publisher = mapping, kafka, publisher
        self._topic, self._group = mapping.topic or "", f"{IMPORT_STAGE}.{mapping.source}"
        self._as_json = partial(as_json, kafka=kafka)
        self._feeds: dict[int, Feed] = {}
        self._taken: list[Message] = []
        self._uncommitted: dict[int, tuple[int, int]] = {}  # by partition: the next offset, and the last's epoch
        options = {
            "auto.offset.reset": "earliest",
            "enable.partition.eof": False,
            "topic.metadata.refresh.interval.ms": 10_000,  # the topic may be created later
            "partition.assignment.strategy": "range",  # a rebalance revokes every partition
            "group.protocol": "classic",
        }
        self._consumer = clients.consumer(kafka, self._group, options)
        self._consumer.subscribe([self._topic], on_assign=self._on_assign, on_revoke=self._on_revoke)

    def run_batch(self, limit: ErrorLimit) -> bool:
        """Returns whether there was anything to import."""
        self._taken = []
        while len(self._taken) < _BATCH and (polled := self._consumer.poll(0 if self._taken else 0.5)) is not None:
            if _is_record(polled):
                self._taken.append(_message(polled))
        if taken := self._taken:
            self._publisher.send(self._translate(taken, limit))
            self._uncommitted |= {message.partition: (message.offset + 1, message.epoch) for message in taken}
            IMPORTED.labels(self._mapping.source).inc(len(taken))
        if ends := self._uncommitted:
            # With the leader epoch, the client goes back to the cut if the log loses its end and grows again.
            offsets = [
                TopicPartition(self._topic, p, end, str(self._feeds[p].base), epoch) for p, (end, epoch) in ends.items()
            ]
            self._consumer.commit(offsets=offsets, asynchronous=False)
            ends.clear()
        return bool(taken)

    def _translate(self, taken: list[Message], limit: ErrorLimit) -> list[Message]:
        reviews, failures = list[Message](), dict[int, Failure]()
        for index, origin in enumerate(taken):
            try:
                reviews += _review(self._feeds[origin.partition], origin, self._kafka)
            except NOT_THE_EVENTS_FAULT:
                raise
            except Exception as error:
                failures[index] = Failure(origin, origin.value, error)
        check_failures(limit, self._topic, len(taken), failures)
        letters = [dead_letter(IMPORT_STAGE, origin, value or b"", error) for origin, value, error in failures.values()]
        for letter in letters:
            metrics.DEAD_LETTERS.labels(IMPORT_STAGE, letter.reason).inc()
        return reviews + [letter_message(letter, letter.partition % self._kafka.partitions) for letter in letters]

    def close(self) -> None:
        self._consumer.close()

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Start from the very offsets that the bases were read with, even if another member commits meanwhile."""
        committed = consumer.committed(partitions, _TIMEOUT) if partitions else []
        for at in committed:
            if at.error:
                raise KafkaException(at.error)
            if (at.metadata or "").isdecimal():
                self._feeds[at.partition] = Feed(self._mapping, self._as_json, int(at.metadata or ""))
            elif at.offset > 0:  # an operator's tool or the first release committed it
                self._feeds[at.partition] = self._recalled(at.partition, at.offset)
                self._uncommitted[at.partition] = (at.offset, -1)
            else:
                self._feeds[at.partition] = Feed(self._mapping, self._as_json)
        consumer.assign(
            [at if at.offset >= 0 else TopicPartition(self._topic, at.partition, OFFSET_BEGINNING) for at in committed]
        )
        for at in committed:
            if at.offset > 0:
                consumer.seek(at)  # it checks the offset against its leader epoch, which assign() does not

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._feeds, self._taken, self._uncommitted = {}, [], {}

    def _recalled(self, partition: int, end: int) -> Feed:
        """A feed that has seen the partition's messages before an offset."""
        feed = Feed(self._mapping, self._as_json)
        with closing(clients.consumer(self._kafka, self._group, {"auto.offset.reset": "earliest"})) as consumer:
            consumer.assign([TopicPartition(self._topic, partition, OFFSET_BEGINNING)])
            while (polled := consumer.poll(_TIMEOUT)) is not None:
                if (error := polled.error()) and error.code() == KafkaError._PARTITION_EOF:
                    return feed
                if _is_record(polled):
                    if (message := _message(polled)).offset >= end:
                        return feed
                    feed.recall(message, _now_ms())
        raise Unavailable(f"Reading partition {partition} of {self._topic} stalled.")


def _is_record(message: Any) -> bool:
    error: KafkaError | None = message.error()
    if error and error.fatal():
        raise KafkaException(error)
    if error:
        log.warning("Kafka: %s", error.str())
    return error is None


def _now_ms() -> int:
    return int(time.time() * 1000)


def _message(polled: Any) -> Message:
    stamp = polled.timestamp()[1] if polled.timestamp()[1] > 0 else _now_ms()
    epoch = -1 if polled.leader_epoch() is None else polled.leader_epoch()
    return Message(polled.topic(), polled.partition(), polled.key(), polled.value(), polled.offset(), stamp, epoch)


def _review(feed: Feed, origin: Message, kafka: KafkaSettings) -> list[Message]:
    event = feed.event(origin, _now_ms())
    try:
        return prepare("review", [(1, event)], kafka, strict=True)[0] if event else []
    except Refused as refusal:
        raise feed.mapping.in_own_words(refusal) from None
