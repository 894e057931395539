"""A worker's fetcher: a queue for each host, on an event loop of its own that starts with the first crawl."""

import asyncio
import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from processors.urls import authority_of
from streams.fetcher.download import Downloader
from streams.fetcher.host import ROBOTS_SECONDS, Host, Unwanted
from streams.fetcher.settings import CrawlSettings
from streams.fetcher.warc import warc_folder
from topics.catalogue import FRONTIER
from topics.errors import Unavailable
from topics.internal.crawls import Failure, Fetch, Fetched, Step, Wake
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

if TYPE_CHECKING:
    from aiohttp.abc import AbstractResolver

log = logging.getLogger(__name__)


class Job(NamedTuple):
    partition: int
    fetch: Fetch
    wanted: Callable[[], bool]


class Fetcher:
    """Its public methods may be called from any thread, and return at once."""

    def __init__(
        self,
        settings: Settings,
        send: Callable[[Sequence[Message]], object],
        resolver: "AbstractResolver | None" = None,
    ) -> None:
        self._crawl, self._send, self._resolver = settings.get(CrawlSettings), send, resolver
        # A page travels in base64, along with its headers.
        self._limit = (settings.get(KafkaSettings).event_bytes - 32 * 1024) * 3 // 4
        self._warc = warc_folder(settings) if self._crawl.warc else None
        self._jobs: dict[tuple[str, str], Job] = {}  # by crawl and URL, while queued or in flight
        self._queues: dict[str, deque[tuple[str, str]]] = defaultdict(deque)
        self._hosts: dict[str, Host] = {}
        self._active: dict[str, int] = defaultdict(int)
        self._alarms: dict[str, asyncio.TimerHandle] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._downloader: Downloader | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        self._senders = ThreadPoolExecutor(16, "frontier")  # apart from the loop's own, which slow DNS can fill

    def submit(self, job: Job) -> None:
        self._call(self._enqueue, job)

    def post(self, partition: int, step: Step) -> None:
        self._call(lambda: self._spawn(self._post(partition, step)))

    def wake(self, partition: int, crawl: str, due: float) -> None:
        """Send a Wake at a wall-clock time, replacing the crawl's earlier alarm."""

        def set_alarm() -> None:
            if earlier := self._alarms.pop(crawl, None):
                earlier.cancel()
            self._alarms[crawl] = asyncio.get_running_loop().call_later(max(0, due - time.time()), ring)

        def ring() -> None:
            del self._alarms[crawl]
            self.post(partition, Wake(crawl))

        self._call(set_alarm)

    def close(self) -> None:
        """Drop all work and wait until nothing runs. What was pending is the next owner's to fetch."""
        if loop := self._loop:
            asyncio.run_coroutine_threadsafe(self._shut_down(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
        self._senders.shutdown(wait=False, cancel_futures=True)

    async def _shut_down(self) -> None:
        self._queues.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._downloader:
            await self._downloader.close()

    def _call(self, function: Callable[..., object], *arguments: object) -> None:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="fetcher", daemon=True).start()
        self._loop.call_soon_threadsafe(function, *arguments)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _enqueue(self, job: Job) -> None:
        key, name = (job.fetch.crawl, job.fetch.url), authority_of(job.fetch.url)
        if key not in self._jobs:
            self._queues[name].append(key)
        self._jobs[key] = job
        if name not in self._hosts:
            self._downloader = self._downloader or Downloader(self._crawl, self._resolver)
            self._hosts[name] = Host(self._crawl, self._downloader, self._warc, self._limit)
            asyncio.get_running_loop().call_later(ROBOTS_SECONDS, self._forget, name)
        self._fill(name)

    def _fill(self, name: str) -> None:
        while self._queues[name] and self._active[name] < self._hosts[name].pace.connections:
            self._active[name] += 1
            self._spawn(self._run(name, self._queues[name].popleft()))

    def _forget(self, name: str) -> None:
        if self._active[name] or self._hosts[name].pace.ready_at > time.monotonic():
            asyncio.get_running_loop().call_later(ROBOTS_SECONDS, self._forget, name)
        else:
            del self._hosts[name], self._active[name], self._queues[name]

    async def _run(self, name: str, key: tuple[str, str]) -> None:
        """Fetch one URL.

        Its connection slot is held until Kafka has the response, which bounds refetches on a crash.
        """
        job = self._jobs[key]
        try:
            with suppress(Unwanted):
                await self._post(job.partition, await self._fetch(name, key))
        finally:
            self._active[name] -= 1
            # It may have been submitted again meanwhile, for a new round or by a new owner.
            if (latest := self._jobs.pop(key)) is not job and latest.wanted():
                self._enqueue(latest)
            self._fill(name)

    async def _fetch(self, name: str, key: tuple[str, str]) -> Fetched:
        job = self._jobs[key]
        try:
            return await self._hosts[name].fetch(job.fetch, job.wanted)
        except Unwanted:
            raise
        except Exception as error:  # or the URL would stay pending, and its crawl would never end
            log.exception("Fetching from %s failed", name)
            return Fetched(*key, failure=Failure(key[1], "processor_error", repr(error)[:200]))

    async def _post(self, partition: int, step: Step) -> None:
        message = Message(FRONTIER.name, partition, None, FRONTIER.encode(step))
        while True:
            try:
                await asyncio.get_running_loop().run_in_executor(self._senders, self._send, [message])
            except Unavailable as error:
                log.warning("The crawler waits for Kafka: %s", error)
                await asyncio.sleep(1)
            else:
                return
