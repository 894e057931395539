"""What the routes may ask about links, whichever store holds them."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

import msgspec

from processors.urls import site_of
from topics.internal.links import Link

OUTSIDE, INSIDE = "e", "i"
"""Whether a link comes from another site than its target's."""

ReferrerOrder = Literal["site", "links"]


class Backlink(msgspec.Struct, frozen=True, gc=False):
    source: str
    target: str
    anchor: str
    rel: str


class Referrer(msgspec.Struct):
    site: str
    links: int
    followed: int


class Checksum(NamedTuple):
    """Two sums over all sources, of parts of their hashes. Each part has 24 bits, so OpenSearch adds them exactly."""

    high: int
    low: int


NO_LINKS = Checksum(0, 0)


class Selection(NamedTuple):
    """The links to a site or to one of its hosts from other sites, or to one of its pages from any other page."""

    site: str
    host: str | None = None
    url: str | None = None

    @classmethod
    def page(cls, url: str) -> "Selection":
        return cls(site_of(url), url=url)

    @property
    def prefixes(self) -> list[bytes]:
        """What the keys of these links start with, in order."""
        if self.url is not None:
            starts = [f"{side}\0{self.url}\0" for side in (OUTSIDE, INSIDE)]
        elif self.host is not None:
            starts = [f"{OUTSIDE}\0{scheme}://{self.host}{end}" for scheme in ("http", "https") for end in "/:"]
        else:
            starts = [f"{OUTSIDE}\0"]
        return [f"{self.site}\0{start}".encode() for start in starts]

    @property
    def stem(self) -> bytes:
        return os.path.commonprefix(self.prefixes) or b""  # noqa: RUF071 - these are keys, not paths


def backlinks_of(keys: list[bytes]) -> list[Backlink]:
    """A link's key is its target's site, its side, and its target, source, anchor and `rel`, with NUL between them.

    Every store lists links in the order of their keys. So the links to a site lie together, and among them those to a
    host and to a page.
    """
    fields = b"\0".join(keys).decode().split("\0")
    return list(map(Backlink, fields[3::6], fields[2::6], fields[4::6], fields[5::6]))


class LinkReader(Protocol):
    """Its methods block, so a route calls them in a thread. All counts are exact."""

    def backlinks(self, selection: Selection, limit: int, after: bytes = b"") -> tuple[list[Backlink], bytes | None]:
        """The links whose keys follow `after`, and the key of the last one if there are more."""

    def total(self, selection: Selection) -> int: ...

    def referrers(self, site: str, order: ReferrerOrder, limit: int, after: Referrer | None = None) -> list[Referrer]:
        """The other sites that link to a site: by name, or those with the most links first and then by name."""

    def count_referrers(self, site: str) -> int: ...

    def pages(self, after: str = "") -> Iterator[tuple[str, list[Link]]]:
        """Each source with its links, by URL."""

    def checksum(self) -> Checksum:
        """It changes with any link, and is the same in every store that holds the same links."""
