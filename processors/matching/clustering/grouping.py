"""From the matching pairs of one connected component to its clusters."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from processors.matching.rules import MatchingRules

Pair = tuple[str, str]  # in order
Score = Callable[[Sequence[Pair]], list[float]]

_SAMPLE = 8  # members that speak for a cluster when it is compared with another


def ordered(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)


def group(
    members: Iterable[str],
    matches: Mapping[Pair, float],
    score: Score,
    rules: MatchingRules,
    must: Collection[Pair] = (),
    cannot: Collection[Pair] = (),
    representatives: Mapping[str, Collection[str]] | None = None,
) -> list[list[str]]:
    """Join along must-links, then along matches from the best down. The order of the arguments changes nothing.

    A match joins two clusters only if they resemble each other as wholes, so that one weak pair, or one vague record
    that fits two branches, joins nothing. A cannot-link outranks everything.

    A copy that matches only its `representatives` takes no part in this, and goes where the best of them goes.
    """
    cluster = {member: [member] for member in members}
    decided = {key for pair in (*must, *cannot) if pair[0] in cluster and pair[1] in cluster for key in pair}
    followers = _followers(matches, {key: own for key, own in (representatives or {}).items() if key not in decided})
    matches = {pair: found for pair, found in matches.items() if pair[0] not in followers and pair[1] not in followers}
    known = dict(matches) | dict.fromkeys(must, 1.0)

    def cohere(left: list[str], right: list[str]) -> bool:
        across = [ordered(a, b) for a in left[:_SAMPLE] for b in right[:_SAMPLE]]
        if missing := [pair for pair in across if pair not in known]:
            known.update(zip(missing, score(missing), strict=True))
        scores = [known[pair] for pair in across]
        return min(scores) >= 0 and sum(scores) >= rules.cohesion * len(scores)

    for pair in (*sorted(must), *sorted(matches, key=lambda pair: (-matches[pair], pair))):
        left, right = cluster[pair[0]], cluster[pair[1]]
        if left is right or len(left) + len(right) > rules.largest_cluster:
            continue
        if any({id(cluster.get(a)), id(cluster.get(b))} == {id(left), id(right)} for a, b in cannot):
            continue
        if pair in must or len(left) + len(right) == 2 or cohere(left, right):
            if len(left) < len(right):
                left, right = right, left
            left += right
            cluster.update(dict.fromkeys(right, left))
    for copy, representative in followers.items():
        cluster[copy] = cluster[representative]
        cluster[copy].append(copy)
    return list({id(found): found for found in cluster.values()}.values())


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
