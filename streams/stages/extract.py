"""Settles the versions of pages, and reads text, links, reviews and objects out of the newest."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace
from prometheus_client import Counter

from processors.extraction.page import Content
from processors.extraction.redaction import extract_redacted, redact
from processors.extraction.reviews import words_digest
from processors.extraction.wrappers.registry import WrapperRegistry
from processors.records.conflicts import first_received, merge
from processors.records.erasures import Bans, trace_holder
from processors.records.inheritance import inheritance
from processors.records.versions import PAGES_TABLE
from processors.urls import matches
from streams.routing import keep_own
from streams.runtime.dead_letters import NOT_THE_EVENTS_FAULT, dead_letter
from streams.stage import Context, Stage
from topics.catalogue import CHANGES, DEAD_LETTERS, EXTRACTION, LINKS, PAGE_CHANGES, WRAPPERS
from topics.events import Arrival, Change, Kind, Record, Redaction, Version
from topics.internal.requests import Request
from topics.packing import digest, pack, unpack
from topics.pages import Page
from topics.reviews import Review
from topics.settings import KafkaSettings
from topics.topic import Message, Topic

SKIPPED_LINKS = Counter("molva_links_skipped", "Links that extraction left out.", ["reason"])
WRAPPER_PAGES = Counter("molva_wrapper_pages", "Pages that a wrapper was run on.", ["wrapper"])
WRAPPER_REVIEWS = Counter("molva_wrapper_reviews", "Reviews that a wrapper found.", ["wrapper"])

_SLICE_PAGES, _SLICE_BYTES = 200, 8 * 2**20


class Extract(Stage):
    revision = 2
    data_folders = ("extraction", "duplicates")  # the labels of replies are among the latter's words

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._pages = context.tables.records(PAGES_TABLE, Change)
        self._found = context.tables.records("found", list[tuple[Kind, str]])
        self._sweeps = context.tables.records("sweeps", str)  # by URL pattern, the last page that was read again
        self._wrappers, self._bans = WrapperRegistry(context.tables), Bans(context.tables)

    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        if topic is EXTRACTION:
            for request in records:
                self._obey(request)
            self._redact([request for request in records if request.role == "redaction"])
            return
        for change in keep_own(self.context, records, PAGE_CHANGES):
            last = self._pages.get(change.id)
            if (page := merge(last, change)) != last:
                self._pages.put(page.id, page)
                if last is None or _reading(page) != _reading(last):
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

    def recompute(self) -> None:
        self._sweeps.put("*", "")
        super().recompute()

    def _obey(self, request: Request) -> None:
        """A wrapper's pages are read again, so that it does not matter which of them came first."""
        subject, patterns = request.id.partition("/")[2], []
        if request.role == "wrapper":
            values = None if request.body is None else unpack(request.body, dict[str, Any])
            patterns = self._wrappers.put(subject, values)
            if self.context.partition_of(subject) == self.context.partition:
                self.context.send(WRAPPERS, subject, values)
        elif request.role == "erasure":
            self._bans.put(subject, None if request.body is None else unpack(request.body, int))
        elif request.role == "reextract" and request.body is not None:
            patterns = [subject]
        for pattern in patterns:
            self._sweeps.put(pattern, "")
            self.context.request_rescan()

    def _redact(self, requests: list[Request]) -> None:
        """Take erased reviews off the pages that their owners name, even if the ban has been lifted meanwhile."""
        orders = defaultdict(list)
        for request in requests:
            orders[request.id].append(unpack(request.body or b"", Redaction))
        for url, asked in orders.items():
            if page := self._pages.get(url):
                version = page.version.time, _slot_arrival(page)
                if erased := {order.review for order in asked if order[1:] == version}.difference(page.withheld):
                    self._read(page, erased)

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

    def _read(self, change: Change, erased: Collection[str] = ()) -> None:
        """If the page holds erased reviews, it is redacted first and stored that way."""
        url, found, links, gone = change.id, dict[tuple[Kind, str], Record](), None, list[Change]()
        if isinstance(page := change.record, Page):
            name, wrapper = self._wrappers.choose(url)
            content = extract_redacted(page, wrapper, change.withheld)
            if gone := self._erased_slots(change, content, erased):
                limit = self.context.settings.get(KafkaSettings).event_bytes
                withheld = (*change.withheld, *(slot.id for slot in gone))
                page, withheld, content = redact(page, wrapper, content, withheld, limit)
                erased_words = tuple(sorted({*change.erased_words, *_words_of(gone)}))
                self._pages.put(url, replace(change, record=page, withheld=withheld, erased_words=erased_words))
            found["page", url], links = content.text, content.links
            found |= {("object", record.id): record for record in content.objects}
            found |= {("review", record.id): record for record in content.reviews}
            self._pass_on_decisions(change, content)
            self.context.on_commit.append(partial(_count, content, name))
        self.context.send(LINKS, url, links)
        for kind, key in dict.fromkeys([*(self._found.get(url) or ()), *found]):
            self.context.send(CHANGES, key, _slot(change, kind, key, found.get((kind, key))))
        for slot in gone:  # after the slot's removal, since a review that stands keeps no trace of its text
            self.context.send(CHANGES, slot.id, trace_holder(slot))
        self._found.put(url, list(found) or None)

    def _pass_on_decisions(self, page: Change, content: Content) -> None:
        """When a review first appears on a page, it takes over the decisions that stand under its former id."""
        known = set(self._found.get(page.id) or ()) if content.former_ids else ()
        for review in content.reviews:
            for former in () if ("review", review.id) in known else content.former_ids.get(review.id, ()):
                for order in inheritance(page, former, review.id):
                    self.context.send(CHANGES, order.id, order)

    def _erased_slots(self, page: Change, content: Content, erased: Collection[str]) -> list[Change]:
        if not (erased or self._bans.any):
            return []
        banned = {words for key, words in page.erased_words if self._bans.cover_id(key)}
        erased = {*erased, *(review.id for review in content.reviews if banned and words_digest(review) in banned)}
        erased |= {key for key, former in content.former_ids.items() if any(map(self._bans.cover_id, former))}
        slots = (_slot(page, "review", review.id, review) for review in content.reviews)
        return [slot for slot in slots if slot.id in erased or self._bans.cover(slot)]


def _slot(page: Change, kind: Kind, key: str, record: Record | None) -> Change:
    version = Version(page.version.time, record is None, 0, digest(pack(record)))
    return Change(kind, key, version, record, page.id, _slot_arrival(page))


def _words_of(slots: list[Change]) -> Iterator[tuple[str, int]]:
    for slot in slots:
        if isinstance(slot.record, Review) and (words := words_digest(slot.record)):
            yield slot.id, words


def _reading(page: Change) -> tuple[object, ...]:
    """Two versions of a page that agree in this give the same results."""
    return page.version, _slot_arrival(page), page.withheld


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
