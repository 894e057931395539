"""A worker that runs the records stage also reads the topics that mappings name, each in a thread of its own."""

import asyncio
import threading

from processors.posts.mapping_folder import all_mappings
from streams.app import App
from streams.imports import run_import
from streams.runtime.error_limit import ErrorLimit
from streams.settings import WorkerSettings
from topics.graph import RECORDS
from topics.settings import KafkaSettings, Settings

ROLE = "worker"

_watchers = set[asyncio.Task[None]]()


def install(app: App, settings: Settings) -> None:
    if (stages := settings.get(WorkerSettings).stages) and RECORDS.name not in stages:
        return
    stop, kafka = threading.Event(), settings.get(KafkaSettings)

    async def stop_with_app() -> None:
        try:
            await app.stopping.wait()
        finally:
            stop.set()

    if mappings := [mapping for mapping in all_mappings(settings) if mapping.topic]:
        _watchers.add(asyncio.create_task(stop_with_app()))
    for mapping in mappings:
        limit = ErrorLimit(settings.get(WorkerSettings).max_error_share)
        threading.Thread(target=run_import, args=(mapping, kafka, limit, stop), name=f"import-{mapping.source}").start()
