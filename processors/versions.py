"""Which version of a record stands."""

import msgspec

from processors.table import Tables
from topics.events import Change


class Entry(msgspec.Struct, array_like=True):
    direct: Change | None = None  # the newest event, kept even if it is a delete
    found: Change | None = None  # the newest of its slots on pages

    @property
    def standing(self) -> Change | None:
        if self.direct and self.found:
            return max(self.direct, self.found, key=_order)
        return self.direct or self.found


class Versions:
    """The lasting truth: the newest event for each record, and a slot for each page that holds it."""

    def __init__(self, tables: Tables) -> None:
        self.entries = tables.records("records", Entry)
        # The best slot lives in the entry and only the others here, so a record on one page is stored once.
        self._slots = tables.records("slots", Change)

    def apply(self, change: Change) -> Entry | None:
        """Take a change in. Returns the record's entry if what it holds may have changed."""
        entry = self.entries.get(change.key) or Entry()
        if change.origin:
            self._fill_slot(entry, change)
        elif entry.direct is None or change.version > entry.direct.version:
            entry.direct = change
        else:
            return None
        self.entries.put(change.key, entry if entry.standing else None)
        return entry

    def _fill_slot(self, entry: Entry, change: Change) -> None:
        """A page's changes come in order, from the one partition that has settled its versions."""
        prefix, best = f"{change.key}\0", entry.found
        if best and best.origin == change.origin:
            still_best = change.record is not None and _order(change) >= _order(best)
            best = None if still_best else max((slot for _, slot in self._slots.scan(prefix)), key=_order, default=None)
            if best:
                self._slots.put(prefix + best.origin, None)
        elif self._slots.table.get((prefix + change.origin).encode()) is not None:
            self._slots.put(prefix + change.origin, None)
        ranked = sorted((slot for slot in (best, change) if slot and slot.record is not None), key=_order)
        entry.found = ranked.pop() if ranked else None
        for slot in ranked:
            self._slots.put(prefix + slot.origin, slot)


def _order(change: Change) -> tuple[object, ...]:
    return change.version, change.origin
