"""Watching the folder of wrapper files."""

from contextlib import suppress
from pathlib import Path

from sinks.api.service import Service
from streams.app import App
from streams.fetcher.settings import CrawlSettings
from streams.fetcher.wrapper_folder import WrapperFolder
from topics.errors import MolvaError, Unavailable

ROLE = "serve"


def install(app: App, service: Service, gateway: object) -> None:
    if not (name := service.settings.get(CrawlSettings).wrappers):
        return
    if not Path(name).is_dir():
        raise MolvaError(f"crawl.wrappers names {name}, which is not a folder.")
    folder = WrapperFolder(Path(name), service)

    async def publish_wrappers() -> None:
        with suppress(Unavailable):
            await folder.publish_changes()

    app.timer(2.0)(publish_wrappers)
