"""Clusters of objects, kept equal to those from scratch under every edit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from processors.matching.blocking.index import Held, Index
from processors.matching.catalog import Matchers
from processors.matching.clustering.grouping import Pair, group, ordered
from processors.matching.clustering.merging import merge
from processors.matching.clustering.pairs import Pairs
from processors.rules import RuleSet
from processors.sources.rules import SourceRules
from processors.state.table import Tables
from topics.internal.identity import UncertainPair
from topics.internal.requests import Membership
from topics.objects import Cluster, Object
from topics.packing import digest, pack

_MEMBERS_KEPT = 5


@dataclass
class Outcome:
    clusters: dict[str, Cluster | None] = field(default_factory=dict)  # those that changed, by head
    memberships: dict[str, Membership | None] = field(default_factory=dict)  # those given, and those that changed
    uncertain: dict[Pair, UncertainPair | None] = field(default_factory=dict)
    gone: dict[str, list[str]] = field(default_factory=dict)  # each removed record, with some of its cluster
    keys: set[int] = field(default_factory=set)  # whose mentions need another look


class Clusters:
    def __init__(self, tables: Tables, rules: RuleSet) -> None:
        self._sources = rules.get(SourceRules)
        self.index = Index(tables, Matchers(rules))
        self._pairs = Pairs(tables, self.index)
        self.heads = tables.records("heads", str)
        self._clusters = tables.records("clusters", tuple[int, list[str]])  # a digest, and the members
        self._sizes = tables.records("sizes", list[tuple[int, int]])  # one row: how many clusters have each size

    @property
    def largest(self) -> int:
        return max(dict(self._sizes.get("") or ()), default=0)

    def update(self, changes: Mapping[str, Object | None], decisions: Mapping[Pair, bool | None]) -> Outcome:
        """Take in records and decisions on pairs. None removes one."""
        outcome = Outcome()
        for key in (key for key, record in changes.items() if record is None):
            if (head := self.heads.get(key)) and (cluster := self._clusters.get(head)):
                outcome.gone[key] = [member for member in cluster[1] if member != key][:_MEMBERS_KEPT]
        affected, outcome.keys = self.index.put(changes)
        for pair, same in decisions.items():
            self._pairs.decide(pair, same)
        touched, outcome.uncertain = self._pairs.examine({*changes, *affected})
        touched.update(changes, *decisions, *map(self._pairs.decisions, changes))
        self._regroup(touched, changes, outcome)
        return outcome

    def _regroup(self, touched: set[str], given: Iterable[str], outcome: Outcome) -> None:
        """Every piece into which a component has fallen holds a touched record, so these components are all."""
        heads: dict[str, str | None] = dict.fromkeys(touched)
        made: dict[str, Cluster | None] = {}
        for key, start in self.index.load(touched).items():
            for cluster in self._component(start) if heads[key] is None else ():
                made[cluster.id] = cluster
                heads.update(dict.fromkeys(cluster.members, cluster.id))
        moved = []
        for (key, head), before in zip(heads.items(), self.heads.get_many(heads), strict=True):
            if head != before:
                self.heads.put(key, head)
                if before:
                    moved.append(key)
                    made.setdefault(before, None)
        blocks = self.index.open_blocks(self.index.load(moved).values(), pairs_only=False)
        outcome.keys.update(key for key, _ in blocks)
        self._store(made, outcome)
        for key in sorted({*given, *moved, *outcome.clusters}):
            outcome.memberships[key] = Membership(head, made.get(key)) if (head := heads.get(key)) else None

    def _component(self, start: Held) -> Iterable[Cluster]:
        members, queue = {start.record.id: start.entry}, [start.record.id]
        matches, must, cannot = dict[Pair, float](), set[Pair](), set[Pair]()
        for key in queue:
            scores, decided = self._pairs.matches(key), self._pairs.decisions(key)
            cannot.update(ordered(key, other) for other, same in decided.items() if not same)
            linked = [other for other, same in decided.items() if same]
            for other, held in self.index.load((*scores, *linked)).items() if scores or linked else ():
                if held.catalog != start.catalog:
                    continue
                if other in scores:
                    matches[ordered(key, other)] = scores[other]
                if decided.get(other):
                    must.add(ordered(key, other))
                if other not in members:
                    members[other] = held.entry
                    queue.append(other)
        copies = {key: entry.representatives for key, entry in members.items() if entry.representatives}
        groups = group(members, matches, self._pairs.score, self.index.matchers.rules, must, cannot, copies)
        return (merge((members[key].record for key in found), self._sources) for found in groups)

    def _store(self, made: dict[str, Cluster | None], outcome: Outcome) -> None:
        sizes = dict(self._sizes.get("") or ())
        for (head, cluster), old in zip(made.items(), self._clusters.get_many(made), strict=True):
            new = (digest(pack(cluster)), cluster.members) if cluster else None
            if new != old:
                self._clusters.put(head, new)
                outcome.clusters[head] = cluster
                for row, step in ((old, -1), (new, 1)):
                    if row:
                        sizes[len(row[1])] = sizes.get(len(row[1]), 0) + step
        if outcome.clusters:
            self._sizes.put("", sorted(row for row in sizes.items() if row[1]) or None)
