"""A data directory whose Kafka has lost its data. Its stores may be the last copy: keeping them, and saving them."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ops.recovery.snapshot import written_topics
from processors.crawl.frontier import live_crawls
from processors.state.store import Store
from processors.state.table import Tables
from streams.recovery.snapshot import SOURCE_STAGES, stored_changes
from topics.errors import Damaged, MolvaError
from topics.events import Change
from topics.internal.crawls import CrawlStatus
from topics.kafka.provision import existing_topics
from topics.settings import KafkaSettings


def refuse_without_broker(data: Path) -> None:
    """Call it before a new local broker is made."""
    if any(_read_from(folder) is not None for folder in _stores(data)):
        raise _last_copy(data, f"{data / 'kafka'} holds no broker's data", "Put that folder back")


def refuse_empty_cluster(data: Path, kafka: KafkaSettings) -> None:
    """Call it before topics are made. A cluster that has been restored, rebuilt or written to replaces the stores."""
    if not (folders := _stores(data)) or written_topics(kafka, topics := existing_topics(kafka)):
        return
    for folder in folders:
        if (_read_from(folder) or set()) - set(topics.values()):
            cause = f"Kafka at {kafka.brokers} holds nothing under the prefix {kafka.prefix}"
            raise _last_copy(data, cause, "Name the right brokers and prefix, or restore a backup there first")


def _last_copy(data: Path, cause: str, remedy: str) -> MolvaError:
    return MolvaError(
        f"{cause}, so the tables in {data} may be the last copy of the records. Nothing was changed. {remedy}. "
        f"Or save the tables with `molva backup FILE --data {data}`, start with a new --data, "
        "and run `molva restore FILE`."
    )


def _stores(data: Path) -> list[Path]:
    """Those of one role, or of all the roles of `molva up`."""
    patterns = (f"{role}{kind}/*/" for role in ("", "*/") for kind in ("stages", "sinks"))
    return sorted(folder for pattern in patterns for folder in data.glob(pattern) if any(folder.glob("MANIFEST-*")))


def _read_from(folder: Path) -> set[str] | None:
    """The ids of the topics that filled a store, or None if it has read nothing. A damaged store names none."""
    try:
        checkpoint = _checkpoint(folder)
    except Damaged:
        return set()
    positions = checkpoint.get("positions", [])
    offsets = positions.values() if isinstance(positions, dict) else (at for *_, at in positions)
    return set(checkpoint["log"].split(",")) if any(offsets) else None


def _checkpoint(folder: Path) -> dict[str, Any]:
    with closing(Store(folder, read_only=True)) as store:
        return store.checkpoint


class StoredRecords:
    """What the stopped workers of a data directory had read, in the form that a backup takes."""

    def __init__(self, data: Path) -> None:
        self._folders = _stores(data)
        if not any(self._newest(stage) for stage in SOURCE_STAGES):
            raise MolvaError(f"{data} holds no worker's tables.")

    def changes(self) -> Iterator[Change]:
        for folder in (folder for stage in SOURCE_STAGES for folder in self._newest(stage)):
            with closing(Store(folder, read_only=True)) as store:
                yield from stored_changes(store)

    def crawls(self) -> list[CrawlStatus]:
        found: list[CrawlStatus] = []
        for folder in self._newest("crawl"):
            with closing(Store(folder, read_only=True)) as store:
                found += live_crawls(Tables(store))
        return found

    def _newest(self, stage: str) -> list[Path]:
        """A store for each partition. One that moved between workers has left an older store behind."""
        folders = [folder for folder in self._folders if re.fullmatch(rf"{stage}-\d+", folder.name)]
        try:
            folders.sort(key=lambda folder: _checkpoint(folder).get("time", 0))
        except Damaged as damage:
            raise MolvaError(f"{damage}. Move that folder away to save the rest.") from None
        return sorted({folder.name: folder for folder in folders}.values())
