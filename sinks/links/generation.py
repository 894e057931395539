"""One generation of ranks: a few Arrow files that never change, and the queries that they answer."""

from bisect import bisect_left
from collections.abc import Mapping

import msgspec
import pyarrow as pa

from processors.rank.results import Farm, rounded

SUMMARY, SITES, PAGES, SITE_WALKS, TOP = "summary", "sites", "pages", "walks", "top"
TOP_SITES = 10_000  # of each topic can be listed


class Summary(msgspec.Struct):
    generation: int
    built_at: str
    seconds: float
    sites: int
    pages: int
    site_links: int
    page_links: int
    spam_sites: int
    topics: list[str]
    steps: int  # of all walks together
    warnings: list[str]


class Record(msgspec.Struct):
    """All that a generation keeps beside its tables."""

    summary: Summary
    fingerprint: int  # of the links, seeds and rules that it was computed from
    farms: list[Farm]


class RankedSite(msgspec.Struct, kw_only=True):
    site: str
    rank: float | None = None
    position: int | None = None  # by rank, from 1
    trust: float | None = None
    topics: dict[str, float] = {}
    spam: bool = False
    farm: Farm | None = None  # of which it is a satellite or the target


class Generation:
    def __init__(self, files: Mapping[str, pa.Buffer]) -> None:
        record = msgspec.json.decode(files[SUMMARY], type=Record)
        self.summary, self.fingerprint, self.farms = record.summary, record.fingerprint, record.farms
        self.sites, self.pages, self.walks, self._top = (
            pa.ipc.open_file(files[name]).get_batch(0) for name in (SITES, PAGES, SITE_WALKS, TOP)
        )
        self._promoted = {farm.target: farm for farm in self.farms}

    def site(self, name: str) -> RankedSite | None:
        place = _find(self.sites["site"], name.encode())
        return None if place is None else self._site_at(place)

    def page_rank(self, url: str) -> float | None:
        place = _find(self.pages["url"], url.encode())
        return None if place is None else rounded(self.pages["rank"][place].as_py())

    def top(self, topic: str | None, start: int, limit: int) -> list[RankedSite]:
        """Spam sites are never listed, nor are those with no score."""
        column = self._top["rank" if topic is None else f"topic/{topic}"]
        return [self._site_at(place) for place in column[start : start + limit].to_pylist() if place >= 0]

    def _site_at(self, place: int) -> RankedSite:
        row = self.sites.slice(place, 1).to_pylist()[0]
        site, farm = row["site"].decode(), row["farm"]
        return RankedSite(
            site=site,
            rank=rounded(row["rank"]),
            position=row["position"],
            trust=rounded(row["trust"]),
            topics={topic: rounded(row[f"topic/{topic}"]) for topic in self.summary.topics},
            spam=farm >= 0,
            farm=self.farms[farm] if farm >= 0 else self._promoted.get(site),
        )


def _find(column: pa.Array, wanted: bytes) -> int | None:
    place = bisect_left(column, wanted, key=lambda value: value.as_py())
    return place if place < len(column) and column[place].as_py() == wanted else None
