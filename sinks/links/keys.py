"""Making the keys of links, in the form that `backlinks_of` reads and `Selection` selects."""

from collections.abc import Iterable

from processors.urls import host_of, site_of
from sinks.links.backlinks import INSIDE, OUTSIDE
from topics.internal.links import Link, is_followed


class Origins(dict[str, tuple[str, str]]):
    """For each scheme with authority, its site and how its URLs start, up to the character after the host."""

    def __missing__(self, origin: str) -> tuple[str, str]:
        if len(self) >= 250_000:
            self.clear()
        url = f"{origin}/"
        found = self[origin] = site_of(url), url[: url.index("//") + len(host_of(url)) + 3]
        return found


class LinkKeys:
    """The keys of some links. A link from a page to itself has none."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self.keys: list[bytes] = []
        self.ranges: list[str] = []  # for each link, the prefixes under which it is counted
        self.pairs: list[str] = []  # for each link between two sites, those of its target and its source
        self.unfollowed_pairs: list[str] = []

    def add(self, source: str, links: Iterable[Link]) -> None:
        origins, add_key, ranges = self._origins, self.keys.append, self.ranges
        home = origins[source[: source.index("/", 8)]][0]
        for link in links:
            target, rel = link.target, link.rel
            site, host = origins[target[: target.index("/", 8)]]
            if site != home:
                whole = f"{site}\0{OUTSIDE}\0"
                ranges += whole, whole + host, (page := f"{whole}{target}\0")
                self.pairs.append(pair := f"{site}\0{home}")
                if rel and not is_followed(rel):
                    self.unfollowed_pairs.append(pair)
            elif target != source:
                ranges.append(page := f"{site}\0{INSIDE}\0{target}\0")
            else:
                continue
            add_key(f"{page}{source}\0{link.anchor}\0{rel}".encode())
