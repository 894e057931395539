"""Measuring clusters and links against labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from processors.matching.clustering.grouping import Pair


@dataclass
class MatchCounts:
    right: int = 0
    claimed: int = 0
    true: int = 0

    def __add__(self, other: "MatchCounts") -> "MatchCounts":
        return MatchCounts(self.right + other.right, self.claimed + other.claimed, self.true + other.true)

    def figures(self) -> dict[str, float]:
        return {
            "precision": round(self.right / max(1, self.claimed), 3),
            "recall": round(self.right / max(1, self.true), 3),
            "f1": round(2 * self.right / max(1, self.claimed + self.true), 3),
        }


@dataclass
class Labels:
    """Verdicts on single pairs, or the true cluster of each record."""

    pairs: dict[Pair, bool] = field(default_factory=dict)
    clusters: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)  # a pair within one group counts as unlabelled

    def of(self, pair: Pair) -> bool | None:
        a, b = pair
        if pair in self.pairs or a not in self.clusters or b not in self.clusters:
            return self.pairs.get(pair)
        if a in self.groups and self.groups[a] == self.groups.get(b):
            return None
        return self.clusters[a] == self.clusters[b]

    def matches(self) -> set[Pair]:
        return {pair for pair in (*self.pairs, *_pairs_within(self.clusters)) if self.of(pair)}

    def mistakes(
        self, heads: Mapping[str, str], counts: Callable[[Pair], bool] = bool
    ) -> tuple[MatchCounts, set[Pair]]:
        """Over the labelled pairs that count: the tally, and those that were wrongly joined or left apart."""
        true = set(filter(counts, self.matches()))
        claimed = {pair for pair in _pairs_within(heads) if counts(pair) and self.of(pair) is not None}
        return MatchCounts(len(true & claimed), len(claimed), len(true)), true ^ claimed


def count_links(links: Iterable[tuple[str | None, set[str]]]) -> MatchCounts:
    """From pairs of the head that was chosen, if any, and the heads that would be right."""
    return sum((MatchCounts(head in right, head is not None, bool(right)) for head, right in links), MatchCounts())


def _pairs_within(clusters: Mapping[str, str]) -> Iterator[Pair]:
    members = defaultdict(list)
    for key in sorted(clusters):
        members[clusters[key]].append(key)
    return (pair for found in members.values() for pair in combinations(found, 2))
