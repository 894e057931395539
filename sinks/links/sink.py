"""Links by the site and the page that they point to."""

from collections.abc import Sequence
from typing import Any

import msgspec

from sinks.sink import Sink
from topics.links import Link
from topics.topic import Topic
from topics.urls import site_of


class Backlink(msgspec.Struct):
    source: str
    target: str
    anchor: str
    rel: str


class LinkSink(Sink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, list[Link] | None]]) -> None:
        forward, reverse = self.tables.records("forward", list[Link]), self.tables.records("reverse", Backlink)
        for source, links in dict(records).items():
            for n, link in enumerate(forward.get(source) or ()):
                reverse.put(_key(source, n, link), None)
            for n, link in enumerate(links or ()):
                reverse.put(_key(source, n, link), Backlink(source, link.target, link.anchor, link.rel))
            forward.put(source, links)

    def to_site(self, site: str) -> list[Backlink]:
        return [link for link in self._scan(f"{site}\0") if site_of(link.source) != site]

    def to_page(self, url: str) -> list[Backlink]:
        return [link for link in self._scan(f"{site_of(url)}\0{url}\0") if link.source != url]

    def _scan(self, prefix: str) -> list[Backlink]:
        return [link for _, link in self.store.view().records("reverse", Backlink).scan(prefix)]


def _key(source: str, n: int, link: Link) -> str:
    return f"{site_of(link.target)}\0{link.target}\0{source}\0{n}"


SINK = LinkSink
