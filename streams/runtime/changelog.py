"""A stage's changelog: its checkpoints, and bringing a store up to it."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import msgspec

from processors.state.settings import StorageSettings
from streams.monitoring import metrics
from streams.recovery.truncation import Fingerprint, fingerprints_after
from streams.runtime.consumer import Batch, BatchConsumer
from streams.runtime.reader import Reader
from topics.catalogue import changelog
from topics.errors import Unavailable
from topics.kafka import clients
from topics.kafka.provision import TOMBSTONE_MS
from topics.packing import FORMAT, check_format
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

log = logging.getLogger(__name__)

POSITIONS = b"\0positions"
"""The key of the last message of each transaction: its checkpoint, which a consumer group may forget."""

_STALL_SECONDS = 90
_ROW = re.compile(rb"[\w.-]+\0").match  # a key starts with its table's name

Write = Callable[[list[tuple[bytes, bytes | None]], dict[str, Any]], None]
"""Stores rows together with a checkpoint."""


class InputOffsets(msgspec.Struct):
    """How far one partition of a stage has read its input, by topic."""

    format: int = FORMAT
    positions: dict[str, int] = {}
    fingerprints: dict[str, Fingerprint] = {}


def read_input_offsets(message: Message) -> InputOffsets | None:
    """The checkpoint that a message of a changelog holds, if any."""
    if message.key != POSITIONS or not message.value:
        return None
    try:
        logged = msgspec.json.decode(message.value, type=dict[str, Any])
        check_format(int(logged["format"]), f"Topic {message.topic}")
        return msgspec.convert(logged, InputOffsets)
    except (msgspec.DecodeError, KeyError, TypeError, ValueError):
        return None


def last_input_offsets(reader: Reader, topic: str, partition: int) -> InputOffsets:
    tp = (topic, partition)
    messages = reader.backwards(tp, reader.spans([topic], committed=True)[tp])
    return next(filter(None, map(read_input_offsets, messages)), InputOffsets())


class Checkpoint(msgspec.Struct):
    """What a stage's store holds: its changelog up to an offset, and so its input up to a checkpoint."""

    log: str  # Kafka's id of the changelog
    offset: int = 0
    fingerprint: Fingerprint | None = None  # of the changelog up to there
    positions: dict[str, int] = {}
    fingerprints: dict[str, Fingerprint] = {}
    time: float = msgspec.field(default_factory=time.time)

    @property
    def inputs(self) -> InputOffsets:
        return InputOffsets(FORMAT, self.positions, self.fingerprints)

    def moved(self, offset: int, fingerprint: Fingerprint | None, inputs: InputOffsets) -> "Checkpoint":
        return Checkpoint(self.log, offset, fingerprint, inputs.positions, inputs.fingerprints)


def why_unusable(checkpoint: dict[str, Any], identity: str, behind: bool) -> str | None:
    """The reason, if any, for which a store cannot be brought up to date and must be built again."""
    if not checkpoint:
        return None
    if checkpoint["log"] != identity:
        return "it comes from another cluster"
    if behind and time.time() - checkpoint["time"] > TOMBSTONE_MS / 1000:
        return "it is older than the deletes that Kafka remembers"
    return None


def read_range(settings: Settings, topic: str, partition: int, start: int, end: int) -> Iterator[Batch]:
    """The committed messages of a partition from `start` until at least `end`."""
    kafka, size = settings.get(KafkaSettings), settings.get(StorageSettings).batch_bytes
    # Every partition of every stage may be restoring at once.
    fetching = {"fetch.wait.max.ms": 100, "queued.max.messages.kbytes": size // 1024}
    with closing(clients.consumer(kafka, "restore", fetching)) as consumer:
        batches = BatchConsumer(consumer, kafka, max_messages=size // 512, max_bytes=size)
        batches.seek([((topic, partition), start)])
        moved = time.monotonic()
        while start < end:
            batch = batches.poll(0.5)
            if (position := batch.ends.get((topic, partition), 0)) > start:
                yield batch
                start, moved = position, time.monotonic()
            elif time.monotonic() - moved > _STALL_SECONDS:
                raise Unavailable(f"Reading {kafka.name(topic)} stalled at offset {start} of {end}.")


def restore(
    stage: str, write: Write, settings: Settings, partition: int, checkpoint: Checkpoint, end: int
) -> tuple[Checkpoint, list[Message]]:
    """Replay what the store lacks. Returns its new checkpoint, and the messages that no stage can have written.

    Fence the last writer before taking `end`.
    """
    tp = (changelog(stage).name, partition)
    remaining, strays = metrics.RESTORING.labels(stage, partition), list[Message]()
    remaining.set(0)
    if end - checkpoint.offset <= 1:  # at most the marker of the last transaction
        return checkpoint, strays
    log.info("%s/%d: restoring offsets %d to %d", stage, partition, checkpoint.offset, end)
    for batch in read_range(settings, *tp, checkpoint.offset, end):
        rows, inputs = [], checkpoint.inputs
        for message in batch.messages:
            if message.key and _ROW(message.key):
                rows.append((message.key, message.value))
            elif logged := read_input_offsets(message):
                inputs = logged
            else:
                strays.append(message)
        read = fingerprints_after({tp: checkpoint.fingerprint} if checkpoint.fingerprint else {}, batch.messages)
        checkpoint = checkpoint.moved(batch.ends[tp], read.get(tp), inputs)
        write(rows, msgspec.to_builtins(checkpoint))
        metrics.RESTORED.labels(stage).inc(len(rows))
        remaining.set(max(0, end - checkpoint.offset))
    return checkpoint, strays
