"""The forward link table: each source page's links in one compressed row, with the seeds, rules and ranks.

Replicas and the rank job both keep these tables. A replica adds the reverse tables.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from processors.rules import RuleSet
from processors.state.store import Store, check_cursor
from processors.urls import site_of
from sinks.links.compression import zstd
from sinks.links.generations import Generations
from sinks.sink import Sink
from topics.catalogue import LINKS, RANK_INPUTS, RANKS
from topics.internal.links import Link, Seeds
from topics.packing import digest, pack, unpack
from topics.settings import Settings
from topics.topic import Topic

CRAWLED, IMPORTED = "crawled", "imported"
"""The tables by source. A page's own links replace any imported ones."""

RANK_REVISION = 1
"""Raise it with any change of code or default rules that would rank the same links differently."""

_INPUTS = "inputs"  # seeds and rules
_DIGEST = "digest"  # one row: the XOR of the hashes of all sources, which no order of arrival changes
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


def _distinct(links: Sequence[Link]) -> tuple[list[Link], bytes]:
    """A page's links without repeats, and the row that holds them."""
    kept = list(dict.fromkeys(links))
    text = "\0".join([f"{link.target}\0{link.anchor}\0{link.rel}" for link in kept])
    if kept and (text.count("\0") != 3 * len(kept) - 1 or "\x01" in text):
        return _distinct([Link(*(f.translate(_CONTROLS) for f in msgspec.structs.astuple(link))) for link in kept])
    return kept, zstd.compress(text.encode()) if kept else b""


def _hash(source: bytes, row: bytes | None) -> int:
    """Of the plain text, since two versions of zstd may compress it differently."""
    return 0 if row is None else digest(source + b"\0" + (row and zstd.decompress(row)))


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

    def seeds(self) -> Seeds:
        lists = {key: value["sites"] for key, value in self._inputs().items() if key != "rules"}
        trusted = lists.pop("trusted", [])
        return Seeds(trusted, {key.removeprefix("topic/"): sites for key, sites in lists.items()})

    def rules(self) -> RuleSet:
        return RuleSet({"rank": self._inputs().get("rules", {})})

    def is_empty(self) -> bool:
        return not any(self.rows(_DIGEST))

    def fingerprint(self) -> int:
        """A hash of all that ranks depend on. It is the same in every store that holds the same."""
        return digest(pack([RANK_REVISION, *self.rows(_DIGEST), *self.rows(_INPUTS)]))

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

    def _inputs(self) -> dict[str, dict[str, Any]]:
        return {key.decode(): unpack(value, dict[str, Any]) for key, value in self.rows(_INPUTS)}


class SourceSink(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self.generations, self._sites = Generations(store, self.tables), SiteCache()

    def read(self) -> SourceView:
        return SourceView(self.store.db.iter())

    def is_stale(self) -> bool:
        """Whether links, seeds or rules have changed since the current generation was computed."""
        view, generation = self.read(), self.generations.current
        return view.fingerprint() != generation.fingerprint if generation else not view.is_empty()

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is RANKS:
            self.generations.apply(records)
        elif topic is RANK_INPUTS:
            for key, value in records:
                self.tables.records(_INPUTS, dict[str, Any]).put(key, value)
        elif edits := self._replace_rows(dict(records), crawled=topic is LINKS):
            self.edited(edits)

    def edited(self, edits: list[Edit]) -> None:
        """Called within a batch that has changed the links of some sources."""

    def _replace_rows(self, pages: dict[str, list[Link] | None], crawled: bool) -> list[Edit]:
        tables, digests = (self.tables.table(CRAWLED), self.tables.table(IMPORTED)), self.tables.records(_DIGEST, int)
        own, other = tables if crawled else tables[::-1]
        keys, edits, total = [url.encode() for url in pages], list[Edit](), digests.get("sources") or 0
        rows = zip(pages.items(), keys, own.get_many(keys), other.get_many(keys), strict=True)
        for (source, given), key, old, beside in rows:
            links, row = (None, None) if given is None else _distinct(given)
            if row == old:
                continue
            own.writes[key] = row
            if crawled or beside is None:
                before, after = beside if old is None else old, beside if row is None else row
                total ^= _hash(key, before) ^ _hash(key, after)
                edits.append((source, before, links_of(beside) if links is None else links))
        digests.put("sources", total or None)
        return edits
