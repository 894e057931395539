"""Choosing the cluster that a mention describes, within one catalog."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from processors.matching.matcher import Matcher
from topics.internal.identity import Candidate, LinkCandidates

Found = Mapping[str, Sequence[str] | None]
"""The records under each of a mention's keys, or None for a block over its cap."""

Lookup = Callable[[Sequence[str]], list[Any]]
"""Gives something for each of some ids, in their order."""

_CLAIMS = {"sure": 1, "ambiguous": 2, "weak": 0}  # by verdict, how many of the candidates have a claim
_CERTAIN = 0.95  # a leading candidate that fits so well ends the search


def all_keys(matcher: Matcher[Any], item: Any) -> list[str]:
    return list(dict.fromkeys((*matcher.pair_keys(item), *matcher.link_keys(item))))


def shortlist(matcher: Matcher[Any], found: Found) -> list[str]:
    """The records that share the most keys with a mention, a rare key counting for more."""
    return list(_votes(matcher, found))


def _votes(matcher: Matcher[Any], found: Found) -> dict[str, int]:
    """The shortlist with each record's votes, the most first."""
    votes: dict[str, int] = defaultdict(int)
    for members in found.values():
        if members:
            vote = round(100 * math.log(2 * matcher.settings.block_cap / len(members)))
            for member in members:
                votes[member] += vote
    best = sorted(sorted(votes), key=votes.__getitem__, reverse=True)[: matcher.shortlist]
    return {member: votes[member] for member in best}


def rank_candidates(
    matcher: Matcher[Any],
    mention: Any,
    found: Found,
    items: Lookup,
    heads: Lookup,
    former: Sequence[tuple[str, Any]] = (),
) -> LinkCandidates | None:
    """`items` gives records as their matcher reads them, and `heads` the heads of their clusters.

    `former` has former identities, each after its cluster's head. One counts unless a live record fits about as well.
    """
    votes, crowded = _votes(matcher, found), found.get(matcher.name_key(mention) or "", ()) is None
    settings, needed = matcher.settings, max(votes.values(), default=0) * matcher.leading_share
    for ids in ([key for key in votes if votes[key] >= needed], list(votes)):
        live = items(ids)
        fits = {key: fit for key, fit in zip(ids, matcher.fits(mention, live, crowded), strict=True) if fit > 0}
        if len(ids) == len(votes) or max(fits.values(), default=0) >= _CERTAIN:
            break
    claims = list(zip(heads(list(fits)), fits.values(), strict=True))
    if former:
        lead = max(fits.values(), default=0)
        least = round(lead + settings.link_margin, 4) if lead >= settings.link_threshold else lead
        scores = matcher.fits(mention, live + [item for _, item in former], crowded)[len(live) :]
        claims += [(head, fit) for (head, _), fit in zip(former, scores, strict=True) if fit >= least and fit > 0]
    best: dict[str, float] = defaultdict(float)
    for head, fit in claims:
        best[head] = max(best[head], round(fit, 4))
    ranked = [Candidate(head, best[head]) for head in sorted(best, key=lambda head: (-best[head], head))[:3]]
    if not ranked or ranked[0].score < 0.05:
        return None
    if ranked[0].score < settings.link_threshold:
        return LinkCandidates(matcher.catalog, "weak", ranked)
    gap = ranked[0].score - max((candidate.score for candidate in ranked[1:]), default=0)
    close = len(ranked) > 1 and round(gap, 4) < settings.link_margin
    return LinkCandidates(matcher.catalog, "ambiguous" if close else "sure", ranked)


def claimed_heads(catalogs: Iterable[LinkCandidates]) -> list[str]:
    """The clusters that have a claim to a mention. It is linked if all catalogs together name just one."""
    return sorted(candidate.id for found in catalogs for candidate in found.candidates[: _CLAIMS[found.verdict]])[:2]
