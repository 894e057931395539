"""One generation of ranks: a few Arrow files that never change, and the queries that they answer."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa

from processors.rank.results import Farm, rounded

SUMMARY, SITES, PAGES, SITE_WALKS, TOP = "summary", "sites", "pages", "walks", "top"
TOP_SITES = 10_000  # how many sites can be listed for each topic

_FORMS = {"int32": "<i", "int64": "<q", "float": "<f", "double": "<d"}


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


class Layout(msgspec.Struct):
    """Where a file's values are, for a reader that fetches only parts of it."""

    rows: int
    # A number's `struct` format, where the numbers or a text's offsets begin, and where the texts do.
    columns: dict[str, tuple[str, int, int | None]]


class Record(msgspec.Struct):
    """All that a generation keeps beside its tables."""

    summary: Summary
    fingerprint: int  # of the links, seeds and rules that it was computed from
    farms: list[Farm]
    layouts: dict[str, Layout]


class RankedSite(msgspec.Struct, kw_only=True):
    site: str
    rank: float | None = None
    position: int | None = None  # by rank, from 1
    trust: float | None = None
    topics: dict[str, float] = {}
    spam: bool = False
    farm: Farm | None = None  # of which it is a satellite or the target


class Generation(ABC):
    def __init__(self, record: Record) -> None:
        self.summary, self.fingerprint, self.farms = record.summary, record.fingerprint, record.farms
        self.layouts, self._promoted = record.layouts, {farm.target: farm for farm in self.farms}

    @abstractmethod
    def value(self, table: str, column: str, row: int) -> Any: ...

    def site(self, name: str) -> RankedSite | None:
        row = self._find(SITES, "site", name.encode())
        return None if row is None else self._site_at(row)

    def page_rank(self, url: str) -> float | None:
        row = self._find(PAGES, "url", url.encode())
        return None if row is None else rounded(self.value(PAGES, "rank", row))

    def top(self, topic: str | None, start: int, limit: int) -> list[RankedSite]:
        """Spam sites are never listed, nor are those with no score."""
        column, places = "rank" if topic is None else f"topic/{topic}", range(self.layouts[TOP].rows)
        rows = [self.value(TOP, column, place) for place in places[start : start + limit]]
        return [self._site_at(row) for row in rows if row >= 0]

    def _site_at(self, row: int) -> RankedSite:
        own = {column: self.value(SITES, column, row) for column in self.layouts[SITES].columns}
        site, farm = own["site"].decode(), own["farm"]
        return RankedSite(
            site=site,
            rank=rounded(own["rank"]),
            position=own["position"],
            trust=rounded(own["trust"]),
            topics={topic: rounded(own[f"topic/{topic}"]) for topic in self.summary.topics},
            spam=farm >= 0,
            farm=self.farms[farm] if farm >= 0 else self._promoted.get(site),
        )

    def _find(self, table: str, column: str, wanted: bytes) -> int | None:
        rows, value = range(self.layouts[table].rows), partial(self.value, table, column)
        row = bisect_left(rows, wanted, key=value)
        return row if row in rows and value(row) == wanted else None


class WholeGeneration(Generation):
    """One whose files are all at hand."""

    def __init__(self, files: Mapping[str, pa.Buffer]) -> None:
        super().__init__(msgspec.json.decode(files[SUMMARY], type=Record))
        self.tables = {name: pa.ipc.open_file(files[name]).get_batch(0) for name in (SITES, PAGES, SITE_WALKS, TOP)}

    def value(self, table: str, column: str, row: int) -> Any:
        return self.tables[table][column][row].as_py()


def layout_of(file: pa.Buffer) -> Layout:
    """Of an Arrow file with one batch, no nulls, and columns of numbers or large binary values."""
    batch, columns = pa.ipc.open_file(file).get_batch(0), {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        _, values, *texts = (buffer.address - file.address if buffer else 0 for buffer in column.buffers())
        columns[name] = ("", values, texts[0]) if texts else (_FORMS[str(column.type)], values, None)
    return Layout(len(batch), columns)
