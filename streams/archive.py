"""The archive role: one sink on its own, which writes Parquet files."""

import asyncio
from contextlib import closing
from pathlib import Path

from sinks.archive.sink import NODE, STATE, ArchiveSink
from streams.app import App
from streams.sink_feed import SinkFeed
from topics.provision import ensure_topics
from topics.publisher import Publisher
from topics.settings import KafkaSettings, Settings


def catch_up(settings: Settings, folder: Path) -> None:
    """Archive all that the topics hold now."""
    with closing(_feed(_own(settings, folder))) as feed:
        while not feed.caught_up:
            if batch := feed.poll():
                feed.run(batch)
        assert isinstance(feed.sink, ArchiveSink)
        feed.sink.flush()
        feed.sink.store.compact()  # no process stays behind to drop the bytes of what was erased


def follow(settings: Settings, folder: Path) -> None:
    """Keep the archive up to date until SIGTERM or SIGINT."""

    async def run(own: Settings) -> None:
        app = App("molva-archive")
        app.host(_feed(own))
        app.install_jobs("archive", own)
        await app.run_until_stopped()

    asyncio.run(run(_own(settings, folder)))


def _own(settings: Settings, folder: Path) -> Settings:
    return settings.overlay(storage={"data": str(folder / STATE)})


def _feed(settings: Settings) -> SinkFeed:
    kafka = settings.get(KafkaSettings)
    return SinkFeed(NODE, settings, ensure_topics(kafka), Publisher(kafka))
