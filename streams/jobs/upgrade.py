"""Removing the topics and stores of format 1 once the upgrade is done. They hold texts that no erasure would reach."""

import asyncio
import logging
import shutil
from contextlib import closing, suppress
from pathlib import Path

from confluent_kafka import KafkaException, TopicPartition

from processors.state.settings import StorageSettings
from streams.app import App
from topics import retired
from topics.catalogue import REVIEWS
from topics.errors import MolvaError
from topics.graph import RECORDS
from topics.kafka import clients
from topics.kafka.progress import BUSY
from topics.kafka.provision import delete_named, retired_topics
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

ROLE = "worker"


def install(app: App, settings: Settings) -> None:
    kafka = settings.get(KafkaSettings)
    left = list(retired_topics(kafka))

    async def clean_up_when_done() -> None:
        is_done = bool(left) and await asyncio.to_thread(_is_done, kafka)
        if is_done:
            await asyncio.to_thread(_clean_up, kafka, left, Path(settings.get(StorageSettings).data))
            left.clear()

    if left:
        app.timer(2.0)(clean_up_when_done)


def _is_done(kafka: KafkaSettings) -> bool:
    """A partition of the records stage commits offsets only after its conversion, and is busy during its rescan."""
    wanted = [TopicPartition(kafka.name(REVIEWS.name), partition) for partition in range(kafka.partitions)]
    with closing(clients.group_observer(kafka, RECORDS.name)) as observer, suppress(KafkaException):
        return all(tp.offset >= 0 and tp.metadata != BUSY for tp in observer.committed(wanted, 10))
    return False


def _clean_up(kafka: KafkaSettings, topics: list[str], data: Path) -> None:
    for stage in retired.STAGES:
        for folder in data.glob(f"stages/{stage}-*"):
            shutil.rmtree(folder, ignore_errors=True)
    try:
        delete_named(kafka, topics)
        log.info("The upgrade to format 2 is done, and the topics of format 1 are deleted.")
    except MolvaError as error:
        names = ", ".join(map(kafka.name, topics))
        log.warning("The upgrade to format 2 is done. Delete %s, which hold old texts. %s", names, error)
