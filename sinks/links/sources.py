"""The forward link table: each source page's links in one compressed row.

Replicas and the rank job both keep these tables. A replica adds the reverse tables.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from processors.state.store import Store, check_cursor
from processors.urls import site_of
from sinks.links.backlinks import NO_LINKS, Checksum
from sinks.links.compression import zstd
from sinks.sink import Sink
from topics.catalogue import LINKS
from topics.internal.links import Link
from topics.packing import digest, unpack
from topics.settings import Settings
from topics.topic import Topic

CRAWLED, IMPORTED = "crawled", "imported"
"""The tables by source. A page's own links replace any imported ones."""

_CHECKSUM = "checksum"  # one row
_SCAN_ROWS = 256
_CONTROLS = {0: " ", 1: " "}

Cursor = Any  # a RocksDB iterator

Edit = tuple[str, bytes | None, list[Link]]
"""A source, the row of the links that it had, and the links that it has now."""


def fields_of(row: bytes) -> list[bytes]:
    """Target, anchor and `rel` of each link in turn."""
    return zstd.decompress(row).split(b"\0") if row else []


def links_of(row: bytes | None) -> list[Link]:
    fields = zstd.decompress(row).decode().split("\0") if row else []
    return list(map(Link, fields[::3], fields[1::3], fields[2::3]))


def distinct(links: Sequence[Link]) -> tuple[list[Link], bytes]:
    """A page's links without repeats, and their fields as one text."""
    kept = list(dict.fromkeys(links))
    text = "\0".join([f"{link.target}\0{link.anchor}\0{link.rel}" for link in kept])
    if kept and (text.count("\0") != 3 * len(kept) - 1 or "\x01" in text):
        return distinct([Link(*(f.translate(_CONTROLS) for f in msgspec.structs.astuple(link))) for link in kept])
    return kept, text.encode()


def checksum_of(source: bytes, text: bytes) -> Checksum:
    """One source's part of the checksum."""
    return Checksum(*divmod(digest(source + b"\0" + text) % 2**48, 2**24))


def _row_checksum(source: bytes, row: bytes | None) -> Checksum:
    """Of the plain text, since two versions of zstd may compress it differently."""
    return NO_LINKS if row is None else checksum_of(source, row and zstd.decompress(row))


class SiteCache(dict[str, str]):
    """The site of each authority. Most links go to a few sites, and the suffix list is slow."""

    def __missing__(self, authority: str) -> str:
        if len(self) >= 500_000:
            self.clear()
        site = self[authority] = site_of(f"http://{authority}/")
        return site


class SourceView:
    """The tables at one moment, for one reading thread."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def pages(self, after: str = "") -> Iterator[tuple[str, list[Link]]]:
        """Each source with its links, by URL."""
        return ((url.decode(), links_of(row)) for url, row in self.page_rows(after.encode()))

    def page_rows(self, after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        both = heapq.merge(self.rows(CRAWLED, after), self.rows(IMPORTED, after), key=itemgetter(0))
        return (next(rows) for _, rows in groupby(both, itemgetter(0)))

    def checksum(self) -> Checksum:
        return next((unpack(row, Checksum) for _, row in self.rows(_CHECKSUM)), NO_LINKS)

    def rows(self, table: str, after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """A table's rows. They are read ahead, since other scans move the same iterator."""
        cursor, prefix = self._cursor, table.encode() + b"\0"
        cut, end = len(prefix), prefix + b"\xff"
        while True:
            cursor.seek(prefix + after + b"\0")
            rows: list[tuple[bytes, bytes]] = []
            while len(rows) < _SCAN_ROWS and cursor.valid() and (key := cursor.key()) < end:
                rows.append((key[cut:], cursor.value()))
                cursor.next()
            check_cursor(cursor)
            yield from rows
            if len(rows) < _SCAN_ROWS:
                return
            after = rows[-1][0]


class SourceSink(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self._checksum = self.tables.records(_CHECKSUM, Checksum)

    def read(self) -> SourceView:
        return SourceView(self.store.db.iter())

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if edits := self._replace_rows(dict(records), crawled=topic is LINKS):
            self.edited(edits)

    def edited(self, edits: list[Edit]) -> None:
        """Called within a batch that has changed the links of some sources."""

    def _replace_rows(self, pages: dict[str, list[Link] | None], crawled: bool) -> list[Edit]:
        tables = self.tables.table(CRAWLED), self.tables.table(IMPORTED)
        own, other = tables if crawled else tables[::-1]
        keys, edits = [url.encode() for url in pages], list[Edit]()
        high, low = self._checksum.get("sources") or NO_LINKS
        rows = zip(pages.items(), keys, own.get_many(keys), other.get_many(keys), strict=True)
        for (source, given), key, old, beside in rows:
            links, text = (None, None) if given is None else distinct(given)
            if (row := text and zstd.compress(text)) == old:
                continue
            own.writes[key] = row
            if crawled or beside is None:
                before, after = beside if old is None else old, beside if row is None else row
                gone, new = _row_checksum(key, before), _row_checksum(key, after)
                high, low = high + new.high - gone.high, low + new.low - gone.low
                edits.append((source, before, links_of(beside) if links is None else links))
        self._checksum.put("sources", Checksum(high, low) if high or low else None)
        return edits
