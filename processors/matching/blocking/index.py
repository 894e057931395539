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
from processors.matching.matcher import Matcher
from processors.state.table import Tables
from topics.objects import Object

_INLINE = 256

HELD_BYTES = 2500
"""The approximate memory that one parsed company takes."""


class Entry(msgspec.Struct, array_like=True):
    """A stored object. Its keys are in the changelog too, so a restore rebuilds the blocks without parsing it."""

    record: Object
    keys: list[int]  # under which it is indexed
    copy_key: int | None = None
    withheld: list[int] = []  # its other keys, under which copies of it are indexed instead
    representatives: list[str] = []  # the copies with which it is compared


class Held:
    """A cached entry, whose record is parsed on first use."""

    def __init__(self, entry: Entry, matcher: Matcher[Any]) -> None:
        self.entry, self.record, self.catalog, self._matcher = entry, entry.record, matcher.catalog, matcher

    @cached_property
    def item(self) -> Any:
        """The record as parsed by its matcher."""
        return self._matcher.read(self.record)


def keys_of(matcher: Matcher[Any], item: Any) -> dict[str, int]:
    keys = {key: hashed(matcher.scheme, key) for key in matcher.link_keys(item)}
    return keys | {key: hashed(matcher.scheme, key, pairs=True) for key in matcher.pair_keys(item)}


def copy_key_of(matcher: Matcher[Any], item: Any) -> int | None:
    return None if (key := matcher.copy_key(item)) is None else hashed(matcher.catalog, key)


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

    def put(self, changes: Mapping[str, Object | None]) -> tuple[set[str], set[int]]:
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

        def note_block(block_key: int, catalog: str, before: Block, after: Block) -> None:
            cap = self.matchers[catalog].settings.block_cap
            was_open, is_open = size(before) <= cap, size(after) <= cap
            if was_open or is_open:
                keys.add(block_key)
            if was_open != is_open and is_pair_key(block_key):
                affected.update(self.blocks.members(block_key, catalog, before if was_open else after))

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
        """The blocks of these records that are within the cap, by key and catalog."""
        own = {(key, one.catalog) for one in held for key in one.entry.keys}
        wanted, found = [(key, catalog) for key, catalog in own if not pairs_only or is_pair_key(key)], {}
        for (key, catalog), row in zip(wanted, self.blocks.rows([key for key, _ in wanted]), strict=True):
            if size(row[catalog]) <= self.matchers[catalog].settings.block_cap:
                found[key, catalog] = self.blocks.members(key, catalog, row[catalog])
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

    def _read(self, record: Object) -> Held:
        matcher = self.matchers[catalog_of(record)]
        held = Held(Entry(record, []), matcher)
        held.entry.keys = sorted(set(keys_of(matcher, held.item).values()))
        held.entry.copy_key = copy_key_of(matcher, held.item)
        return held

    def _edit_blocks(self, old: Entry | None, new: Entry | None) -> None:
        for entry, present in ((old, False), (new, True)):
            if entry:
                self.blocks.edit(entry.keys, catalog_of(entry.record), entry.record.id, present=present)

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
