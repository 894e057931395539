"""The archive role: one sink on its own, which writes Parquet files."""

import gc
from contextlib import closing, suppress
from pathlib import Path

from sinks.archive.sink import NODE, STATE, ArchiveSink
from streams.app import App, run_role
from streams.sink_feed import SinkFeed
from topics.errors import Damaged, MolvaError
from topics.provision import ensure_topics
from topics.publisher import Publisher
from topics.settings import KafkaSettings, Settings


def catch_up(settings: Settings, folder: Path, *, force: bool = False) -> None:
    """Archive all that the topics hold now. `force` replaces files even if the topics lack what they hold."""
    with suppress(Damaged):
        return _catch_up(_own(settings, folder), force)
    gc.collect()  # the failed scan keeps the store open, which is now rebuilt as it opens
    return _catch_up(_own(settings, folder), force)


def _catch_up(settings: Settings, force: bool) -> None:
    with closing(_feed(settings)) as feed:
        while not feed.caught_up:
            if batch := feed.poll():
                feed.run(batch)
            if feed.problem:
                raise MolvaError(feed.problem)
        assert isinstance(feed.sink, ArchiveSink)
        if feed.sink.replacing:
            feed.sink.drop_old_files(force=force)
        feed.sink.flush()
        feed.sink.store.compact()  # no process stays behind to drop the bytes of what was erased


def follow(settings: Settings, folder: Path, *, force: bool = False) -> None:
    """Keep the archive up to date until SIGTERM or SIGINT."""

    async def run(own: Settings) -> None:
        app = App("molva-archive")
        app.host(_feed(own))
        app.install_jobs("archive", own)
        await app.run_until_stopped()

    catch_up(settings, folder, force=force)
    run_role(run(_own(settings, folder)))


def _own(settings: Settings, folder: Path) -> Settings:
    return settings.overlay(storage={"data": str(folder / STATE)})


def _feed(settings: Settings) -> SinkFeed:
    kafka = settings.get(KafkaSettings)
    return SinkFeed(NODE, settings, ensure_topics(kafka), Publisher(kafka))
