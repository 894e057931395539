"""Polite fetching from one host: robots.txt, rate limiting and retries."""

import asyncio
import gzip
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from prometheus_client import Counter, Histogram

from processors.crawl.compression import inflate
from processors.crawl.pace import Pace, retry_after
from processors.crawl.robots import MAX_ROBOTS_BYTES, Robots, parse_robots
from processors.crawl.sitemaps import GZIP, MAX_BYTES
from processors.urls import authority_of
from streams.fetcher.download import TRANSIENT, Downloader, Response
from streams.fetcher.settings import CrawlSettings
from streams.fetcher.warc import WarcFolder
from topics.errors import Refused
from topics.internal.crawls import Failure, Fetch, Fetched
from topics.validation.page_ids import normalize_url

log = logging.getLogger(__name__)

REQUESTS = Counter("molva_crawl_requests", "Requests of the crawler, by class of status or as error.", ["status"])
SECONDS = Histogram("molva_crawl_request_seconds", "Time to a whole answer.")
WARC_ERRORS = Counter("molva_crawl_warc_errors", "Answers that could not be written to a WARC file.")

ROBOTS_SECONDS = 3600
_UNREACHABLE_SECONDS = 30
_ROBOTS_REDIRECTS = 5
_DOWN = 10  # failures in a row, after which robots.txt is asked again to learn whether the host is down


class Unwanted(Exception):
    """The crawl was cancelled, or another worker has taken the host."""


@dataclass
class _CachedRobots:
    robots: Robots | Refused
    until: float
    crawls: set[str]  # a new crawl reads robots.txt anew


class Host:
    def __init__(self, settings: CrawlSettings, downloader: Downloader, warc: WarcFolder | None, limit: int) -> None:
        """`limit` is the largest body that a message can carry."""
        self._settings, self._downloader, self._warc = settings, downloader, warc
        self._limit, self._message_limit = min(settings.max_bytes, limit), limit
        self.pace = Pace(settings.delay, settings.host_connections)
        self._cached_robots: dict[str, _CachedRobots] = {}  # by scheme
        self._robots_lock, self._turn = asyncio.Lock(), asyncio.Lock()

    async def fetch(self, fetch: Fetch, wanted: Callable[[], bool]) -> Fetched:
        result = Fetched(fetch.crawl, fetch.url)
        try:
            robots = await self._robots(fetch, wanted)
            result.sitemaps = robots.sitemaps if fetch.sitemaps else []
            if not robots.allows(fetch.url):
                raise Refused("disallowed", "robots.txt does not allow it")
            conditions = {"If-None-Match": fetch.etag, "If-Modified-Since": fetch.modified}
            answer = await self._get(fetch.url, {name: value for name, value in conditions.items() if value}, wanted)
            coding = answer.headers.get("content-encoding", "")
            if answer.body and answer.is_sitemap:
                result.body = await asyncio.to_thread(_packed_sitemap, answer.body, coding, self._message_limit)
            elif answer.body is not None:
                result.body = inflate(answer.body, coding, self._limit)
            result.status, result.headers, result.fetched_at = answer.status, answer.headers, answer.fetched_at
            await self._keep(fetch.url, answer)
        except Refused as refusal:
            result.failure = Failure(fetch.url, refusal.reason, refusal.detail)
        return result

    async def _keep(self, url: str, answer: Response) -> None:
        if self._warc and (answer.body is not None or answer.status >= 300):
            try:
                await asyncio.to_thread(self._warc.write, url, answer)
            except (OSError, ValueError) as error:  # the page itself is safe in Kafka
                WARC_ERRORS.inc()
                log.warning("An answer is not in the WARC files: %s", error)

    async def _robots(self, fetch: Fetch, wanted: Callable[[], bool]) -> Robots:
        scheme = fetch.url.partition(":")[0]
        async with self._robots_lock:
            cached = self._cached_robots.get(scheme)
            down = cached and isinstance(cached.robots, Robots) and self.pace.failures >= _DOWN
            if not cached or down or time.monotonic() > cached.until or fetch.crawl not in cached.crawls:
                crawls = {fetch.crawl, *(cached.crawls if cached and len(cached.crawls) < 1000 else ())}
                try:
                    robots = await self._read_robots(f"{scheme}://{authority_of(fetch.url)}/robots.txt", wanted)
                    cached, self.pace.crawl_delay = _CachedRobots(robots, ROBOTS_SECONDS, crawls), robots.delay
                except Refused as refusal:
                    cached = _CachedRobots(refusal, _UNREACHABLE_SECONDS, crawls)
                cached.until += time.monotonic()
                self._cached_robots[scheme] = cached
        if isinstance(refused := cached.robots, Refused):
            if refused.reason == "private_address":
                raise Refused(refused.reason, refused.detail)
            raise Refused("robots_unreachable", f"robots.txt cannot be read, which forbids all: {refused.detail}")
        return refused

    async def _read_robots(self, url: str, wanted: Callable[[], bool]) -> Robots:
        for _ in range(_ROBOTS_REDIRECTS + 1):
            answer = await self._get(url, {"Accept-Encoding": "identity"}, wanted, robots=True)
            if _is_transient(answer):
                raise Refused("http_error", f"the answer has status {answer.status}")
            if answer.body is not None:
                body = inflate(answer.body, answer.headers.get("content-encoding", ""), 32 * MAX_ROBOTS_BYTES)
                return parse_robots(body, self._settings.agent)
            moved = 300 <= answer.status < 400 and normalize_url(answer.headers.get("location", ""), url)
            if not moved:
                break
            url = moved
        return Robots()

    async def _get(
        self, url: str, headers: dict[str, str], wanted: Callable[[], bool], robots: bool = False
    ) -> Response:
        """Request with retries. Returns the first response that is not a transient error, or else the last."""
        tries = self._settings.retries
        while True:
            await self._wait_for_turn(wanted)
            try:
                answer = await self._downloader.get(
                    url, headers, MAX_ROBOTS_BYTES if robots else self._limit, prefix=robots
                )
            except Refused as refusal:
                REQUESTS.labels("error").inc()
                if refusal.reason in TRANSIENT:
                    self.pace.failed(time.monotonic())
                if refusal.reason not in TRANSIENT or not tries:
                    raise
            else:
                REQUESTS.labels(f"{min(answer.status // 100, 5)}xx").inc()
                SECONDS.observe(answer.seconds)
                if not _is_transient(answer):
                    self.pace.answered(time.monotonic(), answer.seconds)
                    return answer
                self.pace.failed(time.monotonic(), retry_after(answer.headers.get("retry-after"), datetime.now(UTC)))
                if not tries:
                    return answer
            tries -= 1

    async def _wait_for_turn(self, wanted: Callable[[], bool]) -> None:
        async with self._turn:
            while (is_wanted := wanted()) and (left := self.pace.ready_at - time.monotonic()) > 0:
                await asyncio.sleep(min(left, 1))
            if not is_wanted:
                raise Unwanted
            self.pace.start(time.monotonic())


def _packed_sitemap(body: bytes, coding: str, limit: int) -> bytes:
    """A sitemap may be larger than a message, so it travels gzipped."""
    body = inflate(body, coding, MAX_BYTES)
    if len(body := body if body.startswith(GZIP) else gzip.compress(body, 3)) > limit:
        raise Refused("too_large", f"the sitemap has more than {limit} bytes even when gzipped")
    return body


def _is_transient(answer: Response) -> bool:
    return answer.status in (408, 429) or answer.status >= 500
