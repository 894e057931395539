"""Clusters of objects, kept equal to those from scratch under every edit."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from processors.matching.blocking.index import Held, Index
from processors.matching.catalog import Matchers
from processors.matching.clustering.grouping import SAMPLE, Component, Pair, group, ordered
from processors.matching.clustering.merging import merge
from processors.matching.clustering.pairs import Pairs
from processors.matching.former import former_score, lags_behind
from processors.rules import RuleSet
from processors.sources.rules import SourceRules
from processors.state.table import Tables
from topics.internal.identity import UncertainPair
from topics.internal.requests import Lineage, Membership
from topics.objects import Cluster, Object
from topics.packing import digest, pack

_DECIDED = 2.0  # above any score
_CATEGORIES, _CATEGORY_LENGTH = 8, 60  # each review of a cluster keeps its sort


@dataclass
class Outcome:
    clusters: dict[str, Cluster | None] = field(default_factory=dict)  # those that changed, by head
    memberships: dict[str, Membership | None] = field(default_factory=dict)  # those given, and those that changed
    uncertain: dict[Pair, UncertainPair | None] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)  # the records that were here and are removed
    keys: set[int] = field(default_factory=set)  # whose mentions need another look


class Clusters:
    def __init__(self, tables: Tables, rules: RuleSet) -> None:
        self._sources = rules.get(SourceRules)
        self.index = Index(tables, Matchers(rules))
        self._pairs = Pairs(tables, self.index)
        self.heads = tables.records("heads", str)
        self._clusters = tables.records("clusters", tuple[int, list[str]])  # a digest, and the members
        self.sorts = tables.records("sorts", tuple[str, ...])  # by head, the kind and then the categories
        self._sizes = tables.records("sizes", list[tuple[int, int]])  # one row: how many clusters have each size

    @property
    def largest(self) -> int:
        return max(dict(self._sizes.get("") or ()), default=0)

    def update(self, changes: Mapping[str, Object | Lineage | None], decisions: Mapping[Pair, bool | None]) -> Outcome:
        """Take in records and decisions on pairs. None removes one."""
        outcome = Outcome()
        removed = [key for key, record in changes.items() if record is None]
        outcome.gone = set(self.index.load(removed))
        affected, outcome.keys = self.index.put(changes)
        for pair, same in decisions.items():
            self._pairs.decide(pair, same)
        touched, outcome.uncertain = self._pairs.examine({*changes, *affected})
        touched.update(changes, *decisions, *map(self._pairs.decisions, changes))
        self._regroup(touched, changes, outcome)
        return outcome

    def _regroup(self, touched: set[str], given: Collection[str], outcome: Outcome) -> None:
        """Every piece into which a component has fallen holds a touched record, so these components are all."""
        heads: dict[str, str | None] = {}
        made: dict[str, Cluster | None] = {}
        for key, start in self.index.load(touched).items():
            if key not in heads:
                held, component = self._component(start)
                heads.update(dict.fromkeys(held))
                for cluster in self._clusters_of(held, component):
                    made[cluster.id] = cluster
                    heads.update(dict.fromkeys(cluster.members + cluster.former_ids, cluster.id))
        heads |= dict.fromkeys(touched - heads.keys())
        moved, (sorts, resorted) = [], self._sort(made)
        for (key, head), before in zip(heads.items(), self.heads.get_many(heads), strict=True):
            if head != before:
                self.heads.put(key, head)
                if before:
                    made.setdefault(before, None)
                if before or key not in given:
                    moved.append(key)
            elif head in resorted:
                moved.append(key)  # its reviews must hear of that too
        blocks = self.index.open_blocks(self.index.load(moved).values(), pairs_only=False)
        outcome.keys.update(key for key, _ in blocks)
        self._store(made, outcome)
        stored = self.index.load(key for key in (*given, *moved) if not heads.get(key))
        for key in sorted({*given, *moved, *outcome.clusters}):
            head = heads.get(key)
            membership = Membership(head, made.get(key), sorts[head] if head else ())
            outcome.memberships[key] = membership if head or key in stored else None

    def _sort(self, made: dict[str, Cluster | None]) -> tuple[dict[str, tuple[str, ...]], set[str]]:
        """Store the sort of each cluster. Returns them, and the heads whose sort has changed."""
        sorts = {
            head: (cluster.kind, *(name[:_CATEGORY_LENGTH] for name in cluster.category[:_CATEGORIES]))
            for head, cluster in made.items()
            if cluster
        }
        changed = {head for head, old in zip(sorts, self.sorts.get_many(sorts), strict=True) if old != sorts[head]}
        for head in changed:
            self.sorts.put(head, sorts[head])
        return sorts, changed

    def _component(self, start: Held) -> tuple[dict[str, Held], Component]:
        """All records that ties and must-links lead to, deleted ones too, and what ties the live ones together."""
        members, queue = {start.record.id: start}, [start.record.id]
        matches, former, must, cannot = dict[Pair, float](), dict[Pair, float](), set[Pair](), set[Pair]()
        for key in queue:
            ties, decided = self._pairs.ties(key), self._pairs.decisions(key)
            others = [*ties.matches, *ties.former, *decided]
            for other, held in self.index.load(others).items() if others else ():
                if held.catalog != start.catalog:
                    continue
                pair, both_live = ordered(key, other), not (held.entry.deleted or members[key].entry.deleted)
                if other in ties.matches:
                    matches[pair] = ties.matches[other]
                if both_live and other in ties.former:
                    former[pair] = ties.former[other]
                if both_live and other in decided:
                    (must if decided[other] else cannot).add(pair)
                if other not in members and (other in ties.matches or other in ties.former or decided[other]):
                    members[other] = held
                    queue.append(other)
        live = {key: one.record for key, one in members.items() if not one.entry.deleted}
        copies = {key: one.entry.representatives for key, one in members.items() if one.entry.representatives}
        return members, Component(live, matches, former, must, cannot, copies)

    def _clusters_of(self, held: dict[str, Held], component: Component) -> Iterator[Cluster]:
        records = component.records
        groups = group(component, self._pairs.score, self.index.matchers.rules) if len(held) > 1 else [list(records)]
        if not any(one.entry.former for one in held.values()):
            yield from (merge(map(records.__getitem__, members), self._sources) for members in groups)
            return
        group_of = {member: n for n, members in enumerate(groups) for member in members}
        inherited, lagging = defaultdict[int | None, list[Object]](list), set[str]()
        for key in sorted(held):
            inherited[group_of[key] if key in records else self._heir(key, held, group_of)] += held[key].entry.former
        for a, b in (pair for pair in component.former if group_of[pair[0]] == group_of[pair[1]]):
            matcher, x, y = self.index.matchers[held[a].catalog], held[a].identities, held[b].identities
            lagging.update(key for key, own, other in ((a, x, y), (b, y, x)) if lags_behind(matcher, own, other))
        for n, members in enumerate(filter(None, groups)):
            yield merge(map(records.__getitem__, members), self._sources, inherited[n], lagging)

    def _heir(self, deleted: str, held: Mapping[str, Held], group_of: Mapping[str, int]) -> int | None:
        """The group that a deleted record passes its id and reviews to: by a must-link, or else by its best match."""
        decided = self._pairs.decisions(deleted)
        barred = {group_of.get(other) for other, same in decided.items() if not same} | {None}
        scores = self._pairs.ties(deleted).former | {other: _DECIDED for other, same in decided.items() if same}
        ranked = sorted((-score, other) for other, score in scores.items() if group_of.get(other) not in barred)
        matcher, own = self.index.matchers[held[deleted].catalog], held[deleted].identities

        def is_vague(other: str) -> bool:
            """It fits this record as well as the members of another branch, whose cluster it is in."""
            mates = sorted(key for key in self._pairs.ties(other).matches if group_of[key] == group_of[other])
            conflicts = (former_score(matcher, own, held[key].identities) < 0 for key in mates[:SAMPLE])
            return lags_behind(matcher, held[other].identities, own) and any(conflicts)

        return next((group_of[other] for _, other in ranked if other in decided or not is_vague(other)), None)

    def _store(self, made: dict[str, Cluster | None], outcome: Outcome) -> None:
        sizes = dict(self._sizes.get("") or ())
        for (head, cluster), old in zip(made.items(), self._clusters.get_many(made), strict=True):
            new = (digest(pack(cluster)), cluster.members) if cluster else None
            if new != old:
                self._clusters.put(head, new)
                outcome.clusters[head] = cluster
                if not cluster:
                    self.sorts.put(head, None)
                for row, step in ((old, -1), (new, 1)):
                    if row:
                        sizes[len(row[1])] = sizes.get(len(row[1]), 0) + step
        if outcome.clusters:
            self._sizes.put("", sorted(row for row in sizes.items() if row[1]) or None)
