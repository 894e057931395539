"""What a new stream task checks before it trusts its store and its input offsets."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from processors.state.store import Store
from streams.recovery.replay import in_chunks
from streams.recovery.snapshot import SOURCE_STAGES, stored_changes
from streams.recovery.truncation import Fingerprint, find_truncation
from streams.runtime.changelog import Checkpoint, InputOffsets, why_unusable
from streams.runtime.reader import Reader
from topics import catalogue
from topics.errors import MolvaError
from topics.graph import Node
from topics.kafka.notices import report_losses
from topics.kafka.publisher import Publisher

log = logging.getLogger(__name__)

REPLACED = "replaced"
"""The folder in a worker's data directory for the records of a cluster that it no longer works on."""


class InputExpired(MolvaError):
    """Kafka has deleted messages that a stage has yet to read."""


def check_store(reader: Reader, stage: Node, partition: int, store: Store, identity: str) -> Checkpoint:
    """Empty a store that the changelog cannot bring up to date, but first save the records that only it may hold."""
    if not (stored := store.checkpoint):
        return Checkpoint(identity)
    checkpoint, topic, kafka = msgspec.convert(stored, Checkpoint), catalogue.changelog(stage.name), reader.kafka
    span = reader.spans([topic.name], committed=True)[topic.name, partition]
    reason = why_unusable(stored, identity, behind=span.stop - checkpoint.offset > 1)
    if checkpoint.log != identity:
        if stage.name in SOURCE_STAGES:
            _set_aside(store, store.path.parent.parent / REPLACED / checkpoint.log.replace("/", "_") / "stages")
    elif truncation := find_truncation(reader, topic, partition, span, checkpoint.offset, checkpoint.fingerprint):
        reason = "its changelog has lost its end"
        report_losses(kafka, [truncation.loss])
        with suppress(InputExpired):  # only the store still knows how far the inputs reached
            check_inputs(reader, stage, partition, checkpoint.inputs)
        if stage.name in SOURCE_STAGES:
            # They go back in under their versions, as in a restore, so this is right whatever else was lost.
            publisher = Publisher(kafka, timeout=120)
            for _, messages in in_chunks(stored_changes(store), kafka.partitions):
                publisher.send(messages)
    if not reason:
        return checkpoint
    log.warning("Wiping %s: %s.", store.path, reason)
    store.wipe()
    return Checkpoint(identity)


def _set_aside(store: Store, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (copy := folder / store.path.name).exists():
        store.copy_to(copy)
    os.utime(copy)
    log.warning("The records in %s come from another cluster, and are kept for seven days in %s.", store.path, copy)


def check_inputs(reader: Reader, stage: Node, partition: int, inputs: InputOffsets) -> InputOffsets:
    """Where to go on reading: as the checkpoint says, or further back where a log has lost its end."""
    spans = reader.spans((topic.name for topic in stage.reads), committed=True)
    checked, losses = InputOffsets(), []
    for topic in stage.reads:
        span, position = spans[topic.name, partition], inputs.positions.get(topic.name, 0)
        if position < span.start:
            raise InputExpired(
                f"Offsets {position} to {span.start - 1} of {reader.kafka.name(topic.name)}/{partition} expired before "
                f"{stage.name} had read them. It waits until `molva offsets --skip-expired` accepts the loss."
            )
        read = inputs.fingerprints.get(topic.name) if position else Fingerprint()
        if truncation := find_truncation(reader, topic, partition, span, position, read):
            position, read = truncation.resume, truncation.fingerprint
            losses.append(truncation.loss)
        checked.positions[topic.name] = position
        if read:
            checked.fingerprints[topic.name] = read
    report_losses(reader.kafka, losses)
    return checked
