"""What the match stage publishes beside the clusters: records, uncertain pairs, link candidates and decisions."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar, cast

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


class Identity:
    """The identity tables. The sink writes through one of these, and each reader has its own."""

    def __init__(self, tables: Tables) -> None:
        self._facts: Records[AnyFact] = tables.records("facts", cast(Any, AnyFact))
        self._queue = tables.records("queue", tuple[str, UncertainPair])  # uncertain pairs, highest score first
        self._cars = tables.sets("cars")  # by model

    def put(self, key: str, fact: AnyFact | None) -> None:
        if key.startswith("doubt\0"):
            pair = key.split("\0")[1]
            for uncertain, kept in ((self._facts.get(key), False), (fact, True)):
                if isinstance(uncertain, UncertainPair):
                    cursor = f"{round((1 - uncertain.score) * 10_000):05d}{key[5:]}".replace("\0", " ")
                    self._queue.put(cursor, (pair, uncertain) if kept else None)
        elif key.startswith("record\0"):
            for member, edit in ((self._facts.get(key), self._cars.remove), (fact, self._cars.add)):
                if isinstance(member, Member) and member.record.kind == "car":
                    edit(model_key(read_car(member.record)), member.record.id)
        self._facts.put(key, fact)

    def same_model(self, car: Object) -> Iterator[str]:
        return self._cars.members(model_key(read_car(car)))

    def record(self, key: str) -> Object | None:
        return next((member.record for member in self._facts_about("record", key, Member)), None)

    def records(self, prefix: str = "", after: str | None = None) -> Iterator[Object]:
        """In the order of their ids."""
        found = (fact.record for _, fact in self._scan("record", prefix, after) if isinstance(fact, Member))
        return (next(copies) for _, copies in groupby(found, lambda record: record.id))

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
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, AnyFact | None]]) -> None:
        identity = Identity(self.tables)
        for key, fact in dict(records).items():
            identity.put(key, fact)

    def read(self) -> Identity:
        return Identity(self.store.view())


SINK = IdentitySink
