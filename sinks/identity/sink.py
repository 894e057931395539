"""What the match stage publishes beside the clusters: records, uncertain pairs, link candidates and decisions."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, permutations
from typing import Any, TypeVar, cast

from processors.matching.catalog import catalog_of
from processors.matching.kinds.car import model_key, read_car
from processors.state.table import Records, Tables
from sinks.sink import Sink
from topics.internal.identity import (
    AnyFact,
    LinkCandidates,
    Member,
    MentionCandidates,
    Note,
    Tombstone,
    UncertainPair,
    pair_name,
    pair_of,
)
from topics.objects import Object
from topics.topic import Topic

F = TypeVar("F")

_DECIDED = "note\0pair/"


class Identity:
    """The identity tables. The sink writes through one of these, and each reader has its own."""

    def __init__(self, tables: Tables) -> None:
        self._facts: Records[AnyFact] = tables.records("facts", cast(Any, AnyFact))
        self._queue = tables.records("queue", tuple[str, UncertainPair])  # uncertain pairs, highest score first
        # Under both orders of a pair's ids: its cursor in the queue, or nothing if it is decided.
        self._pairs = tables.records("pairs", tuple[str, str])
        self._cars = tables.sets("cars")  # by model
        self._sizes = tables.records("catalog-sizes", int)

    def put_many(self, facts: Mapping[str, AnyFact | None]) -> None:
        growth = Counter[str]()
        for (key, new), old in zip(facts.items(), self._facts.get_many(facts), strict=True):
            for fact, kept in ((old, False), (new, True)):
                if isinstance(fact, Member):
                    growth[catalog_of(fact.record)] += 1 if kept else -1
                    if fact.record.kind == "car":
                        (self._cars.add if kept else self._cars.remove)(
                            model_key(read_car(fact.record)), fact.record.id
                        )
                elif isinstance(fact, UncertainPair):
                    pair = key.split("\0")[1]
                    cursor = f"{round((1 - fact.score) * 10_000):05d}{key[5:]}".replace("\0", " ")
                    self._queue.put(cursor, (pair, fact) if kept else None)
                    self._note_pair(pair, cursor, kept=kept)
                elif fact and key.startswith(_DECIDED):
                    self._note_pair(key.removeprefix(_DECIDED).partition("\0")[0], "", kept=kept)
            self._facts.put(key, new)
        for catalog, more in growth.items():
            self._sizes.put(catalog, (self._sizes.get(catalog) or 0) + more or None)

    def _note_pair(self, pair: str, cursor: str, *, kept: bool) -> None:
        for own, other in permutations(pair_of(pair)):
            self._pairs.put(f"{own}\0{other}\0{cursor}", (other, cursor) if kept else None)

    def first_between(self, some: Collection[str], others: Collection[str]) -> str | None:
        """The cursor of the first uncertain pair between two sets of records. It is empty if any pair is decided."""
        few, many = sorted((set(some), set(others)), key=len)
        rows = (row for key in few for _, row in self._pairs.scan(f"{key}\0"))
        return min((cursor for other, cursor in rows if other in many), default=None)

    def catalog_sizes(self) -> Iterator[tuple[str, int]]:
        return self._sizes.scan()

    def same_model(self, car: Object) -> Iterator[str]:
        return self._cars.members(model_key(read_car(car)))

    def member(self, key: str) -> Member | None:
        return next(iter(self._facts_about("record", key, Member)), None)

    def record(self, key: str) -> Object | None:
        return member.record if (member := self.member(key)) else None

    def members(self, prefix: str = "", after: str | None = None) -> Iterator[Member]:
        """In the order of their ids."""
        found = (fact for _, fact in self._scan("record", prefix, after) if isinstance(fact, Member))
        return (next(copies) for _, copies in groupby(found, lambda member: member.record.id))

    def records(self, prefix: str = "", after: str | None = None) -> Iterator[Object]:
        return (member.record for member in self.members(prefix, after))

    def former_cluster_members(self, key: str) -> list[str] | None:
        """Some members of the cluster that a deleted record was in, or None if it was not deleted."""
        tombstones = self._facts_about("record", key, Tombstone)
        members = [member for tombstone in tombstones for member in tombstone.cluster_members]
        return members if tombstones and not self.record(key) else None

    def link_candidates(self, mention: str) -> list[LinkCandidates]:
        found = (one for fact in self._facts_about("offers", mention, MentionCandidates) for one in fact.catalogs)
        return sorted(found, key=lambda candidates: candidates.catalog)

    def uncertain_pairs(self, after: str | None) -> Iterator[tuple[str, tuple[str, str], UncertainPair]]:
        """The highest score first, each with its cursor."""
        return ((cursor, pair_of(pair), fact) for cursor, (pair, fact) in self._queue.scan(after=after))

    def note(self, decision: str) -> Note | None:
        return next(iter(self._facts_about("note", decision, Note)), None)

    def notes(self, kind: str, after: str | None = None) -> Iterator[tuple[str, Note]]:
        """The decisions of one type, by subject."""
        rows = self._scan("note", f"{kind}/", after and f"{kind}/{after}")
        return ((name.partition("/")[2], fact) for name, fact in rows if isinstance(fact, Note))

    def decision(self, a: str, b: str) -> bool | None:
        note = self.note(f"pair/{pair_name(a, b)}")
        return bool(note.value["same"]) if note else None

    def _facts_about(self, kind: str, subject: str, model: type[F]) -> list[F]:
        return [fact for _, fact in self._facts.scan(f"{kind}\0{subject}\0") if isinstance(fact, model)]

    def _scan(self, kind: str, prefix: str, after: str | None) -> Iterator[tuple[str, AnyFact]]:
        rows = self._facts.scan(f"{kind}\0{prefix}", f"{kind}\0{after}\1" if after else None)
        return ((key.split("\0")[1], fact) for key, fact in rows)


class IdentitySink(Sink):
    layout = 2

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, AnyFact | None]]) -> None:
        Identity(self.tables).put_many(dict(records))

    def read(self) -> Identity:
        return Identity(self.store.view())


SINK = IdentitySink
