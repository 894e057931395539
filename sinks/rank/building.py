"""Computing a generation from the link tables, starting from the last one."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from processors.rank.pages import levels, rank_pages
from processors.rank.rules import RankRules
from processors.rank.sites import SiteRanks, best_first, rank_sites
from processors.rank.walk import Array, Walker
from sinks.links.sources import SourceView
from sinks.rank.graphs import hashes_of, read_pages, read_sites
from sinks.ranks.generation import (
    PAGES,
    SITE_WALKS,
    SITES,
    SUMMARY,
    TOP,
    TOP_SITES,
    Record,
    Summary,
    WholeGeneration,
    layout_of,
)
from sinks.ranks.tables import RankInputs
from topics.internal.links import PageSignals
from topics.validation.fields import iso

_WARNINGS = 1000


def build(
    view: SourceView, inputs: RankInputs, last: WholeGeneration | None
) -> tuple[Summary, dict[str, pa.Buffer], Iterator[tuple[bytes, PageSignals]]]:
    """The next generation's summary and files, and the signals of each page that another links to, by URL."""
    began, rules, seeds = time.monotonic(), inputs.rules().get(RankRules), inputs.seeds()
    graph, urls, homes = read_sites(view)
    names, walks = pa.array(graph.names, pa.large_binary()), dict[str, Array]()
    walker = Walker(rules, keep=lambda name, ranks: walks.update({name: ranks.astype(np.float32)}))
    if last:
        walker.recall = _recall(last.tables[SITES]["site"], last.tables[SITE_WALKS], names)
    sites, site_links = rank_sites(graph, seeds, walker), graph.links.nnz
    files = _site_files(names, sites) | {SITE_WALKS: _arrow_file(walks)}
    walks.clear()
    del graph

    pages, anchors = read_pages(view, urls, homes, sites.spam[homes])
    if last:
        walker.recall = _recall(last.tables[PAGES]["url"], last.tables[PAGES], urls)
    ranks, page_links = rank_pages(pages, sites, walker), pages.links.nnz
    linked = (pages.links.T @ np.ones(len(urls)) > 0) & ~sites.spam[homes]
    del pages
    signals = pa.record_batch({"url": urls, "level": levels(ranks), "anchors": anchors.best(len(urls), rules.anchors)})
    files[PAGES] = _arrow_file({"url": urls, "rank": ranks})

    more = len(sites.warnings) - _WARNINGS
    summary = Summary(
        generation=last.summary.generation + 1 if last else 1,
        built_at=iso(datetime.now(UTC)),
        seconds=round(time.monotonic() - began, 3),
        sites=len(names),
        pages=len(urls),
        site_links=site_links,
        page_links=page_links,
        spam_sites=int(sites.spam.sum()),
        topics=list(sites.topics),
        steps=sum(walker.steps.values()),
        warnings=sites.warnings[:_WARNINGS] + ([f"And {more} more seeds are not."] if more > 0 else []),
    )
    layouts = {name: layout_of(files[name]) for name in (SITES, PAGES, TOP)}
    record = Record(summary, inputs.fingerprint(view.checksum()), sites.farms, layouts)
    files[SUMMARY] = pa.py_buffer(msgspec.json.encode(record))
    return summary, files, _signals(signals, linked)


def _signals(pages: pa.RecordBatch, linked: Array) -> Iterator[tuple[bytes, PageSignals]]:
    for start in range(0, len(pages), 4096):
        part = pages.slice(start, 4096).filter(linked[start : start + 4096])
        for url, level, anchors in zip(*(column.to_pylist() for column in part.columns), strict=True):
            yield url, PageSignals(level / 100, anchors)


def _site_files(names: pa.Array, sites: SiteRanks) -> dict[str, pa.Buffer]:
    scores = {"rank": sites.rank} | {f"topic/{name}": values for name, values in sites.topics.items()}
    positions, top = np.empty(len(names), np.int32), dict[str, Any]()
    for name, values in scores.items():
        order = best_first(values)
        if name == "rank":
            positions[order] = np.arange(1, len(names) + 1)
        top[name] = np.where(values[order[:TOP_SITES]] > 0, order[:TOP_SITES], -1)
    columns = {"site": names, "position": positions, "trust": sites.trust, "farm": sites.farm_of, **scores}
    return {TOP: _arrow_file(top), SITES: _arrow_file(columns)}


def _arrow_file(columns: dict[str, Any]) -> pa.Buffer:
    batch, file = pa.record_batch(columns or {"": np.zeros(0)}), pa.BufferOutputStream()
    with pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)
    return file.getvalue()


def _recall(old_names: pa.Array, old: pa.RecordBatch, names: pa.Array) -> Callable[[str], Array | None]:
    """Where each walk ended last time, in the order of `names`. A new name starts at 0."""
    if not len(old_names):
        return lambda name: None
    before, now = hashes_of(old_names), hashes_of(names)
    order = np.argsort(before)
    places = order[np.minimum(np.searchsorted(before, now, sorter=order), len(order) - 1)]
    known = before[places] == now
    return lambda name: old[name].to_numpy()[places].astype(float) * known if name in old.schema.names else None
