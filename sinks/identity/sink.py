"""What the match stage publishes beside the clusters: records, uncertain pairs, link candidates and decisions."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, permutations
from typing import Any, cast

from processors.matching.catalog import catalog_of
from processors.state.table import Records, Tables
from sinks.identity.history import entry_of
from sinks.identity.reader import Identity, car_model, pair_in
from sinks.sink import Sink
from topics.internal.identity import (
    AnyFact,
    Member,
    Note,
    UncertainPair,
    pair_of,
)
from topics.objects import Object
from topics.topic import Topic


class IdentityTables(Identity):
    """The sink writes through one of these, and each reader has its own."""

    def __init__(self, tables: Tables) -> None:
        self._facts: Records[AnyFact] = tables.records("facts", cast(Any, AnyFact))
        self._queue = tables.records("queue", tuple[str, UncertainPair])  # uncertain pairs, highest score first
        # Under both orders of a pair's ids: its cursor in the queue, or nothing if it is decided.
        self._pairs = tables.records("pairs", tuple[str, str])
        self._history = tables.records("history", str)  # the key of a fact, by what it is about and its cursor
        self._cars = tables.sets("cars")  # by model
        self._sizes = tables.records("catalog-sizes", int)

    def put_many(self, facts: Mapping[str, AnyFact | None]) -> None:
        growth = Counter[str]()
        for (key, new), old in zip(facts.items(), self._facts.get_many(facts), strict=True):
            for fact, kept in ((old, False), (new, True)):
                if isinstance(fact, Member):
                    growth[catalog_of(fact.record)] += 1 if kept else -1
                    if fact.record.kind == "car":
                        (self._cars.add if kept else self._cars.remove)(car_model(fact.record), fact.record.id)
                elif fact and (found := pair_in(key, fact)):
                    pair, cursor = found
                    self._note_pair(pair, cursor, kept=kept)
                    if isinstance(fact, UncertainPair):
                        self._queue.put(cursor, (pair, fact) if kept else None)
                if fact and (entry := entry_of(key, fact)):
                    for subject in entry.about:
                        self._history.put(f"{subject}\0{entry.cursor}", key if kept else None)
            self._facts.put(key, new)
        for catalog, more in growth.items():
            self._sizes.put(catalog, (self._sizes.get(catalog) or 0) + more or None)

    def _note_pair(self, pair: str, cursor: str, *, kept: bool) -> None:
        for own, other in permutations(pair_of(pair)):
            self._pairs.put(f"{own}\0{other}\0{cursor}", (other, cursor) if kept else None)

    def first_between(self, some: Collection[str], others: Collection[str]) -> str | None:
        few, many = sorted((set(some), set(others)), key=len)
        rows = (row for key in few for _, row in self._pairs.scan(f"{key}\0"))
        return min((cursor for other, cursor in rows if other in many), default=None)

    def history(self, about: Sequence[str], after: str | None) -> Iterator[tuple[str, str, Note]]:
        scans = (self._history.scan(f"{subject}\0", after and f"{subject}\0{after}") for subject in about)
        rows = heapq.merge(*(((row.partition("\0")[2], key) for row, key in scan) for scan in scans))
        for (cursor, key), _ in groupby(rows):
            if isinstance(note := self._facts.get(key), Note):
                yield cursor, key.split("\0")[1], note

    def catalog_sizes(self) -> Iterator[tuple[str, int]]:
        return self._sizes.scan()

    def same_model(self, car: Object) -> Iterator[str]:
        return self._cars.members(car_model(car))

    def facts(self, prefix: str, after: str | None = None) -> Iterator[tuple[str, AnyFact]]:
        return self._facts.scan(prefix, after)

    def uncertain_pairs(self, after: str | None) -> Iterator[tuple[str, tuple[str, str], UncertainPair]]:
        return ((cursor, pair_of(pair), fact) for cursor, (pair, fact) in self._queue.scan(after=after))


class IdentitySink(Sink):
    layout = 3

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, AnyFact | None]]) -> None:
        IdentityTables(self.tables).put_many(dict(records))

    def read(self) -> Identity:
        return IdentityTables(self.store.view())


SINK = IdentitySink
