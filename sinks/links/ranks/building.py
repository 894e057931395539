"""Computing a generation from the link tables, starting from the last one."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from processors.rank.pages import levels, rank_pages
from processors.rank.rules import RankRules
from processors.rank.sites import SiteRanks, best_first, rank_sites
from processors.rank.walk import Array, Walker
from sinks.links.ranks import generation as files
from sinks.links.ranks.generation import TOP_SITES, Generation, Record, Summary, write_table
from sinks.links.ranks.graphs import Tick, hashes_of, read_graphs, read_pages
from sinks.links.view import LinkView
from topics.validation.fields import iso

_WARNINGS = 1000


def build(view: LinkView, folder: Path, last: Generation | None, tick: Tick) -> None:
    began, rules, seeds = time.monotonic(), view.rules().get(RankRules), view.seeds()
    graph, urls, homes = read_graphs(view, tick)
    names, walks = pa.array(graph.names, pa.large_binary()), dict[str, Array]()
    walker = Walker(rules, keep=lambda name, ranks: walks.update({name: ranks.astype(np.float32)}), tick=tick)
    if last:
        walker.recall = _recall(last.sites["site"], last.walks, names)
    sites, site_links = rank_sites(graph, seeds, walker), graph.links.nnz
    _write_sites(folder, names, sites)
    write_table(folder / files.SITE_WALKS, walks)
    walks.clear()
    del graph

    pages, anchors = read_pages(view, urls, homes, sites.spam[homes], tick)
    if last:
        walker.recall = _recall(last.pages["url"], last.pages, urls)
    ranks, page_links = rank_pages(pages, sites, walker), pages.links.nnz
    linked = (pages.links.T @ np.ones(len(urls)) > 0) & ~sites.spam[homes]
    del pages
    texts = anchors.best(len(urls), rules.anchors, tick)
    columns = {"url": urls, "rank": ranks, "level": levels(ranks), "linked": linked, "anchors": texts}
    write_table(folder / files.PAGES, columns)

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
    (folder / files.SUMMARY).write_bytes(msgspec.json.encode(Record(summary, view.stamp(), sites.farms)))


def _write_sites(folder: Path, names: pa.Array, sites: SiteRanks) -> None:
    scores = {"rank": sites.rank} | {f"topic/{name}": values for name, values in sites.topics.items()}
    positions, top = np.empty(len(names), np.int32), dict[str, Any]()
    for name, values in scores.items():
        order = best_first(values)
        if name == "rank":
            positions[order] = np.arange(1, len(names) + 1)
        top[name] = np.where(values[order[:TOP_SITES]] > 0, order[:TOP_SITES], -1)
    write_table(folder / files.TOP, top)
    write_table(
        folder / files.SITES,
        {"site": names, "position": positions, "trust": sites.trust, "farm": sites.farm_of, **scores},
    )


def _recall(old_names: pa.Array, old: pa.RecordBatch, names: pa.Array) -> Callable[[str], Array | None]:
    """Where each walk ended last time, by today's places. What is new starts with nothing."""
    if not len(old_names):
        return lambda name: None
    before, now = hashes_of(old_names), hashes_of(names)
    order = np.argsort(before)
    places = order[np.minimum(np.searchsorted(before, now, sorter=order), len(order) - 1)]
    known = before[places] == now
    return lambda name: old[name].to_numpy()[places].astype(float) * known if name in old.schema.names else None
