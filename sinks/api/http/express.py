"""Answering the smallest reads as they come off the socket, since aiohttp's work on a request is several times theirs.

Only a whole, plain GET that succeeds is answered here. All else goes to aiohttp untouched, so it alone words errors.
"""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from email.utils import formatdate
from functools import lru_cache
from typing import cast

from aiohttp import web
from multidict import CIMultiDict

Answer = Callable[[str, Mapping[str, str]], tuple[bytes, Mapping[str, str]] | None]
"""From a request's target and headers to the body and headers of its answer, or to None."""

_REQUEST = re.compile(rb"GET (/[!$-~]*) HTTP/1\.1\r\n((?:[A-Za-z0-9-]+: [ -~]*\r\n){1,40})\r\n").fullmatch
_LONGEST = 8000  # bytes of a request
_UNUSUAL = ("Content-Length", "Transfer-Encoding", "Upgrade", "Expect")
_REMIND_SECONDS = 60  # aiohttp gets a request this often, or it would close the connection as idle


class Express(asyncio.Protocol):
    """One connection, in front of aiohttp's protocol for it."""

    def __init__(self, ordinary: asyncio.Protocol, answer: Answer) -> None:
        self._ordinary, self._answer = ordinary, answer
        self._free = True  # aiohttp holds no part of a request, so an answer from here is in its turn
        self._lone = False  # it holds one whole request and nothing more
        self._reminder = 0.0
        self._lines = b""  # the last request's headers, which the next mostly repeats
        self._headers: Mapping[str, str] | None = None

    @staticmethod
    def watch(request: web.Request) -> None:
        """Call it in the task in which aiohttp answers a request."""
        connection, task = request.transport and request.transport.get_protocol(), asyncio.current_task()
        if isinstance(connection, Express) and task:
            task.add_done_callback(connection._answered)

    def data_received(self, data: bytes) -> None:
        self._lone = False
        if self._free and len(data) <= _LONGEST and (request := _REQUEST(data)):
            if request[2] != self._lines:
                self._lines, self._headers = request[2], _plain_headers(request[2])
            if self._headers and self._serve(request[1].decode(), self._headers):
                return
            self._lone = bool(self._headers)
        self._free, self._reminder = False, time.monotonic() + _REMIND_SECONDS
        self._ordinary.data_received(data)

    def _serve(self, target: str, headers: Mapping[str, str]) -> bool:
        if time.monotonic() > self._reminder or self._transport.get_write_buffer_size():
            return False
        if not (answer := self._answer(target, headers)):
            return False
        body, own = answer
        lines = "".join([f"{name}: {value}\r\n" for name, value in own.items()])
        head = f"HTTP/1.1 200 OK\r\n{lines}Content-Length: {len(body)}\r\nDate: {_date(int(time.time()))}\r\n\r\n"
        self._transport.write(head.encode() + body)
        return True

    def _answered(self, _: object) -> None:
        self._free = self._lone

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._ordinary.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._ordinary.connection_lost(exc)

    def eof_received(self) -> bool | None:
        return self._ordinary.eof_received()

    def pause_writing(self) -> None:
        self._ordinary.pause_writing()

    def resume_writing(self) -> None:
        self._ordinary.resume_writing()


def _plain_headers(lines: bytes) -> Mapping[str, str] | None:
    """None if one is repeated, or bears on where the request or the connection ends."""
    pairs = [line.split(": ", 1) for line in lines.decode().splitlines()]
    headers = CIMultiDict([(name, value.strip()) for name, value in pairs])
    if len({name.lower() for name in headers}) < len(pairs) or any(name in headers for name in _UNUSUAL):
        return None
    return headers if "Host" in headers and headers.get("Connection", "").lower() in ("", "keep-alive") else None


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, usegmt=True)
