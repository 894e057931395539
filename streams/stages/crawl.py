"""The crawl stage. A partition owns the frontiers of some crawls, and the fetching from some hosts for all crawls.

Fetching is too slow for a transaction, so a URL is stored as pending and then submitted to the worker's fetcher. The
response comes back through the frontier topic. After a crash, the pending URLs are submitted again.
"""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec
from prometheus_client import Counter

from processors.crawl.frontier import Crawl
from processors.crawl.visit import Visit, visit
from processors.extraction.wrappers.registry import WrapperRegistry
from processors.urls import authority_of
from streams.fetcher.fetcher import Job
from streams.fetcher.settings import CrawlSettings
from streams.runtime.dead_letters import NOT_THE_EVENTS_FAULT
from streams.stage import Context, Stage
from topics.catalogue import CRAWLS, EXTRACTION, FRONTIER, PAGES
from topics.errors import Unavailable
from topics.internal.crawls import Cancel, Done, Drop, Failure, Fetch, Fetched, Found, Resume, Start, Step, Wake
from topics.packing import unpack
from topics.topic import Topic

URLS = Counter("molva_crawl_urls", "URLs that the crawler is done with.", ["outcome"])
FAILURES = Counter("molva_crawl_failures", "URLs that the crawler gave up on.", ["reason"])

_TARGETS_PER_MESSAGE = 200


class Crawler(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._pending = context.tables.records("pending", Fetch)
        self._alarms = context.tables.records("alarms", float)  # when each crawl is to be woken
        self._wrappers, self._agent = WrapperRegistry(context.tables), context.settings.get(CrawlSettings).agent
        self._owner = uuid.uuid4().hex
        if context.fetcher and (next(self._pending.scan(), None) or next(self._alarms.scan(), None)):
            context.fetcher.post(context.partition, Resume(self._owner))

    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        if topic is EXTRACTION:
            for part in (part for part in records if part.role == "wrapper"):
                self._wrappers.put(part.id.partition("/")[2], unpack(part.body, dict[str, Any]) if part.body else None)
            return
        crawls, now = dict[str, Crawl](), datetime.now(UTC)
        for step in records:
            if isinstance(step, Fetch | Fetched | Drop | Resume):
                self._host_step(step)
            else:
                self._crawl_step(step, crawls, now)
        for crawl in crawls.values():
            self._advance(crawl, now)

    def _crawl_step(self, step: Step, crawls: dict[str, Crawl], now: datetime) -> None:
        assert not isinstance(step, Resume)
        crawl = crawls.get(step.crawl) or Crawl.load(self.context.tables, step.crawl)
        if crawl is None and isinstance(step, Start):
            crawl = Crawl.start(self.context.tables, step.crawl, step.request, now, step.status)
        if crawl is None:
            return
        crawls[step.crawl] = crawl
        if isinstance(step, Found):
            crawl.found(step)
        elif isinstance(step, Done):
            crawl.done(step)
        elif isinstance(step, Cancel):
            crawl.cancel(now)
            for partition in range(self.context.partitions):
                self.context.send_to(FRONTIER, partition, Drop(step.crawl))

    def _advance(self, crawl: Crawl, now: datetime) -> None:
        for fetch in crawl.advance(now):
            self.context.send(FRONTIER, authority_of(fetch.url), fetch)
        status = crawl.status
        self.context.send(CRAWLS, status.id, status)
        if crawl.has_slices_left:
            self.context.send(FRONTIER, status.id, Wake(status.id))
        due = datetime.fromisoformat(status.next_at).timestamp() if status.next_at else None
        if due or self._alarms.get(status.id):
            self._alarms.put(status.id, due)
        if due:
            self._set_alarm(status.id, due)

    def _host_step(self, step: Fetch | Fetched | Drop | Resume) -> None:
        if isinstance(step, Fetch):
            self._pending.put(_key(step), step)
            self._submit(step)
        elif isinstance(step, Fetched):
            if fetch := self._pending.get(_key(step)):
                self._pending.put(_key(step), None)
                self._report(fetch, step)
        elif isinstance(step, Drop):
            for key, _ in list(self._pending.scan(f"{step.crawl}\0")):
                self._pending.put(key, None)
        elif step.owner == self._owner:
            for _, fetch in self._pending.scan():
                self._submit(fetch)
            for crawl, due in self._alarms.scan():
                self._set_alarm(crawl, due)

    def _report(self, fetch: Fetch, answer: Fetched) -> None:
        context = self.context
        try:
            seen = visit(fetch, answer, self._wrappers.choose(fetch.url)[1], self._agent)
        except NOT_THE_EVENTS_FAULT:
            raise
        except Exception as error:  # as a dead letter it would stay pending, and be fetched for ever
            seen = Visit("failed", failure=Failure(fetch.url, "processor_error", repr(error)[:200]))
        if event := seen.event(answer):
            value = msgspec.json.encode(event)
            context.send_encoded(PAGES, fetch.url, value)
        for start in range(0, len(seen.targets), _TARGETS_PER_MESSAGE):
            found = Found(fetch.crawl, fetch.url, seen.targets[start : start + _TARGETS_PER_MESSAGE])
            context.send(FRONTIER, fetch.crawl, found)
        context.send(FRONTIER, fetch.crawl, seen.report(answer))
        context.on_commit.append(URLS.labels(seen.outcome).inc)
        if seen.failure and seen.outcome == "failed":
            context.on_commit.append(FAILURES.labels(seen.failure.reason).inc)

    def _submit(self, fetch: Fetch) -> None:
        if fetcher := self.context.fetcher:
            job = Job(self.context.partition, fetch, partial(self._is_pending, _key(fetch)))
            self.context.on_commit.append(partial(fetcher.submit, job))

    def _set_alarm(self, crawl: str, due: float) -> None:
        if fetcher := self.context.fetcher:
            self.context.on_commit.append(partial(fetcher.wake, self.context.partition, crawl, due))

    def _is_pending(self, key: str) -> bool:
        """Called from the fetcher's thread. A closed store means that another worker owns the partition now."""
        try:
            return self._pending.table.get(key.encode()) is not None
        except Unavailable:
            return False


def _key(step: Fetch | Fetched) -> str:
    return f"{step.crawl}\0{step.url}"


STAGE = Crawler
