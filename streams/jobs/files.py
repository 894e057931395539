"""Removing files that hold text which an erasure cannot reach: old WARC files, and abandoned working folders."""

import asyncio
import logging

from streams.app import App
from streams.fetcher.warc import warc_folder
from streams.recovery.scratch import remove_abandoned
from topics.settings import Settings

log = logging.getLogger(__name__)

ROLE = "worker"


def install(app: App, settings: Settings) -> None:
    warc = warc_folder(settings)  # also with crawl.warc off, for the files of earlier crawls

    def remove() -> None:
        remove_abandoned()
        try:
            warc.expire()
        except OSError as error:
            log.warning("Old WARC files cannot be removed: %s", error)

    async def remove_old_files() -> None:
        await asyncio.to_thread(remove)

    remove()
    app.timer(3600.0)(remove_old_files)
