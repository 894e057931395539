"""What differs between two clusterings of the same records."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from topics.internal.runs import Counts, Regrouping

_EXAMPLES, _GROUPS, _MEMBERS = 25, 5, 5  # a run's record must stay small


def compare_clusterings(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[Counts, list[Regrouping]]:
    """Both give the head of each record."""
    merges, splits = _joined("merge", after, before), _joined("split", before, after)
    counts = Counts(len(after), len(set(before.values())), len(set(after.values())), len(merges), len(splits))
    return counts, merges[:_EXAMPLES] + splits[:_EXAMPLES]


def _joined(change: Literal["merge", "split"], whole: Mapping[str, str], parts: Mapping[str, str]) -> list[Regrouping]:
    """The clusters of one side that hold members of several on the other, the largest first."""
    first: dict[str, str] = {}
    mixed = {head for key, head in whole.items() if first.setdefault(head, parts[key]) != parts[key]}
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key in sorted(key for key, head in whole.items() if head in mixed):
        groups[whole[key]][parts[key]].append(key)
    ranked = sorted(groups.values(), key=lambda found: -sum(map(len, found.values())))
    return [Regrouping(change, [members[:_MEMBERS] for members in found.values()][:_GROUPS]) for found in ranked]
