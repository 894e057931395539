"""Reading request bodies within one memory budget, which counts only the bytes that have arrived."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError

from sinks.api.access import Throttled
from sinks.api.route import Problem

_PIECE = 2**20  # bytes that are decompressed before the budget is asked again


class _Upload:
    def __init__(self) -> None:
        self.data = bytearray()
        self.charged = 0
        self.dropped = False


class Uploads:
    """When the budget is spent, the unfinished upload that has been silent longest is dropped to make room.

    So stalled clients cannot keep others out. Whole bodies are never dropped: while they fill the budget, as they do
    when Kafka is slow, new writes get 429.
    """

    def __init__(self, budget: int) -> None:
        self._budget, self._charged = budget, 0
        self._unfinished: dict[_Upload, None] = {}  # in the order of their latest bytes

    @asynccontextmanager
    async def read(self, request: web.Request) -> AsyncIterator[bytes]:
        """The body, decompressed. It counts against the budget until the block ends."""
        encoding, limit = request.headers.get("Content-Encoding", "").strip().lower(), request.client_max_size
        if encoding not in ("", "identity", *_DECOMPRESSORS):
            raise Problem(415, f"Content-Encoding: {encoding[:40]!r} is not read here; use gzip or deflate")
        if (request.content_length or 0) > limit:
            raise Problem(413, f"body: has {request.content_length} bytes and the limit is {limit}")
        upload = _Upload()
        try:
            body = await self._receive(upload, request)
            if body and encoding in _DECOMPRESSORS:
                body = await self._decompress(upload, _DECOMPRESSORS[encoding](body), limit)
            yield body
        finally:
            self._release(upload)

    async def _receive(self, upload: _Upload, request: web.Request) -> bytes:
        try:
            while (piece := await request.content.readany()) and not upload.dropped:
                self._unfinished.pop(upload, None)
                self._append(upload, piece, request.client_max_size)
                self._unfinished[upload] = None
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            raise Problem(400, "body: is cut short, or not framed as its headers say") from None
        if upload.dropped:
            raise Throttled("The upload was dropped while it stalled, to make room for other writes.", 1)
        self._unfinished.pop(upload, None)
        return _take(upload)

    async def _decompress(self, upload: _Upload, pieces: Iterator[bytes], limit: int) -> bytes:
        try:
            while piece := await asyncio.to_thread(next, pieces, b""):
                self._append(upload, piece, limit)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Problem(400, f"body: cannot be decompressed: {error}") from None
        return _take(upload)

    def _append(self, upload: _Upload, piece: bytes, limit: int) -> None:
        if len(upload.data) + len(piece) > limit:
            raise Problem(413, f"body: is over the limit of {limit} bytes")
        self._make_room(upload, len(piece))
        upload.data += piece
        upload.charged += len(piece)
        self._charged += len(piece)

    def _make_room(self, upload: _Upload, size: int) -> None:
        """A body that is alone may exceed the budget, since it would otherwise never be taken."""
        if self._charged + size <= self._budget:
            return
        kept = self._charged - sum(other.charged for other in self._unfinished)
        if kept + size > self._budget and kept > upload.charged:
            raise Throttled("Too many writes are under way.", 1)
        while self._unfinished and self._charged + size > self._budget:
            silent = next(iter(self._unfinished))
            silent.dropped = True
            self._release(silent)

    def _release(self, upload: _Upload) -> None:
        self._unfinished.pop(upload, None)
        self._charged -= upload.charged
        upload.data, upload.charged = bytearray(), 0


def _take(upload: _Upload) -> bytes:
    data, upload.data = upload.data, bytearray()
    return bytes(data)


def _gunzip(data: bytes) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while piece := file.read(_PIECE):
            yield piece


def _inflate(data: bytes) -> Iterator[bytes]:
    """Clients send `deflate` both with zlib's header and without."""
    stream = zlib.decompressobj(zlib.MAX_WBITS if data[0] & 0x0F == zlib.DEFLATED else -zlib.MAX_WBITS)
    while piece := stream.decompress(data, _PIECE):
        yield piece
        data = stream.unconsumed_tail
    if not stream.eof or stream.unused_data:
        raise EOFError("the body and its deflate stream do not end together")


_DECOMPRESSORS = {"gzip": _gunzip, "x-gzip": _gunzip, "deflate": _inflate}
