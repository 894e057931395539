"""Ranking an edge list with no broker."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from ops.batch.records import read_rules
from ops.files.edges import read_graph, read_seed_files
from ops.files.reader import Rejections
from processors.rank.edges import read_address, read_site
from processors.rank.pages import PageGraph, rank_pages
from processors.rank.results import rounded
from processors.rank.rules import RankRules
from processors.rank.sites import SiteGraph, SiteRanks, best_first, rank_sites
from processors.rank.walk import Walker, link_matrix
from processors.urls import site_of


def ranked_rows(args: Namespace, rejections: Rejections) -> Iterator[dict[str, Any]]:
    """A row for each site or page, the best first."""
    walker = Walker(read_rules(args.rules).get(RankRules))
    seeds = read_seed_files(args.topics, args.trusted, rejections)
    names, sources, targets = read_graph(args.edges, read_address if args.pages else read_site, rejections, args)
    sites: dict[str, int] = {}
    homes = np.array([sites.setdefault(site_of(name) if args.pages else name, len(sites)) for name in names], np.int32)
    graph, places = SiteGraph.of(list(sites), homes[sources], homes[targets])
    ranks = rank_sites(graph, seeds, walker)
    for warning in ranks.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    found = f"{ranks.spam.sum()} satellites in {len(ranks.farms)} farms"
    print(f"{len(sites)} sites, {found}, {rejections.count} rows skipped", file=sys.stderr)
    if not args.pages:
        return _site_rows(graph.names, ranks)
    links, homes, spam = link_matrix(len(names), sources, targets), places[homes], ranks.spam
    pages = rank_pages(PageGraph(links, np.diff(links.indptr), homes), ranks, walker)
    return (
        {"url": names[n], "site": graph.names[homes[n]], "rank": rounded(pages[n]), "spam": bool(spam[homes[n]])}
        for n in best_first(pages).tolist()
    )


def _site_rows(names: list[str], ranks: SiteRanks) -> Iterator[dict[str, Any]]:
    farms = msgspec.to_builtins(ranks.farms)
    promoted = {farm["target"]: farm for farm in farms}
    for n in best_first(ranks.rank).tolist():
        farm = int(ranks.farm_of[n])
        yield {
            "site": names[n],
            "rank": rounded(ranks.rank[n]),
            "topics": {name: rounded(scores[n]) for name, scores in ranks.topics.items()},
            "spam": farm >= 0,
            "trust": rounded(ranks.trust[n]),
            "farm": farms[farm] if farm >= 0 else promoted.get(names[n]),
        }
