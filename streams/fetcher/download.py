"""One HTTP request, within the limits on addresses, size and time."""

import asyncio
import errno
import re
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from processors.crawl.addresses import is_public
from processors.crawl.compression import inflate_start
from processors.crawl.sitemaps import HEAD_BYTES, MAX_BYTES, is_sitemap
from streams.fetcher.settings import CrawlSettings
from topics.errors import Refused
from topics.validation.fields import iso
from topics.validation.page_ids import MAX_URL

TRANSIENT = frozenset({"timeout", "connection"})
"""The failure reasons for which a request is retried."""

_HEADERS = ("content-type", "content-encoding", "etag", "last-modified", "location", "retry-after")
_READABLE = re.compile("html|xml|json|text/plain|^$", re.IGNORECASE)
_HEADER_BYTES = 256 * 1024  # a Content-Security-Policy can run to tens of kilobytes
_PRIVATE = "is not a public address"


@dataclass
class Response:
    status: int
    status_line: str
    headers: dict[str, str]  # the few that matter, in lower case
    raw_headers: list[tuple[str, str]]
    body: bytes | None  # still encoded; None if it was not read
    fetched_at: str
    seconds: float
    is_sitemap: bool = False


def user_agent(settings: CrawlSettings) -> str:
    return f"{settings.agent}/0.1 (crawler; obeys robots.txt{f'; +{settings.contact}' if settings.contact else ''})"


class Downloader:
    """The HTTP client. It uses no redirects, cookies or proxy, so every connection passes the address check."""

    def __init__(
        self, settings: CrawlSettings, resolver: AbstractResolver | None, is_allowed: Callable[[str], bool] = is_public
    ) -> None:
        self._settings, self._is_allowed = settings, is_allowed
        self._slots = asyncio.Semaphore(settings.connections)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, resolver=resolver, socket_factory=self._socket, ttl_dns_cache=300),
            headers={"User-Agent": user_agent(settings), "Accept-Encoding": "gzip, deflate"},
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            max_headers=256,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, url: str, headers: dict[str, str], limit: int, *, prefix: bool = False) -> Response:
        """Raises Refused. With `prefix`, a body of any type is read, and cut just past the limit."""
        async with self._slots:
            started = time.monotonic()
            try:
                async with self._session.get(
                    URL(url, encoded=True), headers=headers, allow_redirects=False
                ) as response:
                    return _answer(response, *await _body(response, limit, prefix), time.monotonic() - started)
            except TimeoutError:
                raise Refused("timeout", f"no whole answer came in {self._settings.timeout:g} seconds") from None
            except (aiohttp.ClientError, OSError, ValueError) as error:
                if isinstance(error, aiohttp.ClientConnectorError) and _PRIVATE in str(error.os_error):
                    raise Refused(
                        "private_address", f"the host {_PRIVATE}; --allow-private lets it be fetched"
                    ) from None
                reason = "tls" if isinstance(error, aiohttp.ClientSSLError) else "connection"
                raise Refused(reason, _text(f"{type(error).__name__}: {error}")[:300]) from None

    def _socket(self, address: Any) -> socket.socket:
        """Check the resolved address just before connecting, so that DNS rebinding cannot get around the check."""
        family, kind, protocol, _, (host, *_) = address
        if not (self._settings.allow_private or self._is_allowed(host)):
            raise OSError(errno.EPERM, f"{host} {_PRIVATE}")
        return socket.socket(family, kind, protocol)


async def _body(response: aiohttp.ClientResponse, limit: int, prefix: bool) -> tuple[bytes | None, bool]:
    """The body if it is worth reading, and whether it is a sitemap. Those come under any type, with their own limit."""
    if response.status not in (200, 203):
        return None, False
    body = bytearray()

    async def read_past(size: int) -> None:
        while len(body) <= size and (chunk := await response.content.read(2**16)):
            body.extend(chunk)

    content_type = response.headers.get("Content-Type", "")
    if not prefix and content_type.startswith(("image/", "audio/", "video/")):
        return None, False
    await read_past(2 * HEAD_BYTES)
    start = inflate_start(bytes(body), response.headers.get("Content-Encoding", ""), 2 * HEAD_BYTES)
    if sitemap := not prefix and is_sitemap(start):
        limit = MAX_BYTES
    elif not (prefix or _READABLE.search(content_type)):
        return None, False
    if prefix or (response.content_length or 0) <= limit:
        await read_past(limit)
        if prefix or len(body) <= limit:
            return bytes(body), sitemap
    raise Refused("too_large", f"the answer has more than {limit} bytes")


def _answer(response: aiohttp.ClientResponse, body: bytes | None, sitemap: bool, seconds: float) -> Response:
    given = response.headers
    headers = {name: _text(given[name]) for name in _HEADERS if name in given and len(given[name]) <= MAX_URL}
    if tags := given.getall("X-Robots-Tag", None):
        headers["x-robots-tag"] = _text("\n".join(tags))[:MAX_URL]
    raw = [(_text(name), _text(value)) for name, value in given.items()]
    line = f"{response.status} {(response.reason or '').encode('ascii', 'replace').decode()}"
    return Response(response.status, line, headers, raw, body, iso(datetime.now(UTC)), seconds, sitemap)


def _text(header: str) -> str:
    """Bytes that are not UTF-8 become percent-escapes, which is what they mean in a Location."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", header)
