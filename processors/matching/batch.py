"""Clustering and linking from scratch, in memory. The live stage must come to the same answers."""

import gc
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, combinations
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from processors.matching.blocking.copies import REPRESENTATIVES, place_copies
from processors.matching.blocking.index import keys_of
from processors.matching.catalog import Matchers, admits, catalog_of, with_country
from processors.matching.clustering.grouping import Component, Pair, group, ordered
from processors.matching.clustering.merging import by_priority
from processors.matching.former import FORMER_BLOCK_CAP, Identities, former_identities, former_score
from processors.matching.linking.candidates import Found, all_keys, claimed_heads, rank_candidates
from processors.matching.matcher import Matcher
from processors.matching.places.place import region_name
from processors.rules import RuleSet
from processors.sources.rules import SourceRules
from topics.internal.identity import LinkCandidates
from topics.objects import Mention, Object
from topics.packing import pack

Read = Callable[[Object], Any]

_PAIRS_AT_ONCE = 20_000


@contextmanager
def no_collection() -> Iterator[None]:
    """Millions of small objects with no cycles: looking for garbage among them would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class CatalogIndex:
    """The records of one catalog in the order of their ids, as its matcher reads them."""

    def __init__(self, records: list[Object], reader: Matcher[Any], read: Read | None) -> None:
        self.records, self._reader = sorted(records, key=lambda record: record.id), reader
        self.ids = [record.id for record in self.records]
        self.items = dict(zip(self.ids, map(read or reader.read, self.records), strict=True))
        self.representatives: dict[str, list[str]] = {}  # of the copies that have any
        self._withheld: dict[str, frozenset[str]] = {}
        self._place_copies()

    def _place_copies(self) -> None:
        by_key = defaultdict(list)
        for key, item in self.items.items():
            by_key[self._reader.copy_key(item)].append(key)
        by_key.pop(None, None)
        for copies in (found for found in by_key.values() if len(found) > REPRESENTATIVES):
            keys = {key: keys_of(self._reader, self.items[key]) for key in copies}
            for key, place in place_copies({key: own.values() for key, own in keys.items()}).items():
                self._withheld[key] = frozenset(name for name, value in keys[key].items() if value in place.withheld)
                if place.representatives:
                    self.representatives[key] = place.representatives

    def candidates(self, cap: int) -> Iterator[list[Pair]]:
        """Every pair that shares a block within the cap, and each copy with its representatives, once."""
        hashes, counts = array("Q"), array("q")
        for key, item in self.items.items():
            keys = set(self._reader.pair_keys(item)).difference(self._withheld.get(key, ()))
            hashes.extend(map(xxh3_64_intdigest, map(str.encode, keys)))
            counts.append(len(keys))
        order = np.argsort(np.asarray(hashes), kind="stable")
        owners = np.repeat(np.arange(len(counts)), counts)[order]
        _, starts, sizes = np.unique(np.asarray(hashes)[order], return_index=True, return_counts=True)
        copies = (ordered(key, other) for key, others in self.representatives.items() for other in others)
        found = [np.array([bisect_left(self.ids, a) << 32 | bisect_left(self.ids, b) for a, b in copies], np.int64)]
        for size in np.unique(sizes[(sizes > 1) & (sizes <= cap)]).tolist():
            first, second = (starts[sizes == size][:, None] + side for side in np.triu_indices(size, 1))
            found.append((owners[first] << 32 | owners[second]).ravel())
        pairs, ids = np.unique(np.concatenate(found)), self.ids
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            yield [(ids[pair >> 32], ids[pair & 0xFFFFFFFF]) for pair in pairs[start : start + _PAIRS_AT_ONCE].tolist()]

    def former_matches(self, matcher: Matcher[Any], earlier: Mapping[str, Sequence[Object]]) -> dict[Pair, float]:
        """The pairs in which a former identity of one record matches the other."""
        former, holders, live = dict[str, list[Any]](), defaultdict(set), defaultdict(set)
        for record in (record for record in self.records if record.id in earlier):
            former[record.id] = list(map(matcher.read, former_identities(matcher, record, earlier[record.id])))
            for block in chain.from_iterable(map(matcher.pair_keys, former[record.id])):
                holders[block].add(record.id)
        for key, item in self.items.items() if holders else ():
            for block in (holders.keys() & matcher.pair_keys(item)).difference(self._withheld.get(key, ())):
                live[block].add(key)
        cap = matcher.settings.block_cap
        blocks = (block for block in live if len(live[block]) <= cap and len(holders[block]) <= FORMER_BLOCK_CAP)
        pairs = {ordered(a, b) for block in blocks for a in holders[block] for b in live[block] if a != b}
        both = {pair: [Identities([self.items[key]], former.get(key, ())) for key in pair] for pair in pairs}
        return {pair: score for pair in pairs if (score := former_score(matcher, *both[pair])) >= matcher.threshold}

    @cached_property
    def _blocks(self) -> dict[str, list[str]]:
        blocks = defaultdict(list)
        for key, item in self.items.items():
            for block in all_keys(self._reader, item):
                if block not in self._withheld.get(key, ()):
                    blocks[block].append(key)
        return blocks

    def find(self, mention: Any, cap: int) -> Found:
        found = ((key, self._blocks.get(key, [])) for key in all_keys(self._reader, mention))
        return {key: members if len(members) <= cap else None for key, members in found}


class Batch:
    def __init__(self, records: Iterable[Object], rules: RuleSet, read: Read | None = None) -> None:
        """`read` gives the records that have been read already."""
        self.use(rules)
        catalogs = defaultdict(list)
        for given in records:
            record = with_country(given, rules)
            catalogs[catalog_of(record)].append(record)
        self.indexes = {
            name: CatalogIndex(found, self.matchers[name], read) for name, found in sorted(catalogs.items())
        }

    def use(self, rules: RuleSet) -> None:
        self.rules, self.matchers = rules, Matchers(rules)
        self._offers: dict[bytes, list[LinkCandidates]] = {}

    def count(self, region: str | None = None) -> dict[str, Any]:
        """Statistics by scope: of each catalog, or of one region in each."""
        counted = {}
        for name, index in self.indexes.items():
            inside = (r.id for r in index.records if not region or region_name(r.region) == region_name(region))
            if items := [index.items[key] for key in inside]:
                scope = f"{name}/{region_name(region)}" if region else name
                counted[scope] = msgspec.to_builtins(self.matchers[name].count(items))
        return counted

    def fit(self) -> "Batch":
        """Go on under the rule set that a clustering run over these records would activate."""
        self.use(with_statistics(self.rules, self.count()))
        return self

    def heads(
        self, decisions: Mapping[Pair, bool] | None = None, earlier: Mapping[str, Sequence[Object]] | None = None
    ) -> dict[str, str]:
        """The head of every record. A decision is true for a must-link and false for a cannot-link.

        `earlier` gives the earlier versions of the records that have any.
        """
        heads, sources = dict[str, str](), self.rules.get(SourceRules)
        for name, index in self.indexes.items():
            heads.update(zip(index.ids, index.ids, strict=True))
            records = dict(zip(index.ids, index.records, strict=True))
            own = {pair: same for pair, same in (decisions or {}).items() if pair[0] in records and pair[1] in records}
            former = index.former_matches(self.matchers[name], earlier) if earlier else {}
            for members in _clusters(index, records, self.matchers[name], own, former):
                heads.update(dict.fromkeys(members, by_priority(map(records.__getitem__, members), sources)[0].id))
        return heads

    def link(self, mention: Mention, heads: Mapping[str, str]) -> tuple[str | None, float]:
        """The head of the mention's cluster, or None, and the score of the best candidate."""
        if mention.id:
            return heads.get(mention.id), float(mention.id in heads)
        if (offers := self._offers.get(packed := pack(mention))) is None:
            made = (self._offer(name, mention, heads) for name in self.indexes if admits(mention, name))
            offers = self._offers[packed] = [offer for offer in made if offer]
        claims = claimed_heads(offers)
        return claims[0] if len(claims) == 1 else None, max((o.candidates[0].score for o in offers), default=0.0)

    def _offer(self, catalog: str, mention: Mention, heads: Mapping[str, str]) -> LinkCandidates | None:
        matcher, index = self.matchers[catalog], self.indexes[catalog]
        item = matcher.read(mention)
        found = index.find(item, matcher.settings.block_cap)
        return rank_candidates(
            matcher, item, found, lambda ids: [index.items[key] for key in ids], lambda ids: [heads[key] for key in ids]
        )


def with_statistics(rules: RuleSet, counted: dict[str, Any]) -> RuleSet:
    """New statistics of a catalog also replace those of its regions."""
    section = rules.sections.get("matching", {})
    old = section.get("statistics", {})
    kept = {scope: value for scope, value in old.items() if not any(scope.startswith(f"{new}/") for new in counted)}
    return RuleSet(rules.sections | {"matching": section | {"statistics": kept | counted}})


def _clusters(
    index: CatalogIndex,
    records: dict[str, Object],
    matcher: Matcher[Any],
    decisions: dict[Pair, bool],
    former: dict[Pair, float],
) -> Iterator[list[str]]:
    items, threshold = index.items, matcher.threshold

    def score(pairs: Sequence[Pair]) -> list[float]:
        return matcher.scores([(items[a], items[b]) for a, b in pairs])

    def recall(pairs: Sequence[Pair]) -> list[float]:
        return [others[pair] for pair in pairs] if all(pair in others for pair in pairs) else score(pairs)

    matches: dict[Pair, float] = {}
    for pairs in index.candidates(matcher.settings.block_cap):
        matches.update((pair, found) for pair, found in zip(pairs, score(pairs), strict=True) if found >= threshold)
    cannot = [pair for pair, same in decisions.items() if not same]
    components = _components({*matches, *former, *(pair for pair, same in decisions.items() if same)})
    # Grouping will ask about the other pairs of each component, and scoring costs far less in bulk.
    small = (sorted(set(chain(*pairs))) for pairs in components if 1 < len(pairs) < 20)
    unscored = [pair for ids in small for pair in combinations(ids, 2) if pair not in matches]
    others = dict(zip(unscored, score(unscored), strict=True))
    for pairs in components:
        if len(pairs) == 1 and pairs[0] in matches and pairs[0] not in decisions and matcher.rules.largest_cluster > 1:
            yield list(pairs[0])  # by far the commonest component
            continue
        members = {member: records[member] for pair in pairs for member in pair}
        must = {pair for pair in pairs if decisions.get(pair)}
        apart = [pair for pair in cannot if pair[0] in members or pair[1] in members]
        copies = {key: index.representatives[key] for key in members if key in index.representatives}
        own = {pair: matches[pair] for pair in pairs if pair in matches}
        held = {pair: former[pair] for pair in pairs if pair in former and pair not in matches}
        yield from group(Component(members, own, held, must, apart, copies), recall, matcher.rules)


def _components(pairs: set[Pair]) -> Iterable[list[Pair]]:
    parent: dict[str, str] = {}

    def root(key: str) -> str:
        while (above := parent.get(key, key)) != key:
            parent[key] = parent.get(above, above)
            key = above
        return key

    for a, b in pairs:
        parent[root(a)] = root(b)
    found = defaultdict(list)
    for pair in pairs:
        found[root(pair[0])].append(pair)
    return found.values()
