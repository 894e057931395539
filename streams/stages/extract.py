"""Settles the versions of pages, and reads text, links and reviews out of the newest."""

from collections.abc import Sequence
from typing import Any

from processors.extraction.page import extract
from streams.stage import Context, Stage
from streams.versions import keep_own
from topics.catalogue import CHANGES, LINKS, PAGE_CHANGES
from topics.events import Change, Kind, Record, Version
from topics.packing import digest, pack
from topics.pages import Page
from topics.topic import Topic


class Extract(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._pages = context.tables.records("pages", Change)
        self._found = context.tables.records("found", list[tuple[Kind, str]])

    def process(self, topic: Topic[Any], records: Sequence[Change]) -> None:
        for change in keep_own(self.context, records, PAGE_CHANGES):
            last = self._pages.get(change.id)
            if last is None or change.version > last.version:
                self._pages.put(change.id, change)
                self._read(change)

    def _read(self, change: Change) -> None:
        url, found = change.id, dict[tuple[Kind, str], Record]()
        content = extract(change.record) if isinstance(change.record, Page) else None
        if content:
            found = {("page", url): content.text, **{("review", review.id): review for review in content.reviews}}
        self.context.send(LINKS, url, content.links if content and content.links else None)
        for kind, key in dict.fromkeys([*(self._found.get(url) or ()), *found]):
            record = found.get((kind, key))
            version = Version(change.version.time, record is None, 0, digest(pack(record)))
            self.context.send(CHANGES, key, Change(kind, key, version, record, origin=url))
        self._found.put(url, list(found) or None)


STAGE = Extract
