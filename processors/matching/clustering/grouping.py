"""From the matching pairs of one connected component to its clusters."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from processors.matching.rules import MatchingRules
from topics.objects import Object

Pair = tuple[str, str]  # in order
Score = Callable[[Sequence[Pair]], list[float]]

SAMPLE = 8  # members that speak for a cluster when it is compared with another


@dataclass
class Component:
    """Live records, and all that ties them to each other or keeps them apart."""

    records: Mapping[str, Object]
    matches: Mapping[Pair, float]
    former: Mapping[Pair, float] = field(default_factory=dict)  # the pairs that match only by a former identity
    must: Collection[Pair] = ()
    cannot: Collection[Pair] = ()  # also with the other live records of their catalog
    representatives: Mapping[str, Collection[str]] = field(default_factory=dict)  # of the copies that have any


class _Partition(dict[str, list[str]]):
    """The group of each member."""

    def __init__(self, members: Iterable[str]) -> None:
        super().__init__((member, [member]) for member in members)

    def join(self, a: str, b: str) -> None:
        left, right = self[a], self[b]
        if left is not right:
            if len(left) < len(right):
                left, right = right, left
            left += right
            self.update(dict.fromkeys(right, left))


def ordered(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)


def group(component: Component, score: Score, rules: MatchingRules) -> list[list[str]]:
    """Join along must-links, then matches, then former identities. The order of the arguments changes nothing.

    A match joins two groups only if they resemble each other as wholes, so that one weak pair, or one vague record
    that fits two branches, joins nothing. What a must-link has added to a group takes no part in that test, so the link
    brings along the matches of both its records. A cannot-link outranks everything.

    A copy that matches only its representatives takes no part in this, and goes where the best of them goes.
    """
    records, must, cannot = component.records, component.must, component.cannot
    cluster = _Partition(records)
    matched = _Partition(records) if must else cluster
    decided = {key for pair in (*must, *cannot) for key in pair}
    followers = _followers(
        component.matches, {k: own for k, own in component.representatives.items() if k not in decided}
    )
    matches = {pair: found for pair, found in component.matches.items() if followers.keys().isdisjoint(pair)}
    known = dict(matches)

    def may_join(a: str, b: str) -> bool:
        left, right = cluster[a], cluster[b]
        if left is not right and len(left) + len(right) > rules.largest_cluster:
            return False
        return not any({id(cluster.get(x)), id(cluster.get(y))} == {id(left), id(right)} for x, y in cannot)

    def cohere(left: list[str], right: list[str]) -> bool:
        across = [ordered(a, b) for a in left[:SAMPLE] for b in right[:SAMPLE]]
        if missing := [pair for pair in across if pair not in known]:
            known.update(zip(missing, score(missing), strict=True))
        scores = [known[pair] for pair in across]
        return len(across) == 1 or (min(scores) >= 0 and sum(scores) >= rules.cohesion * len(scores))

    for a, b in sorted(must):
        if may_join(a, b):
            cluster.join(a, b)
    for a, b in _best_first(matches):
        if matched[a] is not matched[b] and may_join(a, b) and cohere(matched[a], matched[b]):
            matched.join(a, b)
            cluster.join(a, b)
    for copy, representative in followers.items():
        cluster.join(representative, copy)
    for a, b in _best_first(component.former):
        # A source that lists both says that they are two, as when it has swapped the ids of a chain's branches.
        sources = [{records[member].source for member in cluster[key]} for key in (a, b)]
        if sources[0].isdisjoint(sources[1]) and may_join(a, b):
            cluster.join(a, b)
    return list({id(found): found for found in cluster.values()}.values())


def _best_first(scores: Mapping[Pair, float]) -> list[Pair]:
    return sorted(scores, key=lambda pair: (-scores[pair], pair))


def _followers(matches: Mapping[Pair, float], representatives: Mapping[str, Collection[str]]) -> dict[str, str]:
    """The best match of each copy whose matches are all among its representatives."""
    own = defaultdict(list)
    for (a, b), score in matches.items():
        for copy, other in ((a, b), (b, a)):
            if copy in representatives:
                own[copy].append((-score, other))
    return {
        copy: min(found)[1] for copy, found in own.items() if all(other in representatives[copy] for _, other in found)
    }
