"""Making Kafka compact quiet topics, so that erased text leaves them too.

The cleaner never touches a partition's active segment, and a broker rolls that segment only on an append that comes
more than `segment.ms`, or `max.compaction.lag.ms` if that is less, after its first one. Once rolled, the segment is
cleaned when its first message is `max.compaction.lag.ms` old. With both at one day and an append every hour, an old
value is gone 25 hours after it was replaced. The append is an aborted transaction, which read_committed hides.

Topics with the policy `delete` need none of this: retention also takes an active segment.
"""

import asyncio
import logging
import math
import time
from contextlib import closing

from confluent_kafka import KafkaException

from streams.app import App
from streams.runtime.calls import TIMEOUT, Calls
from streams.runtime.reader import Reader
from topics.catalogue import DOCUMENTS
from topics.errors import Unavailable
from topics.graph import all_topics
from topics.kafka import clients
from topics.kafka.provision import DAY_MS, topic_config
from topics.settings import KafkaSettings, Settings
from topics.topic import PADDING_KEY

log = logging.getLogger(__name__)

ROLE = "worker"

_APPENDS_PER_SEGMENT = 24
_RETRY_SECONDS = 60  # also the wait after a start, by which time the stores have compared themselves with the topics


def install(app: App, settings: Settings) -> None:
    kafka, appended_at = settings.get(KafkaSettings), -math.inf
    period = append_period(kafka)

    async def roll_segments() -> None:
        nonlocal appended_at
        if time.time() - appended_at >= period:
            try:
                await asyncio.to_thread(append_aborted, kafka)
                appended_at = time.time()
            except (KafkaException, Unavailable) as error:  # also when another worker does the same at this moment
                log.warning("Quiet topics could not be made to roll, which is tried again: %s", error)

    app.timer(min(period, _RETRY_SECONDS))(roll_segments)


def append_period(kafka: KafkaSettings) -> float:
    """The seconds between two appends: an hour, or less where the settings make segments shorter."""
    config = topic_config(DOCUMENTS, kafka)
    segment_ms = min(DAY_MS, *(int(config.get(name, DAY_MS)) for name in ("segment.ms", "max.compaction.lag.ms")))
    return max(2.0, segment_ms / 1000 / _APPENDS_PER_SEGMENT)


def append_aborted(kafka: KafkaSettings) -> None:
    """Append to every compacted partition that has ever been written to."""
    with closing(Reader(kafka, TIMEOUT)) as reader:
        spans = reader.spans(topic.name for topic in all_topics() if topic.form.compacted)
    if not (used := [tp for tp, span in spans.items() if span.stop]):
        return
    # If this process dies midway, readers wait until the transaction times out.
    producer = clients.producer(
        kafka, {"transactional.id": kafka.name("segments"), "transaction.timeout.ms": TIMEOUT * 1000}
    )
    producer.list_topics(kafka.name(DOCUMENTS.name), TIMEOUT)  # connecting first spares a back-off of seconds
    Calls(lambda: producer.init_transactions(TIMEOUT)).finish()
    producer.begin_transaction()
    failures = []
    for topic, partition in used:
        producer.produce(
            kafka.name(topic), None, PADDING_KEY, partition, on_delivery=lambda error, _: failures.append(error)
        )
    with clients.serving_callbacks():
        unsent = producer.flush(TIMEOUT)  # an abort would drop what has not been sent
    Calls(lambda: producer.abort_transaction(TIMEOUT)).finish()
    if unsent or any(failures):
        raise Unavailable(f"Kafka did not take every message: {next(filter(None, failures), 'it timed out')}")
