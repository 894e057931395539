"""Bringing a stage's store up to its changelog."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson
from confluent_kafka import Consumer, KafkaException, TopicPartition

from sinks.settings import StorageSettings
from streams import metrics
from streams.intake import Batch, Intake
from streams.task import Task
from topics import clients
from topics.errors import Unavailable
from topics.packing import FORMAT, check_format
from topics.provision import TOMBSTONE_MS
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

POSITIONS = b"\0positions"
"""The key of the last message of each transaction: the input offsets, which a consumer group may forget."""

_STALL_SECONDS = 90


def positions_value(positions: dict[str, int]) -> bytes:
    return orjson.dumps({"format": FORMAT, "positions": positions})


def read_positions(value: bytes, topic: str) -> dict[str, int]:
    logged = orjson.loads(value)
    check_format(logged["format"], f"Topic {topic}")
    return dict(logged["positions"])


def make_mark(identity: str, offset: int, positions: dict[str, int]) -> dict[str, Any]:
    return {"log": identity, "offset": offset, "positions": positions, "time": time.time()}


def why_unusable(mark: dict[str, Any], identity: str, ahead: bool, behind: bool) -> str | None:
    """The reason, if any, for which a store cannot be brought up to date and must be built again."""
    if not mark:
        return None
    if mark["log"] != identity:
        return "it comes from another cluster"
    if ahead:
        return "it is ahead of Kafka"
    if behind and time.time() - mark["time"] > TOMBSTONE_MS / 1000:
        return "it is older than the deletes that Kafka remembers"
    return None


def end_offsets(kafka: KafkaSettings, places: list[tuple[str, int]]) -> dict[tuple[str, int], int]:
    """The high watermarks, open transactions included."""
    with closing(clients.consumer(kafka, "restore", {"isolation.level": "read_uncommitted"})) as consumer:
        return {(topic, p): _end_offset(consumer, TopicPartition(kafka.name(topic), p)) for topic, p in places}


def _end_offset(consumer: Consumer, place: TopicPartition) -> int:
    deadline = time.monotonic() + _STALL_SECONDS
    while True:
        try:
            return consumer.get_watermark_offsets(place, timeout=10)[1]
        except KafkaException as error:  # a new or restarted partition has no leader for a moment
            if time.monotonic() > deadline:
                raise Unavailable(f"The end of {place.topic} cannot be read: {error.args[0].str()}") from None
            time.sleep(0.1)


def read_range(settings: Settings, topic: str, partition: int, start: int, end: int) -> Iterator[Batch]:
    """The committed messages of a partition from `start` until at least `end`."""
    kafka, size = settings.get(KafkaSettings), settings.get(StorageSettings).batch_bytes
    # Every partition of every stage may be restoring at once.
    fetching = {"fetch.wait.max.ms": 100, "queued.max.messages.kbytes": size // 1024}
    with closing(clients.consumer(kafka, "restore", fetching)) as consumer:
        intake = Intake(consumer, kafka, max_messages=size // 512, max_bytes=size)
        intake.seek([((topic, partition), start)])
        moved = time.monotonic()
        while start < end:
            batch = intake.poll(0.5)
            if (position := batch.ends.get((topic, partition), 0)) > start:
                yield batch
                start, moved = position, time.monotonic()
            elif time.monotonic() - moved > _STALL_SECONDS:
                raise Unavailable(f"Reading {kafka.name(topic)} stalled at offset {start} of {end}.")


def restore(task: Task, settings: Settings, topic: str, partition: int, identity: str, end: int) -> dict[str, int]:
    """Replay what the store lacks, and return the input offsets. Fence the last owner before taking `end`."""
    mark, remaining = task.store.mark, metrics.RESTORING.labels(task.node.name, partition)
    remaining.set(0)
    positions: dict[str, int] = mark.get("positions", {})
    start = mark.get("offset", 0)
    if end - start <= 1:  # at most the marker of the last transaction
        return positions
    log.info("%s/%d: restoring offsets %d to %d", task.node.name, partition, start, end)
    full_name = settings.get(KafkaSettings).name(topic)
    for batch in read_range(settings, topic, partition, start, end):
        rows = []
        for message in batch.messages:
            if message.key == POSITIONS and message.value:
                positions = read_positions(message.value, full_name)
            elif message.key:
                rows.append((message.key, message.value))
        task.restore(rows, make_mark(identity, batch.ends[topic, partition], positions))
        metrics.RESTORED.labels(task.node.name).inc(len(rows))
        remaining.set(max(0, end - batch.ends[topic, partition]))
    return positions
