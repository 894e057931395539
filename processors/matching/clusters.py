"""Clusters of objects: the connected components of matching pairs, kept right under edits."""

from itertools import islice

from msgspec.structs import asdict

from processors.matching.catalog import catalog_of
from processors.matching.compare import contact_keys, name_key, same_object
from processors.matching.rules import Rules
from processors.rules import RuleSet
from processors.sources.rules import Rules as SourceRules
from processors.table import Tables
from topics.objects import Cluster, Mention, Object


class Clusters:
    def __init__(self, tables: Tables, rules: RuleSet) -> None:
        self._rules, self._sources = rules.get(Rules), rules.get(SourceRules)
        self.objects = tables.records("objects", Object)
        self.heads = tables.records("heads", str)
        self._members = tables.records("members", list[str])
        self._blocks = tables.sets("blocks")

    def block(self, key: str) -> list[str]:
        """The records under a key, or none if there are too many to mean anything."""
        members = list(islice(self._blocks.members(key), self._rules.block_cap + 1))
        return members if len(members) <= self._rules.block_cap else []

    def named(self, key: str) -> list[str]:
        return list(self._blocks.members(key))

    def update(self, changes: dict[str, Object | None]) -> tuple[dict[str, Cluster | None], set[str]]:
        """Returns the clusters that may have changed, by head, and the keys whose mentions need another look."""
        touched, keys = set(changes), set()
        for key, new in changes.items():
            old = self.objects.get(key)
            for record, edit in ((old, self._blocks.remove), (new, self._blocks.add)):
                for block in (name_key(record), *_pair_keys(record)) if record else ():
                    before = self.block(block)
                    edit(block, key)
                    if bool(before) != bool(after := self.block(block)):
                        touched.update(before, after)
                keys |= {f"id:{key}", name_key(record)} if record else set()
            self.objects.put(key, new)
        clusters, done = dict[str, Cluster | None](), set[str]()
        while touched:
            if (key := touched.pop()) in done:
                continue
            component = self._component(key)
            done |= {key, *component}
            for member in {key, *component}:
                if (head := self.heads.get(member)) and head not in clusters:
                    touched.update(self._members.get(head) or ())
                    clusters[head] = None
                self.heads.put(member, None)
            if component:
                cluster = self._merge(list(component.values()))
                touched.update(self._members.get(cluster.id) or ())
                clusters[cluster.id] = cluster
                keys.update(k for record in component.values() for k in (f"id:{record.id}", name_key(record)))
        for head, merged in clusters.items():
            self._members.put(head, merged.members if merged else None)
            for member in merged.members if merged else ():
                self.heads.put(member, head)
        return clusters, keys

    def _component(self, key: str) -> dict[str, Object]:
        first = self.objects.get(key)
        found, queue = ({key: first}, [first]) if first else ({}, [])
        for record in queue:
            for other in self.objects.get_many({k for b in _pair_keys(record) for k in self.block(b)} - found.keys()):
                if other and same_object(record, other, self._rules):
                    found[other.id] = other
                    queue.append(other)
        return found

    def _merge(self, records: list[Object]) -> Cluster:
        records.sort(key=lambda record: (self._sources.rank(record.source), record.id))
        fields = asdict(records[0])
        for record in records[1:]:
            fields |= {name: value for name, value in asdict(record).items() if fields[name] in (None, [], {})}
        return Cluster(**{name: fields[name] for name in Mention.__struct_fields__}, members=[r.id for r in records])


def _pair_keys(record: Object) -> list[str]:
    return [f"{catalog_of(record)!r}/{key}" for key in contact_keys(record)]
