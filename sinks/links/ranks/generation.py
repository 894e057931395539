"""One generation of ranks: a folder of files that never change, read through memory maps."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from processors.rank.results import Farm, rounded
from topics.internal.links import PageSignals

SUMMARY, SITES, PAGES, SITE_WALKS, TOP = "summary.json", "sites.arrow", "pages.arrow", "walks.arrow", "top.arrow"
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
    inputs: str  # a stamp of what it was built from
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
    """It stays readable after its folder is removed."""

    def __init__(self, folder: Path) -> None:
        record = msgspec.json.decode((folder / SUMMARY).read_bytes(), type=Record)
        self.summary, self.inputs, self.farms = record.summary, record.inputs, record.farms
        self.sites, self.pages, self.walks, self._top = (
            pa.ipc.open_file(pa.memory_map(str(folder / name))).get_batch(0) for name in (SITES, PAGES, SITE_WALKS, TOP)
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

    def signals(self) -> Iterator[tuple[bytes, PageSignals]]:
        """By URL, for each page that another links to."""
        for start in range(0, len(self.pages), 4096):
            part = self.pages.slice(start, 4096)
            part = part.filter(part["linked"])
            for url, level, anchors in zip(
                *(part[name].to_pylist() for name in ("url", "level", "anchors")), strict=True
            ):
                yield url, PageSignals(level / 100, anchors)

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


def write_table(path: Path, columns: dict[str, Any]) -> None:
    batch = pa.record_batch(columns or {"": np.zeros(0)})
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)


def _find(column: pa.Array, wanted: bytes) -> int | None:
    place = bisect_left(column, wanted, key=lambda value: value.as_py())
    return place if place < len(column) and column[place].as_py() == wanted else None
