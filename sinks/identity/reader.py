"""What the routes read of the identity topic. RocksDB and OpenSearch each implement it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from processors.matching.kinds.car import model_key, read_car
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

F = TypeVar("F")

_DECIDED = "note\0pair/"


def car_model(record: Object) -> str:
    return model_key(read_car(record))


def pair_in(key: str, fact: AnyFact) -> tuple[str, str] | None:
    """For an uncertain pair, its name and its cursor in the queue. For a decision on a pair, the cursor is empty."""
    if isinstance(fact, UncertainPair):
        return key.split("\0")[1], f"{round((1 - fact.score) * 10_000):05d}{key[5:]}".replace("\0", " ")
    return (key.removeprefix(_DECIDED).partition("\0")[0], "") if key.startswith(_DECIDED) else None


class Identity(ABC):
    @abstractmethod
    def facts(self, prefix: str, after: str | None = None) -> Iterator[tuple[str, AnyFact]]:
        """In the order of their keys."""

    @abstractmethod
    def uncertain_pairs(self, after: str | None) -> Iterator[tuple[str, tuple[str, str], UncertainPair]]:
        """The highest score first, each with its cursor."""

    @abstractmethod
    def first_between(self, some: Collection[str], others: Collection[str]) -> str | None:
        """The cursor of the first uncertain pair between two sets of records. It is empty if any pair is decided."""

    @abstractmethod
    def history(self, about: Sequence[str], after: str | None) -> Iterator[tuple[str, str, Note]]:
        """The cursor, id and note of each entry of `history.py` that is about any of some subjects."""

    @abstractmethod
    def catalog_sizes(self) -> Iterator[tuple[str, int]]: ...

    @abstractmethod
    def same_model(self, car: Object) -> Iterator[str]: ...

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

    def note(self, decision: str) -> Note | None:
        return next(iter(self._facts_about("note", decision, Note)), None)

    def notes(self, kind: str, after: str | None = None) -> Iterator[tuple[str, Note]]:
        """The decisions of one type, by subject."""
        rows = self._scan("note", f"{kind}/", after and f"{kind}/{after}")
        return ((name.partition("/")[2], fact) for name, fact in rows if isinstance(fact, Note))

    def decision(self, a: str, b: str) -> bool | None:
        note = self.note(f"pair/{pair_name(a, b)}")
        return bool(note.value["same"]) if note else None

    def decisions_among(self, members: Collection[str]) -> dict[tuple[str, str], bool]:
        """Whether each pair of them that has a decision is one."""
        names = ((name.partition("/"), note) for _, name, note in self.history([f"object/{m}" for m in members], None))
        pairs = ((pair_of(subject), note) for (kind, _, subject), note in names if kind == "pair")
        return {pair: note.value["same"] for pair, note in pairs if all(key in members for key in pair)}

    def _facts_about(self, kind: str, subject: str, model: type[F]) -> list[F]:
        return [fact for _, fact in self.facts(f"{kind}\0{subject}\0") if isinstance(fact, model)]

    def _scan(self, kind: str, prefix: str, after: str | None) -> Iterator[tuple[str, AnyFact]]:
        rows = self.facts(f"{kind}\0{prefix}", f"{kind}\0{after}\1" if after else None)
        return ((key.split("\0")[1], fact) for key, fact in rows)
