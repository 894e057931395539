"""What a new owner checks before it trusts its store and its input offsets."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from sinks.store import Store
from streams.changelog import Checkpoint, Mark, why_unusable
from streams.reader import Reader
from streams.replay import in_chunks
from streams.truncation import Fingerprint, find_truncation
from streams.truth import TRUTH_STAGES, stored_changes
from topics import catalogue
from topics.errors import MolvaError
from topics.graph import Node
from topics.notices import report_losses
from topics.publisher import Publisher

log = logging.getLogger(__name__)

REPLACED = "replaced"
"""The folder in a worker's data directory for the records of a cluster that it no longer works on."""


class InputExpired(MolvaError):
    """Kafka has deleted messages that a stage has yet to read."""


def check_store(reader: Reader, stage: Node, partition: int, store: Store, identity: str) -> Mark:
    """Empty a store that the changelog cannot bring up to date, but first save the records that only it may hold."""
    if not (stored := store.mark):
        return Mark(identity)
    mark, topic, kafka = msgspec.convert(stored, Mark), catalogue.changelog(stage.name), reader.kafka
    span = reader.spans([topic.name], committed=True)[topic.name, partition]
    reason = why_unusable(stored, identity, behind=span.stop - mark.offset > 1)
    if mark.log != identity:
        if stage.name in TRUTH_STAGES:
            _set_aside(store, store.path.parent.parent / REPLACED / mark.log.replace("/", "_") / "stages")
    elif truncation := find_truncation(reader, topic, partition, span, mark.offset, mark.fingerprint):
        reason = "its changelog has lost its end"
        report_losses(kafka, [truncation.loss])
        with suppress(InputExpired):  # only the store still knows how far the inputs reached
            check_inputs(reader, stage, partition, mark.checkpoint)
        if stage.name in TRUTH_STAGES:
            # They go back in under their versions, as in a restore, so this is right whatever else was lost.
            publisher = Publisher(kafka, timeout=120)
            for _, messages in in_chunks(stored_changes(store), kafka.partitions):
                publisher.send(messages)
    if not reason:
        return mark
    log.warning("Wiping %s: %s.", store.path, reason)
    store.wipe()
    return Mark(identity)


def _set_aside(store: Store, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (copy := folder / store.path.name).exists():
        store.checkpoint(copy)
    os.utime(copy)
    log.warning("The records in %s come from another cluster, and are kept for seven days in %s.", store.path, copy)


def check_inputs(reader: Reader, stage: Node, partition: int, checkpoint: Checkpoint) -> Checkpoint:
    """Where to go on reading: as the checkpoint says, or further back where a log has lost its end."""
    spans = reader.spans((topic.name for topic in stage.reads), committed=True)
    checked, losses = Checkpoint(), []
    for topic in stage.reads:
        span, position = spans[topic.name, partition], checkpoint.positions.get(topic.name, 0)
        if position < span.start:
            raise InputExpired(
                f"Offsets {position} to {span.start - 1} of {reader.kafka.name(topic.name)}/{partition} expired before "
                f"{stage.name} had read them. It waits until `molva offsets --skip-expired` accepts the loss."
            )
        read = checkpoint.fingerprints.get(topic.name) if position else Fingerprint()
        if truncation := find_truncation(reader, topic, partition, span, position, read):
            position, read = truncation.resume, truncation.fingerprint
            losses.append(truncation.loss)
        checked.positions[topic.name] = position
        if read:
            checked.fingerprints[topic.name] = read
    report_losses(reader.kafka, losses)
    return checked
