"""Settles the versions of pages, and reads text, links, reviews and objects out of the newest."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from prometheus_client import Counter

from processors.conflicts import first_received, merge
from processors.extraction.page import Content, extract
from processors.extraction.wrappers.shelf import Shelf
from streams.isolation import NOT_THE_EVENTS_FAULT, dead_letter
from streams.stage import Context, Stage
from streams.versions import keep_own
from topics.catalogue import CHANGES, DEAD_LETTERS, EXTRACTION, LINKS, PAGE_CHANGES, WRAPPERS
from topics.events import Arrival, Change, Kind, Record, Version
from topics.packing import digest, pack, unpack
from topics.pages import Page
from topics.parts import Part
from topics.topic import Message, Topic
from topics.urls import matches

SKIPPED_LINKS = Counter("molva_links_skipped", "Links that extraction left out.", ["reason"])
WRAPPER_PAGES = Counter("molva_wrapper_pages", "Pages that a wrapper was run on.", ["wrapper"])
WRAPPER_REVIEWS = Counter("molva_wrapper_reviews", "Reviews that a wrapper found.", ["wrapper"])

_SLICE_PAGES, _SLICE_BYTES = 200, 8 * 2**20


class Extract(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._pages = context.tables.records("pages", Change)
        self._found = context.tables.records("found", list[tuple[Kind, str]])
        self._sweeps = context.tables.records("sweeps", str)  # by URL pattern, the last page that was read again
        self._shelf = Shelf(context.tables)

    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        if topic is EXTRACTION:
            for part in records:
                self._obey(part)
            return
        for change in keep_own(self.context, records, PAGE_CHANGES):
            last = self._pages.get(change.id)
            if (page := merge(last, change)) != last:
                self._pages.put(page.id, page)
                if last is None or (page.version, _slot_arrival(page)) != (last.version, _slot_arrival(last)):
                    self._read(page)

    def rescan(self, cursor: bytes) -> bytes | None:
        pattern, after = next(self._sweeps.scan(), (None, ""))
        if pattern is None:
            return None
        size = 0
        for count, (key, row) in enumerate(self._pages.table.scan(pattern.partition("*")[0].encode(), after.encode())):
            if matches(pattern, key.decode()):
                self._read_again(unpack(row, Change))
            if (size := size + len(row)) > _SLICE_BYTES or count >= _SLICE_PAGES:
                self._sweeps.put(pattern, key.decode())
                return b""
        self._sweeps.put(pattern, None)
        return b""

    def _obey(self, part: Part) -> None:
        """A wrapper's pages are read again, so that it does not matter which of them came first."""
        subject = part.id.partition("/")[2]
        if part.role == "wrapper":
            values = None if part.body is None else unpack(part.body, dict[str, Any])
            patterns = self._shelf.put(subject, values)
            if self.context.partition_of(subject) == self.context.partition:
                self.context.send(WRAPPERS, subject, values)
        else:
            patterns = [subject] if part.body is not None else []
        for pattern in patterns:
            self._sweeps.put(pattern, "")
            self.context.request_rescan()

    def _read_again(self, change: Change) -> None:
        try:
            if change.record is not None:
                self._read(change)
        except NOT_THE_EVENTS_FAULT:
            raise
        except Exception as error:  # the page keeps what was last read from it
            origin = Message(PAGE_CHANGES.name, self.context.partition, None, None)
            letter = dead_letter("extract", origin, PAGE_CHANGES.encode(change), error)
            self.context.send(DEAD_LETTERS, change.id, letter)

    def _read(self, change: Change) -> None:
        url, found, links = change.id, dict[tuple[Kind, str], Record](), None
        if isinstance(change.record, Page):
            name, wrapper = self._shelf.choose(url)
            content = extract(change.record, wrapper)
            found["page", url], links = content.text, content.links
            found |= {("object", record.id): record for record in content.objects}
            found |= {("review", record.id): record for record in content.reviews}
            self.context.on_commit.append(partial(_count, content, name))
        self.context.send(LINKS, url, links)
        for kind, key in dict.fromkeys([*(self._found.get(url) or ()), *found]):
            record = found.get((kind, key))
            version = Version(change.version.time, record is None, 0, digest(pack(record)))
            self.context.send(CHANGES, key, Change(kind, key, version, record, url, _slot_arrival(change)))
        self._found.put(url, list(found) or None)


def _slot_arrival(page: Change) -> Arrival:
    """What is found on a page dates from the page's first arrival, so a repeat of the page need not be read."""
    return Arrival(first_received(page), page.arrival.undated)


def _count(content: Content, wrapper: str | None) -> None:
    for reason, count in content.skipped_links.items():
        SKIPPED_LINKS.labels(reason).inc(count)
    if wrapper:
        WRAPPER_PAGES.labels(wrapper).inc()
        WRAPPER_REVIEWS.labels(wrapper).inc(content.wrapped)


STAGE = Extract
