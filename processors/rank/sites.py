"""Ranking sites: PageRank, TrustRank, link farms and topic-sensitive ranks."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy import sparse

from processors.rank.farms import find_farms
from processors.rank.results import Farm
from processors.rank.walk import Array, Walker, link_matrix
from topics.internal.links import Seeds

# Many sites link to nothing, or were never crawled. They still belong to the topic that cites them.
_BENEFIT_OF_DOUBT = 0.1


@dataclass
class SiteGraph:
    """The link graph of sites. They are sorted by name, so results do not depend on arrival order."""

    names: list[str]
    links: sparse.csr_array  # a site has one vote for each site that it links to, however many links say so

    @classmethod
    def of(cls, names: Sequence[str], sources: Array, targets: Array) -> tuple["SiteGraph", Array]:
        """Build it from unsorted names and links given as indexes into them. Also returns each name's new index."""
        order = sorted(range(len(names)), key=names.__getitem__)
        place = np.empty(len(names), np.int32)
        place[order] = np.arange(len(names))
        return cls([names[n] for n in order], link_matrix(len(names), place[sources], place[targets])), place

    def find(self, site: str) -> int | None:
        place = bisect_left(self.names, site)
        return place if self.names[place : place + 1] == [site] else None


@dataclass
class SiteRanks:
    """Each array has one entry per site of the graph."""

    rank: Array  # sums to 1
    trust: Array  # sums to 1, or is all 0 without trusted sites
    farm_of: Array  # for a satellite, its farm's index in `farms`; else -1
    farms: list[Farm]
    topics: dict[str, Array]  # the best site of a topic has 1
    warnings: list[str]

    @property
    def spam(self) -> Array:
        return self.farm_of >= 0


def rank_sites(graph: SiteGraph, seeds: Seeds, walker: Walker) -> SiteRanks:
    warnings, everyone = list[str](), np.ones(len(graph.names))

    def marked(sites: Iterable[str], role: str) -> Array:
        marks = np.zeros(len(graph.names), bool)
        for site in sorted(set(sites)):
            if (place := graph.find(site)) is None:
                warnings.append(f"{site}, {role}, is not in the link graph.")
            else:
                marks[place] = True
        return marks

    trusted = marked(seeds.trusted, "a trusted site")
    rank = gross = walker.walk("gross", graph.links, everyone)
    trust = walker.walk("trust", graph.links, trusted)
    farms, farm_of, honest = list[Farm](), np.full(len(graph.names), -1, np.int32), None
    if trusted.any():
        farms, farm_of = find_farms(graph.names, graph.links, gross, trust, trusted, walker.rules.farms)
    if farms:
        honest = farm_of < 0
        rank = walker.walk("net", graph.links, everyone, alive=honest)
        floor = rank[honest].min()
        for n, farm in enumerate(farms):
            target = graph.find(farm.target)
            lift = gross[target] / max(rank[target], floor)  # a target may itself be a satellite, with no rank
            farms[n] = msgspec.structs.replace(farm, lift=round(float(lift), 1))

    topics = {}
    if seeds.topics:
        backward = walker.walk("backward", graph.links.T, everyone, alive=honest)
        for name, sites in sorted(seeds.topics.items()):
            start = marked(sites, f"a seed of the topic {name}")
            cited = walker.walk(f"cited/{name}", graph.links, start, alive=honest)
            citing = walker.walk(f"citing/{name}", graph.links.T, start, alive=honest)
            topics[name] = _topic_scores(cited, citing, rank, backward, walker.rules.topic_importance)
    return SiteRanks(rank, trust, farm_of, farms, topics, warnings)


def _topic_scores(cited: Array, citing: Array, rank: Array, backward: Array, importance: float) -> Array:
    """A topic's sites are those that its seeds lead to, and that lead to its seeds, more than the web at large does.

    Dividing by the overall ranks is what keeps a site that is popular everywhere from heading every topic.
    """
    forth = np.divide(cited, rank, out=np.zeros_like(rank), where=rank > 0)
    back = np.divide(citing, backward, out=np.zeros_like(rank), where=rank > 0)
    scores = np.sqrt(forth * (back + _BENEFIT_OF_DOUBT)) * rank**importance
    scaled: Array = (scores / scores.max() if scores.any() else scores).astype(np.float32)
    return scaled


def best_first(scores: Array) -> Array:
    """Indexes by falling score. Scores that differ only by convergence noise are ordered by name."""
    mantissas, exponents = np.frexp(scores)
    return np.argsort(-np.ldexp(np.round(mantissas * 2**16), exponents), kind="stable")
