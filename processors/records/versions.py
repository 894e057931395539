"""Which version of a record stands."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from processors.duplicates.traces import as_erased, traces_of, worth_keeping
from processors.records.conflicts import merge, winner
from processors.records.erasures import Authors, Bans, erased_traces, trace_holder, written_at
from processors.records.histories import history_of
from processors.records.slots import Slots, rank
from processors.state.table import Tables
from topics.events import Change, Kind
from topics.packing import unpack
from topics.reviews import Review

RECORDS_TABLE, PAGES_TABLE = "records", "pages"
"""The source of truth: the tables of the records and extract stages that hold the newest version of each record."""


class Entry(msgspec.Struct, array_like=True):
    direct: Change | None = None  # the newest event, kept even if it is a delete
    found: Change | None = None  # the newest of its slots on pages
    others: int | None = None  # how many other slots it has; format 1 did not count them

    @property
    def current(self) -> Change | None:
        if self.direct and self.found:
            return replace(winner(self.direct, self.found), traces=self.direct.traces, history=self.direct.history)
        return self.direct or self.found


Outcome = tuple[Kind, str, Change | None, Change | None]
"""A record that may have changed, with what stood before and what stands now."""


class Versions:
    """The newest event for each record, and a slot for each page that holds it.

    An erased record is kept as a delete of the same version, whether the erasure came before it or after. `on_erased`
    is given each erased slot of a review, since it is still on that page. `on_barred` is given each review with a new
    id that an author's erasure covers although it may be new.
    """

    def __init__(
        self,
        tables: Tables,
        on_erased: Callable[[Change], object] = lambda slot: None,
        on_barred: Callable[[Change], object] = lambda change: None,
    ) -> None:
        self._on_barred = on_barred
        self.entries = tables.records(RECORDS_TABLE, Entry)
        self._tables, self._bans, self._authors, self._on_erased = tables, Bans(tables), Authors(tables), on_erased

    def apply(self, changes: Sequence[Change]) -> Iterator[Outcome]:
        by_key: dict[str, list[Change]] = {}
        for change in changes:
            by_key.setdefault(change.key, []).append(change)
        for (key, arrived), stored in zip(by_key.items(), self.entries.get_many(by_key), strict=True):
            entry = stored or Entry()
            before, taken = entry.current, [change for change in arrived if self._take(entry, change)]
            if taken:
                self._store(key, entry)
                yield arrived[0].kind, arrived[0].id, before, entry.current

    def erase(self, subject: str, time: int | None) -> Iterator[Outcome]:
        """Remove every stored version that an erasure covers. With no time it is lifted, which brings nothing back."""
        self._bans.put(subject, time)
        kind: Kind = "object" if subject.startswith("object/") else "review"
        for key, entry in self._entries_under(kind, subject) if time is not None else ():
            before = entry.current
            if entry.direct:
                self._take(entry, entry.direct)
            for slot in filter(self._bans.cover, [*self._others(entry, key).all(), *filter(None, [entry.found])]):
                self._take(entry, slot)
            self._store(key, entry)
            yield kind, key.partition(":")[2], before, entry.current

    def reindex(self, table: str, rows: Iterable[bytes]) -> None:
        if table == RECORDS_TABLE:
            entries = (unpack(row, Entry) for row in rows)
            self._authors.note(change for entry in entries for change in (entry.direct, entry.found) if change)
        elif table == "slots":
            self._authors.note(unpack(row, Change) for row in rows)

    def _entries_under(self, kind: Kind, subject: str) -> Iterator[tuple[str, Entry]]:
        for record_id in self._authors.records_under(subject):
            if entry := self.entries.get(key := f"{kind}:{record_id}"):
                yield key, entry

    def _store(self, key: str, entry: Entry) -> None:
        if entry.found and entry.direct and entry.direct.traces and (current := entry.current):
            entry.direct = replace(entry.direct, traces=worth_keeping(entry.direct.traces, current))
        self.entries.put(key, entry if entry.current else None)

    def _take(self, entry: Entry, change: Change) -> bool:
        """Returns whether the entry may have changed."""
        if not change.origin:
            if entry.current is None and self._bans.may_be_new(change):
                self._on_barred(change)
            stored, entry.direct = entry.direct, self._merge(entry.direct, change)
            self._authors.note([entry.direct])
            return entry.direct != stored
        if self._bans.cover(change):
            if change.kind == "review":
                entry.direct = self._merge(entry.direct, trace_holder(change))
                self._on_erased(change)
            change = replace(change, record=None)
        self._authors.note([change])
        self._fill_slot(entry, change)
        return True

    def _merge(self, stored: Change | None, arrived: Change) -> Change:
        """The version that wins, without its record if that is erased, and with the traces of both."""
        merged, both = merge(stored, arrived), [stored, arrived] if stored else [arrived]
        if arrived.kind == "object":
            if self._bans.cover_object(arrived.id):
                return replace(merged, record=None, history=())
            return replace(merged, history=history_of(merged, both)) if stored else merged
        traces = [trace for change in both for trace in change.traces]
        for change in both:
            if merged.version.deleted or _text(change) != _text(merged) or self._bans.cover(change):
                traces += traces_of(change, written_at(change))
        if self._bans.cover(merged):
            traces += erased_traces(merged)
            merged = replace(merged, record=None)
        if not traces:
            return merged
        marked = (as_erased(trace) if self._bans.cover_trace(merged.id, trace) else trace for trace in traces)
        return replace(merged, traces=worth_keeping(marked, merged))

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


def _text(change: Change) -> str | None:
    return change.record.full_text if isinstance(change.record, Review) else None
