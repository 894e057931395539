"""The objects of one partition, and their blocking index."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from processors.matching.blocking.blocks import Block, Blocks, hashed, is_pair_key, size
from processors.matching.blocking.copies import REPRESENTATIVES, place_copies
from processors.matching.catalog import Matchers, catalog_of
from processors.matching.former import FORMER_BLOCK_CAP, Identities, former_identities
from processors.matching.matcher import Matcher
from processors.state.table import Tables
from topics.internal.requests import Lineage
from topics.objects import Object

_INLINE = 256

HELD_BYTES = 2500
"""The approximate memory that one parsed company takes."""


LIVE, FORMER, DELETED = "", "\0former", "\0deleted"
"""Added to a catalog's name, these name its blocks of live records, of their former identities and of deleted records.

They share their rows, so one read finds all three, but not their caps, so no number of deletes hides a live record.
"""


class Entry(msgspec.Struct, array_like=True):
    """A stored object. Its keys are in the changelog too, so a restore rebuilds the blocks without parsing it."""

    record: Object
    keys: list[int]  # under which it is indexed
    copy_key: int | None = None
    withheld: list[int] = []  # its other keys, under which copies of it are indexed instead
    representatives: list[str] = []  # the copies with which it is compared
    earlier: list[Object] = []  # its earlier versions
    former: list[Object] = []  # its former identities, of which a deleted record's last version is the first
    former_keys: list[int] = []
    deleted: bool = False

    @property
    def given(self) -> Object | Lineage:
        return Lineage(self.record, self.earlier, self.deleted) if self.earlier or self.deleted else self.record

    @property
    def sides(self) -> tuple[tuple[str, list[int]], ...]:
        """The sorts of block that it is in, each with its keys there."""
        if self.former_keys:
            return (LIVE, self.keys), (DELETED if self.deleted else FORMER, self.former_keys)
        return ((LIVE, self.keys),)


class Held:
    """A cached entry, whose record is parsed on first use."""

    def __init__(self, entry: Entry, matcher: Matcher[Any]) -> None:
        self.entry, self.record, self.catalog, self._matcher = entry, entry.record, matcher.catalog, matcher

    @cached_property
    def item(self) -> Any:
        """The record as parsed by its matcher."""
        return self._matcher.read(self.record)

    @cached_property
    def identities(self) -> Identities:
        former = [self._matcher.read(record) for record in self.entry.former]
        return Identities(() if self.entry.deleted else (self.item,), former)


def keys_of(matcher: Matcher[Any], item: Any) -> dict[str, int]:
    keys = {key: hashed(matcher.scheme, key) for key in matcher.link_keys(item)}
    return keys | {key: hashed(matcher.scheme, key, pairs=True) for key in matcher.pair_keys(item)}


class Index:
    def __init__(self, tables: Tables, matchers: Matchers) -> None:
        self.matchers, self.entries = matchers, tables.records("objects", Entry)
        self.blocks, self._copies = Blocks(tables, "blocks", _INLINE), Blocks(tables, "copies", _INLINE)
        self.capacity = 20_000  # how many parsed records are cached
        self._held: dict[str, Held] = {}

    @property
    def held_count(self) -> int:
        return len(self._held)

    def load(self, ids: Iterable[str]) -> dict[str, Held]:
        """Load records through the cache, leaving out the ids that do not exist."""
        ids = list(ids)
        if len(self._held) > self.capacity:
            newest = dict(islice(self._held.items(), len(self._held) - self.capacity * 3 // 4, None))
            self._held = newest | {key: self._held[key] for key in ids if key in self._held}
        missing = [key for key in ids if key not in self._held]
        for key, entry in zip(missing, self.entries.get_many(missing), strict=True):
            if entry:
                self._held[key] = Held(entry, self.matchers[catalog_of(entry.record)])
        return {key: self._held[key] for key in ids if key in self._held}

    def put(self, changes: Mapping[str, Object | Lineage | None]) -> tuple[set[str], set[int]]:
        """Store or delete records. Returns the other records whose candidates changed, and the changed block keys."""
        old = dict(zip(changes, self.entries.get_many(changes), strict=True))
        new = {key: self._read(record) for key, record in changes.items() if record}
        for key in changes:
            self._edit_copies(old[key], new[key].entry if key in new else None)
            self._held.pop(key, None)
        affected, keys = set[str](), set[int]()
        for copies in self._flush_copies():
            held = self.load(key for key in copies if key not in new) | {key: new[key] for key in copies if key in new}
            for key, entry in _placed({key: one.entry for key, one in held.items()}).items():
                old.setdefault(key, held[key].entry)
                new[key] = held[key]
                new[key].entry = entry
                affected.add(key)
        self._held.update(new)
        for key, before in old.items():
            self._edit_blocks(before, after := new[key].entry if key in new else None)
            if after != before:
                self.entries.put(key, after)

        def note_block(block_key: int, label: str, before: Block, after: Block) -> None:
            cap = self._cap(label)
            was_open, is_open = size(before) <= cap, size(after) <= cap
            if was_open or is_open:
                keys.add(block_key)
            if was_open != is_open and is_pair_key(block_key):
                affected.update(self.blocks.members(block_key, label, before if was_open else after))

        self.blocks.flush(note_block)
        return affected, keys

    def reindex(self, changes: Iterable[tuple[Entry | None, Entry | None]]) -> None:
        """Update the blocks for restored entries, each given as its old and its new value."""
        for old, new in changes:
            self._edit_blocks(old, new)
            self._edit_copies(old, new)
        self.blocks.flush()
        self._copies.flush()

    def open_blocks(self, held: Iterable[Held], *, pairs_only: bool) -> dict[tuple[int, str], list[str]]:
        """The blocks under the keys of these records that are within their caps, by key, and by catalog and side."""
        own = {(key, one.catalog) for one in held for key in one.entry.keys + one.entry.former_keys}
        wanted, found = [(key, catalog) for key, catalog in own if not pairs_only or is_pair_key(key)], {}
        for (key, catalog), row in zip(wanted, self.blocks.rows([key for key, _ in wanted]), strict=True):
            for label, block in row.items():
                if label.startswith(catalog) and size(block) <= self._cap(label):
                    found[key, label] = self.blocks.members(key, label, block)
        return found

    def represented_by(self, held: Iterable[Held]) -> dict[str, list[str]]:
        """For each representative among these records, the copies that it stands for."""
        keys = list({one.entry.copy_key for one in held if one.entry.keys and one.entry.copy_key is not None})
        found = defaultdict(list)
        for key, row in zip(keys, self._copies.rows(keys), strict=True):
            if size(row[""]) > REPRESENTATIVES:
                for member, one in self.load(self._copies.members(key, "", row[""])).items():
                    for representative in one.entry.representatives:
                        found[representative].append(member)
        return found

    def _cap(self, label: str) -> int:
        return FORMER_BLOCK_CAP if "\0" in label else self.matchers[label].settings.block_cap

    def _read(self, given: Object | Lineage) -> Held:
        record = given.record if isinstance(given, Lineage) else given
        matcher = self.matchers[catalog_of(record)]
        held = Held(entry := Entry(record, []), matcher)
        if isinstance(given, Lineage):
            entry.earlier, entry.deleted = given.earlier, given.deleted
            entry.former = [record] * given.deleted + former_identities(matcher, record, given.earlier)
            entry.former_keys = sorted({k for item in held.identities.former for k in keys_of(matcher, item).values()})
        if not entry.deleted:
            entry.keys = sorted(set(keys_of(matcher, held.item).values()))
            entry.copy_key = None if (key := matcher.copy_key(held.item)) is None else hashed(matcher.catalog, key)
        return held

    def _edit_blocks(self, old: Entry | None, new: Entry | None) -> None:
        for entry, present in ((old, False), (new, True)):
            if entry:
                for side, keys in entry.sides:
                    self.blocks.edit(keys, catalog_of(entry.record) + side, entry.record.id, present=present)

    def _edit_copies(self, old: Entry | None, new: Entry | None) -> None:
        for entry, present in ((old, False), (new, True)):
            if entry and entry.copy_key is not None:
                self._copies.edit([entry.copy_key], "", entry.record.id, present=present)

    def _flush_copies(self) -> list[list[str]]:
        """Returns the members of each edited set of copies that has or had more than its representatives."""
        found = []

        def note(key: int, catalog: str, before: Block, after: Block) -> None:
            if max(size(before), size(after)) > REPRESENTATIVES:
                found.append(self._copies.members(key, catalog, after))

        self._copies.flush(note)
        return found


def _placed(copies: Mapping[str, Entry]) -> dict[str, Entry]:
    """The entries that change when the representatives of these copies are chosen anew."""
    changed = {}
    for key, place in place_copies({key: entry.keys + entry.withheld for key, entry in copies.items()}).items():
        if place != ((entry := copies[key]).keys, entry.withheld, entry.representatives):
            changed[key] = replace(
                entry, keys=place.indexed, withheld=place.withheld, representatives=place.representatives
            )
    return changed
