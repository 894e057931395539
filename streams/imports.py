"""Reading a user's own topic into `reviews`, through its source's mapping."""

import logging
import threading
import time
from contextlib import closing
from typing import Any

from confluent_kafka import KafkaError, KafkaException
from prometheus_client import Counter

from processors.posts.feed import Feed
from processors.posts.mapping import Mapping
from streams import metrics
from streams.isolation import dead_letter
from topics import clients
from topics.catalogue import DEAD_LETTERS
from topics.dead_letters import IMPORT_STAGE
from topics.errors import Refused, Unavailable
from topics.publisher import Publisher, prepare
from topics.settings import KafkaSettings
from topics.topic import Message

log = logging.getLogger(__name__)

IMPORTED = Counter("molva_imported_messages", "Messages read from users' own topics.", ["source"])

_BATCH = 500


def run_import(mapping: Mapping, kafka: KafkaSettings, stop: threading.Event) -> None:
    """Offsets are committed once Kafka has the reviews, so a failure only makes it read some again."""
    while not stop.is_set():
        try:
            with closing(Publisher(kafka)) as publisher:
                _follow(Feed(mapping), kafka, publisher, stop)
        except (KafkaException, Unavailable) as error:
            log.warning("The import of %s starts again: %s", mapping.topic, error)
            stop.wait(2)


def _follow(feed: Feed, kafka: KafkaSettings, publisher: Publisher, stop: threading.Event) -> None:
    source = feed.mapping.source
    options = {
        "auto.offset.reset": "earliest",
        "enable.partition.eof": False,
        "topic.metadata.refresh.interval.ms": 10_000,  # the topic may be created later
    }
    with closing(clients.consumer(kafka, f"{IMPORT_STAGE}.{source}", options)) as consumer:
        consumer.subscribe([feed.mapping.topic or ""])
        while not stop.is_set():
            if (first := consumer.poll(0.5)) is None:
                continue
            taken = [message for message in (first, *consumer.consume(_BATCH, 0)) if _is_record(message)]
            if taken:
                publisher.send([translated for message in taken for translated in _translate(feed, message, kafka)])
                consumer.commit(asynchronous=False)
                IMPORTED.labels(source).inc(len(taken))


def _is_record(message: Any) -> bool:
    error: KafkaError | None = message.error()
    if error and error.fatal():
        raise KafkaException(error)
    if error:
        log.warning("Kafka: %s", error.str())
    return error is None


def _translate(feed: Feed, message: Any, kafka: KafkaSettings) -> list[Message]:
    stamp = message.timestamp()[1] if message.timestamp()[1] > 0 else int(time.time() * 1000)
    origin = Message(message.topic(), message.partition(), message.key(), message.value(), message.offset(), stamp)
    try:
        event = feed.event(origin.key, origin.value, stamp, origin.offset)
        try:
            return prepare("review", [(1, event)], kafka, strict=True)[0] if event else []
        except Refused as refusal:
            raise feed.mapping.in_own_words(refusal) from None
    except Exception as error:
        letter = dead_letter(IMPORT_STAGE, origin, origin.value or b"", error)
        metrics.DEAD_LETTERS.labels(IMPORT_STAGE, letter.reason).inc()
        return [Message(DEAD_LETTERS.name, origin.partition % kafka.partitions, None, DEAD_LETTERS.encode(letter))]
