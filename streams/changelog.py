"""A stage's changelog: its checkpoints, and bringing a store up to it."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import msgspec

from sinks.settings import StorageSettings
from streams import metrics
from streams.intake import Batch, Intake
from streams.reader import Reader
from streams.task import Task
from streams.truncation import Fingerprint, fingerprints_after
from topics import clients
from topics.errors import Unavailable
from topics.packing import FORMAT, check_format
from topics.provision import TOMBSTONE_MS
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

log = logging.getLogger(__name__)

POSITIONS = b"\0positions"
"""The key of the last message of each transaction: its checkpoint, which a consumer group may forget."""

_STALL_SECONDS = 90
_ROW = re.compile(rb"[\w.-]+\0").match  # a key starts with its table's name


class Checkpoint(msgspec.Struct):
    """How far one partition of a stage has read its input, by topic."""

    format: int = FORMAT
    positions: dict[str, int] = {}
    fingerprints: dict[str, Fingerprint] = {}


def read_checkpoint(message: Message) -> Checkpoint | None:
    """The checkpoint that a message of a changelog holds, if any."""
    if message.key != POSITIONS or not message.value:
        return None
    try:
        logged = msgspec.json.decode(message.value, type=dict[str, Any])
        check_format(int(logged["format"]), f"Topic {message.topic}")
        return msgspec.convert(logged, Checkpoint)
    except (msgspec.DecodeError, KeyError, TypeError, ValueError):
        return None


def last_checkpoint(reader: Reader, topic: str, partition: int) -> Checkpoint:
    place = (topic, partition)
    messages = reader.backwards(place, reader.spans([topic], committed=True)[place])
    return next(filter(None, map(read_checkpoint, messages)), Checkpoint())


class Mark(msgspec.Struct):
    """What a stage's store holds: its changelog up to an offset, and so its input up to a checkpoint."""

    log: str  # Kafka's id of the changelog
    offset: int = 0
    fingerprint: Fingerprint | None = None  # of the changelog up to there
    positions: dict[str, int] = {}
    fingerprints: dict[str, Fingerprint] = {}
    time: float = msgspec.field(default_factory=time.time)

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(FORMAT, self.positions, self.fingerprints)

    def moved(self, offset: int, fingerprint: Fingerprint | None, checkpoint: Checkpoint) -> "Mark":
        return Mark(self.log, offset, fingerprint, checkpoint.positions, checkpoint.fingerprints)


def why_unusable(mark: dict[str, Any], identity: str, behind: bool) -> str | None:
    """The reason, if any, for which a store cannot be brought up to date and must be built again."""
    if not mark:
        return None
    if mark["log"] != identity:
        return "it comes from another cluster"
    if behind and time.time() - mark["time"] > TOMBSTONE_MS / 1000:
        return "it is older than the deletes that Kafka remembers"
    return None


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


def restore(task: Task, settings: Settings, place: tuple[str, int], mark: Mark, end: int) -> tuple[Mark, list[Message]]:
    """Replay what the store lacks. Returns its new mark, and the messages that no stage can have written.

    Fence the last owner before taking `end`.
    """
    remaining, strays = metrics.RESTORING.labels(task.node.name, place[1]), list[Message]()
    remaining.set(0)
    if end - mark.offset <= 1:  # at most the marker of the last transaction
        return mark, strays
    log.info("%s/%d: restoring offsets %d to %d", task.node.name, place[1], mark.offset, end)
    for batch in read_range(settings, *place, mark.offset, end):
        rows, checkpoint = [], mark.checkpoint
        for message in batch.messages:
            if message.key and _ROW(message.key):
                rows.append((message.key, message.value))
            elif logged := read_checkpoint(message):
                checkpoint = logged
            else:
                strays.append(message)
        read = fingerprints_after({place: mark.fingerprint} if mark.fingerprint else {}, batch.messages)
        mark = mark.moved(batch.ends[place], read.get(place), checkpoint)
        task.restore(rows, msgspec.to_builtins(mark))
        metrics.RESTORED.labels(task.node.name).inc(len(rows))
        remaining.set(max(0, end - mark.offset))
    return mark, strays
