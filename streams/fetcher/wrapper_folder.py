"""Watching a folder of wrapper files, and publishing their additions, changes and removals."""

import logging
from pathlib import Path

from processors.extraction.wrappers.model import NAME, parse_wrapper
from sinks.api.service import Service
from topics.errors import Refused

log = logging.getLogger(__name__)


class WrapperFolder:
    def __init__(self, folder: Path, service: Service) -> None:
        self._folder, self._service = folder, service
        self._known: dict[str, bytes] = {}

    async def publish_changes(self) -> None:
        """An invalid file is reported once, and its last valid version stays in use."""
        try:
            paths = [path for path in self._folder.iterdir() if path.suffix == ".toml" and NAME.fullmatch(path.stem)]
            files = {path.stem: path.read_bytes() for path in paths}
        except OSError as error:
            log.warning("The wrappers cannot be read: %s", error)
            return
        for name in sorted(self._known.keys() - files.keys()):
            await self._service.publish_one("decision", {"id": f"wrapper/{name}", "deleted": True})
            del self._known[name]
        for name, data in files.items():
            if self._known.get(name) != data:
                try:
                    await self._service.publish_one("decision", {"id": f"wrapper/{name}", "value": parse_wrapper(data)})
                except Refused as refusal:
                    log.warning("The wrapper %s.toml is left out: %s", name, refusal.detail)
                self._known[name] = data
