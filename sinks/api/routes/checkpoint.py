"""Handing this replica's tables to another."""

import asyncio
import io
import logging
from typing import IO, Any, cast

from aiohttp import web

from sinks.api.route import Read, Route
from sinks.api.service import Service
from sinks.checkpoint import write_checkpoint
from topics.errors import Unavailable

log = logging.getLogger(__name__)


class _Body(io.RawIOBase):
    """Lets a thread write to a response, no faster than the client reads."""

    def __init__(self, response: web.StreamResponse) -> None:
        self._response, self._loop = response, asyncio.get_running_loop()

    def write(self, data: Any) -> int:
        asyncio.run_coroutine_threadsafe(self._response.write(bytes(data)), self._loop).result(300)
        return len(data)


async def checkpoint(service: Service, query: Read, request: web.Request) -> web.StreamResponse:
    """This replica's tables as a tar file, for `molva serve --checkpoint`."""
    await service.gateway.check(writes=False)
    response = web.StreamResponse(headers={"Content-Type": "application/x-tar"})
    await response.prepare(request)
    stores = [sink.store for sink in service.sinks.values()]
    try:
        await asyncio.to_thread(write_checkpoint, stores, cast(IO[bytes], _Body(response)))
    except (OSError, Unavailable) as error:  # too late for a status; the reader finds the file's end missing
        log.warning("A checkpoint was cut short: %s", error)
        response.force_close()
    return response


ROUTES = [Route("GET", "/v1/checkpoint", checkpoint, scope="admin")]
