"""The archive role: one sink on its own, which writes Parquet files."""

import gc
from contextlib import closing, suppress
from pathlib import Path

from sinks.archive.sink import NODE, STATE, ArchiveSink
from streams.app import App, run_role
from streams.runtime.sink_loop import SinkLoop
from topics.errors import Damaged, MolvaError
from topics.kafka.provision import ensure_topics
from topics.kafka.publisher import Publisher
from topics.settings import KafkaSettings, Settings


def catch_up(settings: Settings, folder: Path, *, force: bool = False) -> None:
    """Archive all that the topics hold now. `force` replaces files even if the topics lack what they hold."""
    with suppress(Damaged):
        return _catch_up(_own(settings, folder), force)
    gc.collect()  # the failed scan keeps the store open, which is now rebuilt as it opens
    return _catch_up(_own(settings, folder), force)


def _catch_up(settings: Settings, force: bool) -> None:
    with closing(_feed(settings)) as loop:
        while not loop.caught_up:
            if batch := loop.poll():
                loop.run(batch)
            if loop.problem:
                raise MolvaError(loop.problem)
        assert isinstance(loop.sink, ArchiveSink)
        if loop.sink.replacing:
            loop.sink.drop_old_files(force=force)
        loop.sink.flush()
        loop.sink.store.compact()  # no process stays behind to drop the bytes of what was erased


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


def _feed(settings: Settings) -> SinkLoop:
    kafka = settings.get(KafkaSettings)
    return SinkLoop(NODE, settings, ensure_topics(kafka), Publisher(kafka))
