"""PageRank of pages."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from processors.rank.sites import SiteRanks
from processors.rank.walk import Array, Walker


@dataclass
class PageGraph:
    """The link graph of the stored pages. A link to any other URL counts as a link to a dangling node."""

    links: sparse.csr_array
    degrees: Array  # distinct followed targets, held or not
    sites: Array  # each page's site, as an index into the site graph


def rank_pages(graph: PageGraph, sites: SiteRanks, walker: Walker) -> Array:
    """PageRank whose teleport picks a site by its rank and then a page of it, so adding pages adds no rank."""
    jump = sites.rank[graph.sites] / np.bincount(graph.sites)[graph.sites]
    alive = ~sites.spam[graph.sites] if sites.farms else None
    return walker.walk("rank", graph.links, jump, degrees=graph.degrees, alive=alive)


def levels(ranks: Array) -> Array:
    """Quantise ranks to 0..100 on a log scale, so that a new generation changes few of them."""
    size = max(len(ranks), 1)
    shares: Array = np.log1p(np.round(ranks * size, 4)) / np.log1p(size)
    return np.round(100 * shares).astype(np.uint8)
