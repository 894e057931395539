"""One generation of ranks: a few Arrow files that never change, and the queries that they answer."""

from bisect import bisect_left
from collections.abc import Mapping

import msgspec
import pyarrow as pa

from processors.rank.results import Farm, rounded

SUMMARY, SITES, PAGES, SITE_WALKS, TOP = "summary", "sites", "pages", "walks", "top"
TOP_SITES = 10_000  # how many sites can be listed for each topic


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
        index = _find(self.sites["site"], name.encode())
        return None if index is None else self._site_at(index)

    def page_rank(self, url: str) -> float | None:
        index = _find(self.pages["url"], url.encode())
        return None if index is None else rounded(self.pages["rank"][index].as_py())

    def top(self, topic: str | None, start: int, limit: int) -> list[RankedSite]:
        """Spam sites are never listed, nor are those with no score."""
        column = self._top["rank" if topic is None else f"topic/{topic}"]
        return [self._site_at(index) for index in column[start : start + limit].to_pylist() if index >= 0]

    def _site_at(self, index: int) -> RankedSite:
        row = self.sites.slice(index, 1).to_pylist()[0]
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
    index = bisect_left(column, wanted, key=lambda value: value.as_py())
    return index if index < len(column) and column[index].as_py() == wanted else None
