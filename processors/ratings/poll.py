"""Which ballots count. They pass four checks in turn, and each check sees only those that the earlier ones let by.

The order matters. Repeats go before bursts, so that one person is no crowd. Copies go last, so that a ballot that does
not count itself can push no other out.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from processors.quality.rules import ObjectBurst
from processors.ratings.incidents import Incidents
from processors.ratings.repeats import Authors, Copies, Moves, Twins
from processors.ratings.totals import ClusterTotals, Totals
from processors.state.table import Tables
from topics.internal.votes import Ballot, Incident, Ruling
from topics.packing import unpack_optional
from topics.ratings import Vote


class Entry(msgspec.Struct, array_like=True, gc=False):
    """The only row about a review that is logged. Its places in the checks' tables follow from it."""

    ballot: Ballot
    ruling: Ruling


Entries = dict[str, tuple[Entry | None, Entry | None]]
"""By review, its entry before and after."""


class Outcome(NamedTuple):
    rulings: dict[str, Ruling | None]  # for the owners that must be told
    totals: dict[str, Totals | None]
    incidents: dict[str, Incident | None]


def _is_shown(entry: Entry) -> bool:
    return entry.ballot.decision != "hide"


def _is_authors_vote(entry: Entry) -> bool:
    return _is_shown(entry) and not entry.ruling.author


def _is_distinct(entry: Entry) -> bool:
    """A hidden ballot is one too. It stays as evidence, or hiding part of a burst would publish the rest."""
    return not entry.ruling.author and not (entry.ruling.twin and entry.ballot.decision != "publish")


def _is_accepted(entry: Entry) -> bool:
    is_held = entry.ruling.burst in ("hold", "reject") and not entry.ballot.decision
    return _is_shown(entry) and _is_distinct(entry) and not is_held


def _vote(entry: Entry | None) -> Vote | None:
    """What an entry adds to the rating. A superseded review is still published, so it adds to their number."""
    if entry and entry.ruling.author == "superseded":
        return replace(entry.ballot.vote, stars=None, aspects=[])
    return entry.ballot.vote if entry and _is_accepted(entry) and not entry.ruling.copy else None


class Poll:
    """The ballots on one partition's clusters."""

    ENTRIES = "ballots"

    def __init__(self, tables: Tables, rule: ObjectBurst) -> None:
        self._entries, self._totals = tables.records(self.ENTRIES, Entry), ClusterTotals(tables)
        self._incidents = Incidents(tables, rule)
        # Each check, by its field of a ruling, with the test for the entries that it sees.
        self._checks: dict[str, tuple[Authors | Twins | Incidents | Copies, Callable[[Entry], bool]]] = {
            "author": (Authors(tables), _is_shown),
            "twin": (Twins(tables), _is_authors_vote),
            "burst": (self._incidents, _is_distinct),
            "copy": (Copies(tables), _is_accepted),
        }

    def update(self, ballots: Mapping[str, Ballot | None]) -> Outcome:
        """Take each review's new ballot, or None for one that is withdrawn."""
        entries: Entries = {}
        for (review, ballot), old in zip(ballots.items(), self._entries.get_many(ballots), strict=True):
            if old and old.ballot == ballot:
                entries[review] = old, Entry(old.ballot, replace(old.ruling))
            else:
                entries[review] = old, Entry(ballot, Ruling(ballot.vote.head)) if ballot else None
        return self._judge(entries, ballots)

    def rescan(self, after: str, limit: int) -> tuple[Outcome, list[str]]:
        """Look for bursts again in one slice of the clusters, as the rule has changed. Also returns their heads."""
        entries: Entries = {}
        heads = self._incidents.heads(after, limit)
        self._note(entries, "burst", self._incidents.judge_again(heads))
        return self._judge(entries, {}), heads

    def _judge(self, entries: Entries, asked: Mapping[str, Ballot | None]) -> Outcome:
        for name, (check, sees) in self._checks.items():
            moves = _moves(entries, sees)
            self._note(entries, name, dict.fromkeys(moves) | check.judge(moves))
        return self._store(entries, asked)

    def _note(self, entries: Entries, name: str, findings: Mapping[str, Any]) -> None:
        others = [review for review in findings if review not in entries]
        for review, old in zip(others, self._entries.get_many(others), strict=True):
            entries[review] = old, Entry(old.ballot, replace(old.ruling)) if old else None
        sees = self._checks[name][1]
        for review, finding in findings.items():
            if entry := entries[review][1]:
                setattr(entry.ruling, name, finding if sees(entry) else None)

    def _store(self, entries: Entries, asked: Mapping[str, Ballot | None]) -> Outcome:
        rulings = {}
        for review, (old, new) in entries.items():
            if new != old:
                self._entries.put(review, new)
            before, after = _objection(old), _objection(new)
            if before != after or (review in asked and (after or ((ballot := asked[review]) and ballot.is_awaited))):
                rulings[review] = after
        incidents, self._incidents.changed = self._incidents.changed, {}
        return Outcome(rulings, self._count(entries), incidents)

    def reindex(self, rows: Iterable[tuple[bytes, bytes | None, bytes | None]]) -> None:
        entries = {key.decode(): (unpack_optional(old, Entry), unpack_optional(new, Entry)) for key, old, new in rows}
        for check, sees in self._checks.values():
            check.file(_moves(entries, sees))
        self._count(entries)

    def _count(self, entries: Entries) -> dict[str, Totals | None]:
        return self._totals.move((_vote(old), _vote(new)) for old, new in entries.values())


def _moves(entries: Entries, sees: Callable[[Entry], bool]) -> Moves:
    moves = {}
    for review, (old, new) in entries.items():
        before, after = old.ballot if old and sees(old) else None, new.ballot if new and sees(new) else None
        if before != after:
            moves[review] = before, after
    return moves


def _objection(entry: Entry | None) -> Ruling | None:
    return entry.ruling if entry and entry.ruling != Ruling(entry.ruling.head) else None
