"""Personalised PageRank by power iteration. Every rank in this package is one such walk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from processors.rank.rules import RankRules

Array = NDArray[Any]

_DEEPEST = 120  # links from a seed, beyond which a walk leaves next to nothing


def link_matrix(size: int, sources: Array, targets: Array) -> sparse.csr_array:
    """A row for each source with a one for each target. Repeats and a node's links to itself do not count."""
    keep = sources != targets
    links = sparse.csr_array((np.ones(int(keep.sum()), bool), (sources[keep], targets[keep])), shape=(size, size))
    return sparse.csr_array((np.ones(links.nnz), links.indices, links.indptr), shape=links.shape)


@dataclass
class Walker:
    """Runs named walks, so that each can warm-start from the previous generation's walk of the same name."""

    rules: RankRules
    recall: Callable[[str], Array | None] = lambda name: None
    keep: Callable[[str, Array], object] = lambda name, ranks: None
    steps: dict[str, int] = field(default_factory=dict)

    def walk(
        self, name: str, links: sparse.sparray, jump: Array, *, degrees: Array | None = None, alive: Array | None = None
    ) -> Array:
        """The stationary distribution of a random surfer who teleports according to `jump`.

        The surfer teleports from a dangling node, and also after a link that leaves the graph: `degrees` counts such
        links too. Nodes that are not `alive` are left out, with their links.
        """
        jump = np.asarray(jump if alive is None else jump * alive, float)
        if not jump.any():
            return jump
        jump = jump / jump.sum()
        degrees = links @ np.ones(len(jump)) if degrees is None else degrees
        if alive is not None:
            degrees = degrees - links @ (~alive).astype(float)
        share, inward = self.rules.damping / np.maximum(degrees, 1), links.T
        start = self.recall(name)
        ranks: Array = start / start.sum() if start is not None and start.any() else jump
        moved, self.steps[name] = 1.0, 0
        while moved > self.rules.tolerance:
            after = inward @ (ranks * share)
            if alive is not None:
                after *= alive
            after += (1 - after.sum()) * jump
            moved, ranks = np.abs(after - ranks).sum(), after
            self.steps[name] += 1
        if start is not None:
            # A warm start leaves a trace on unreachable nodes. Clear it, to match a cold start.
            ranks *= _reachable(inward, jump > 0, alive)
        self.keep(name, ranks)
        return ranks


def _reachable(inward: sparse.sparray, found: Array, alive: Array | None) -> Array:
    for _ in range(_DEEPEST):
        more = found | (inward @ found.astype(float) > 0)
        if alive is not None:
            more &= alive
        if np.array_equal(more, found):
            break
        found = more
    return found
