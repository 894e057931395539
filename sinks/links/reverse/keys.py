"""The keys of the reverse link table.

A link's key is its target's site, whether it comes from outside that site, and then its target, source, anchor and
`rel`. So the links to a site lie together, and among them those to a host and to a page. A *pair* key holds a site and
a site that links to it, and its weight counts the links between the two.
"""

from collections import defaultdict
from typing import Any

import msgspec

from sinks.links.reverse.packed import SEPARATOR
from sinks.links.reverse.runs import Chunk, chunk_of
from sinks.links.sources import SiteCache
from topics.internal.links import Link, is_followed

LINK, PAIR = b"l", b"p"
OUTSIDE, INSIDE = "e", "i"
FOLLOWED = 2**32  # a pair's weight is its links, plus this for each that is followed


class Backlink(msgspec.Struct, frozen=True, gc=False):
    source: str
    target: str
    anchor: str
    rel: str


def link_prefix(site: str, side: str, target: str = "") -> bytes:
    return f"l{site}\0{side}\0{target}".encode()


def pair_prefix(site: str) -> bytes:
    return f"p{site}\0".encode()


def backlinks_of(keys: list[bytes]) -> list[Backlink]:
    return backlinks_in(SEPARATOR.join([b"", *keys]))


def backlinks_in(text: bytes) -> list[Backlink]:
    """The links in a text of keys, each of which follows a separator."""
    fields = text.replace(SEPARATOR, b"\0").decode().split("\0")
    return list(map(Backlink, fields[4::6], fields[3::6], fields[5::6], fields[6::6]))


class KeyChanges:
    """The keys that one batch adds, with a positive weight, and removes, with a negative one."""

    def __init__(self, sites: SiteCache) -> None:
        self._sites = sites
        self._links: dict[int, list[bytes]] = {1: [], -1: []}
        self._pairs: dict[str, int] = defaultdict(int)

    def replace(self, source: str, old: list[Link], new: list[Link]) -> None:
        if old:
            same = set(old).intersection(new)
            self._add(source, [link for link in old if link not in same], -1)
            new = [link for link in new if link not in same]
        self._add(source, new, 1)

    def chunks(self) -> list[Chunk]:
        added, removed = self._links[1], self._links[-1]
        weights: Any = dict.fromkeys(added, 1) | dict.fromkeys(removed, -1) if removed else None
        pairs = dict(zip(map(str.encode, self._pairs), self._pairs.values(), strict=True))
        return [chunk_of(weights) if removed else (sorted(added), None), chunk_of(pairs)]

    def _add(self, source: str, links: list[Link], sign: int) -> None:
        sites, pairs, add = self._sites, self._pairs, self._links[sign].append
        authority = source.split("/", 3)[2]
        home, followed = sites[authority], sign * (1 + FOLLOWED)
        origin = source[: source.index("//") + len(authority) + 3]
        for link in links:
            target, rel = link.target, link.rel
            if target.startswith(origin) or (site := sites[target.split("/", 3)[2]]) == home:
                if target != source:
                    add(f"l{home}\0i\0{target}\0{source}\0{link.anchor}\0{rel}".encode())
            else:
                add(f"l{site}\0e\0{target}\0{source}\0{link.anchor}\0{rel}".encode())
                pairs[f"p{site}\0{home}"] += followed if not rel or is_followed(rel) else sign
