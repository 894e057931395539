"""Which version of a record stands."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from processors.conflicts import merge, winner
from processors.posts.erasures import Erasures
from processors.slots import Slots, rank
from processors.table import Tables
from topics.events import Change, Kind
from topics.packing import unpack


class Entry(msgspec.Struct, array_like=True):
    direct: Change | None = None  # the newest event, kept even if it is a delete
    found: Change | None = None  # the newest of its slots on pages
    others: int | None = None  # how many other slots it has; the first release did not count them

    @property
    def standing(self) -> Change | None:
        if self.direct and self.found:
            return winner(self.direct, self.found)
        return self.direct or self.found


Outcome = tuple[Kind, str, Change | None, Change | None]
"""A record that may have changed, with what stood before and what stands now."""


class Versions:
    """The lasting truth: the newest event for each record, and a slot for each page that holds it.

    An erased review is kept as a delete of the same version, whether the erasure came before it or after.
    """

    def __init__(self, tables: Tables) -> None:
        self.entries = tables.records("records", Entry)
        self._tables, self._erasures = tables, Erasures(tables)

    def apply(self, changes: Sequence[Change]) -> Iterator[Outcome]:
        by_key: dict[str, list[Change]] = {}
        for change in self._erasures.censor(changes):
            by_key.setdefault(change.key, []).append(change)
        for (key, arrived), stored in zip(by_key.items(), self.entries.get_many(by_key), strict=True):
            entry = stored or Entry()
            before, taken = entry.standing, [change for change in arrived if self._take(entry, change)]
            if taken:
                self.entries.put(key, entry if entry.standing else None)
                self._erasures.note(taken)
                yield arrived[0].kind, arrived[0].id, before, entry.standing

    def erase(self, subject: str, time: int | None) -> Iterator[Outcome]:
        """Remove every stored version that an erasure covers. With no time it is lifted, which brings nothing back."""
        for review in self._erasures.record(subject, time):
            if not (entry := self.entries.get(key := f"review:{review}")):
                continue
            before, slots = entry.standing, self._others(entry, key).all()
            if entry.direct:
                entry.direct = self._erasures.censor([entry.direct])[0]
            for slot in self._erasures.censor([*slots, *filter(None, [entry.found])]):
                if slot.record is None:
                    self._fill_slot(entry, slot)
            self.entries.put(key, entry if entry.standing else None)
            yield "review", review, before, entry.standing

    def reindex(self, table: str, rows: Iterable[bytes]) -> None:
        if table == "records":
            entries = (unpack(row, Entry) for row in rows)
            self._erasures.note(change for entry in entries for change in (entry.direct, entry.found) if change)
        elif table == "slots":
            self._erasures.note(unpack(row, Change) for row in rows)

    def _take(self, entry: Entry, change: Change) -> bool:
        if change.origin:
            self._fill_slot(entry, change)
            return True
        stored, entry.direct = entry.direct, merge(entry.direct, change)
        return entry.direct != stored

    def _fill_slot(self, entry: Entry, change: Change) -> None:
        """A page's changes come in order, from the one partition that has settled its versions."""
        others, best = self._others(entry, change.key), entry.found
        if best and best.origin == change.origin:
            still_best = change.record is not None and rank(change) >= rank(best)
            best = None if still_best else others.pop_best()
        else:
            others.remove(change.origin)
        ranked = sorted((slot for slot in (best, change) if slot and slot.record is not None), key=rank)
        entry.found = ranked.pop() if ranked else None
        for slot in ranked:
            others.add(slot)
        entry.others = others.size

    def _others(self, entry: Entry, key: str) -> Slots:
        return Slots(self._tables, key, entry.others if entry.found else 0)
