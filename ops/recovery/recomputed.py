"""A system recomputed in this process, which answers as the query service does."""

import asyncio
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from sinks.api.server import all_routes
from sinks.api.service import Service
from streams.local import LocalGateway, LocalRunner
from streams.recovery.replay import in_chunks
from topics.events import Change
from topics.settings import Settings


class Recomputed:
    def __init__(self, settings: Settings, folder: Path) -> None:
        # Results do not depend on the partition count, and one partition is the least work.
        settings = settings.overlay(storage={"data": str(folder)}, kafka={"partitions": 1})
        self._runner = LocalRunner(settings, jobs=())
        self._service = Service(settings, LocalGateway(self._runner), self._runner.sinks)
        self._routes = {route.path: route for route in all_routes() if route.method == "GET"}

    def take(self, changes: Iterable[Change]) -> int:
        count = 0
        for chunk, messages in in_chunks(changes, 1):
            self._runner.send(messages)
            self._runner.settle()
            count += len(chunk)
        return count

    def object_of(self, review_id: str) -> str | None:
        review = self._service.documents().reviews.get(review_id)
        return review.object_id if review else None

    def get(self, path: str, /, **query: object) -> Any:
        route = self._routes[path]
        given = {name: str(value) for name, value in query.items() if value is not None}
        result = route.handler(self._service, msgspec.convert(given, route.types["query"], strict=False))
        return msgspec.json.decode(msgspec.json.encode(asyncio.run(result) if inspect.iscoroutine(result) else result))

    def items(self, path: str) -> Iterator[dict[str, Any]]:
        listing = self.get(path, limit=1000)
        yield from listing["items"]
        while listing["next"]:
            listing = self.get(path, limit=1000, cursor=listing["next"])
            yield from listing["items"]

    def close(self) -> None:
        self._runner.close()
