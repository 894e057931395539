"""A replica's link tables at one moment, for one reading thread."""

import os
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import msgspec

from processors.urls import site_of
from sinks.links.reverse.keys import (
    FOLLOWED,
    INSIDE,
    OUTSIDE,
    Backlink,
    backlinks_in,
    backlinks_of,
    link_prefix,
    pair_prefix,
)
from sinks.links.reverse.tree import TreeView
from sinks.links.sources import Cursor, SourceView

COUNTED_REFERRERS = 1000
_SHORTCUT_RUNS = 8  # with more, a shortcut that fails would have read too much in vain


class Selection(NamedTuple):
    """Which links are wanted, as prefixes of keys in their order."""

    prefixes: list[bytes]

    @classmethod
    def site(cls, site: str) -> "Selection":
        return cls([link_prefix(site, OUTSIDE)])

    @classmethod
    def host(cls, site: str, host: str) -> "Selection":
        return cls(
            [link_prefix(site, OUTSIDE, f"{scheme}://{host}{end}") for scheme in ("http", "https") for end in "/:"]
        )

    @classmethod
    def page(cls, url: str) -> "Selection":
        return cls([link_prefix(site_of(url), side, f"{url}\0") for side in (OUTSIDE, INSIDE)])

    @property
    def stem(self) -> bytes:
        return os.path.commonprefix(self.prefixes) or b""  # noqa: RUF071 - these are keys, not paths


class Referrer(msgspec.Struct):
    site: str
    links: int
    followed: int


class LinkView(SourceView):
    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        self.reverse = TreeView(cursor)

    def total(self, selection: Selection) -> int:
        return sum(map(self.reverse.weight, selection.prefixes))

    def backlinks(self, selection: Selection, limit: int, after: bytes = b"") -> tuple[list[Backlink], bytes | None]:
        """Links by target and then by source, and the key to go on after if there are more."""
        quick = not after and len(selection.prefixes) == 1 and self._runs <= _SHORTCUT_RUNS
        if quick and (text := self.reverse.keys_if_few(selection.prefixes[0], limit)) is not None:
            return backlinks_in(text), None
        found: list[bytes] = []
        for prefix in selection.prefixes:
            for keys, _ in self.reverse.scan(prefix, after, min(limit + 1, 1 + 2048 // self._runs)):
                found += keys
                if len(found) > limit:
                    return backlinks_of(found[:limit]), found[limit - 1]
        return backlinks_of(found), None

    def referrers(self, site: str, after: str = "") -> Iterator[Referrer]:
        """The other sites that link to a site, by name."""
        prefix = pair_prefix(site)
        for keys, weights in self.reverse.scan(prefix, prefix + after.encode()):
            for key, weight in zip(keys, weights or repeat(1), strict=False):
                yield Referrer(key[len(prefix) :].decode(), weight % FOLLOWED, weight // FOLLOWED)

    def count_referrers(self, site: str) -> int:
        """The exact number of referring sites. The time that it takes grows with that number."""
        return sum(len(keys) for keys, _ in self.reverse.scan(pair_prefix(site), ahead=1 + 8192 // self._runs))

    def first_referrers(self, site: str) -> tuple[int, bool]:
        """The number of referring sites up to COUNTED_REFERRERS, and whether there are more."""
        count = 0
        for keys, _ in self.reverse.scan(pair_prefix(site), ahead=1 + COUNTED_REFERRERS // self._runs):
            if (count := count + len(keys)) > COUNTED_REFERRERS:
                return COUNTED_REFERRERS, True
        return count, False

    @property
    def _runs(self) -> int:
        return len(self.reverse.manifest.runs) or 1
