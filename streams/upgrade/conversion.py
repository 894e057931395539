"""Filling a stage's changelog from format 1, as a partition is first taken over."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec

from processors.state.settings import StorageSettings
from processors.state.store import Store
from processors.state.table import Tables, key_prefix
from streams.runtime import changelog
from streams.runtime.calls import TIMEOUT, Calls
from streams.runtime.changelog import Checkpoint, InputOffsets
from streams.runtime.reader import Reader
from streams.runtime.takeover import check_store
from streams.upgrade.rows import OldRows, Row
from topics import catalogue
from topics.errors import Unavailable
from topics.graph import RECORDS, Node
from topics.kafka import clients
from topics.kafka.clients import partition_of
from topics.kafka.provision import groups_with_members, retired_topics
from topics.retired import ASSEMBLE, NORMALIZE
from topics.settings import Settings
from topics.topic import Message

log = logging.getLogger(__name__)

STEP_ROWS, _STEP_BYTES = 10_000, 16 * 2**20
_CURSOR = key_prefix("upgrade")
_RETIRED_FROM_DEDUP = ("verdicts", "postings", "spans", "span-counts")
_SESSION_SECONDS = 30  # a group keeps a stopped member until its session ends


def upgrade_steps(
    node: Node, partition: int, store: Store, checkpoint: Checkpoint, reader: Reader, settings: Settings
) -> Iterator[list[Message]]:
    """The messages of each transaction that is still needed. Call it with a store that is up to date."""
    if node.name == "dedup":
        for table in _RETIRED_FROM_DEDUP:
            gone: Iterator[Row] = ((key, None) for key, _ in store.scan(key_prefix(table), f"{table}\1".encode()))
            while rows := list(islice(gone, STEP_ROWS)):
                yield _logged(node, partition, rows)
    elif node is RECORDS and not checkpoint.positions:
        ids = retired_topics(reader.kafka)
        if {catalogue.changelog(stage).name for stage in (NORMALIZE, ASSEMBLE)} <= ids.keys():
            yield from _convert(partition, store.get(_CURSOR) or b"", reader, settings, ids)


def _convert(
    partition: int, cursor: bytes, reader: Reader, settings: Settings, ids: dict[str, str]
) -> Iterator[list[Message]]:
    kafka, storage = reader.kafka, settings.get(StorageSettings)
    _wait_for_old_workers(reader)
    logged, folder = partial(_logged, RECORDS, partition), Path(storage.data, "stages")
    with (
        closing(Store(folder / f"{NORMALIZE}-{partition}", storage.tables_mb)) as normalize,
        closing(Store(folder / f"{ASSEMBLE}-{partition}", storage.tables_mb)) as assemble,
    ):
        inputs = _catch_up(Node(NORMALIZE, RECORDS.reads), partition, normalize, reader, settings, ids)
        _catch_up(Node(ASSEMBLE, ()), partition, assemble, reader, settings, ids)
        old = OldRows(Tables(normalize), Tables(assemble), partition, kafka.partitions)
        rows, size, done = list[Row](), 0, 0
        for following, some in old.converted(cursor):
            rows += some
            size += sum(len(value or b"") for _, value in some)
            if len(rows) >= STEP_ROWS or size >= _STEP_BYTES:
                yield logged([*rows, (_CURSOR, following)])
                rows, size, done = [], 0, done + len(rows)
                log.info("records/%d: upgrading from format 1, %d rows moved", partition, done)
        deletes = [Message(t.name, partition_of(k, kafka.partitions), k.encode(), None) for t, k in old.orphans()]
        done += len(rows)
        rows += [*old.last(), (_CURSOR, None), (changelog.POSITIONS, msgspec.json.encode(inputs))]
    yield deletes + logged(rows)
    log.info("records/%d: upgraded from format 1, %d rows moved. It now checks each record again.", partition, done)


def _wait_for_old_workers(reader: Reader) -> None:
    deadline = time.monotonic() + _SESSION_SECONDS
    while groups := groups_with_members(reader.kafka, (NORMALIZE, ASSEMBLE)):
        if time.monotonic() > deadline:
            raise Unavailable(f"Workers of the last release still run in the group {groups[0]}. Stop them all.")
        time.sleep(0.5)


def _catch_up(
    stage: Node, partition: int, store: Store, reader: Reader, settings: Settings, ids: dict[str, str]
) -> InputOffsets:
    """End an old stage's last transaction, and bring its store up to its changelog. Returns how far it had read."""
    kafka, topic = reader.kafka, catalogue.changelog(stage.name).name
    producer = clients.producer(kafka, {"transactional.id": kafka.name(f"{stage.name}-{partition}")})
    producer.list_topics(kafka.name(topic), TIMEOUT)
    Calls(partial(producer.init_transactions, TIMEOUT)).finish()
    checkpoint = check_store(reader, stage, partition, store, ids[topic])
    end = reader.spans([topic])[topic, partition].stop
    return changelog.restore(stage.name, store.write, settings, partition, checkpoint, end)[0].inputs


def _logged(node: Node, partition: int, rows: list[Row]) -> list[Message]:
    topic = catalogue.changelog(node.name).name
    return [Message(topic, partition, key, value) for key, value in rows]
