"""The objects of one partition, and the blocks that find them."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from processors.matching.blocks import Block, Blocks, hashed, size
from processors.matching.catalog import Matchers, catalog_of
from processors.matching.matcher import Matcher
from processors.table import Tables
from topics.objects import Object

_INLINE = 256

HELD_BYTES = 2500
"""About what a company takes in memory, once read."""


class Entry(msgspec.Struct, array_like=True):
    record: Object
    keys: list[int]  # logged with the record, so that a restore rebuilds the blocks without reading it


class Held(NamedTuple):
    record: Object
    keys: list[int]
    catalog: str
    item: Any  # as its matcher reads it


def keys_of(matcher: Matcher[Any], item: Any) -> dict[str, int]:
    keys = {key: hashed(matcher.scheme, key) for key in matcher.link_keys(item)}
    return keys | {key: hashed(matcher.scheme, key, pairs=True) for key in matcher.pair_keys(item)}


class Index:
    def __init__(self, tables: Tables, matchers: Matchers) -> None:
        self.matchers, self.entries = matchers, tables.records("objects", Entry)
        self.blocks = Blocks(tables, "blocks", _INLINE)
        self.capacity = 20_000  # how many records are kept as they were read
        self._held: dict[str, Held] = {}

    def load(self, ids: Iterable[str]) -> dict[str, Held]:
        """Those of the records that exist."""
        ids = list(ids)
        if len(self._held) > self.capacity:
            newest = dict(islice(self._held.items(), len(self._held) - self.capacity * 3 // 4, None))
            self._held = newest | {key: self._held[key] for key in ids if key in self._held}
        missing = [key for key in ids if key not in self._held]
        for key, entry in zip(missing, self.entries.get_many(missing), strict=True):
            if entry:
                catalog = catalog_of(entry.record)
                self._held[key] = Held(entry.record, entry.keys, catalog, self.matchers[catalog].read(entry.record))
        return {key: self._held[key] for key in ids if key in self._held}

    def put(self, changes: Mapping[str, Object | None]) -> tuple[set[str], set[int]]:
        """Returns the records whose blocks crossed the cap, and the keys that now find something else."""
        for (key, record), old in zip(changes.items(), self.entries.get_many(changes), strict=True):
            new = None
            self._held.pop(key, None)
            if record:
                matcher = self.matchers[catalog_of(record)]
                item = matcher.read(record)
                new = Entry(record, sorted(set(keys_of(matcher, item).values())))
                self._held[key] = Held(record, new.keys, matcher.catalog, item)
            self.note(old, new)
            if new != old:
                self.entries.put(key, new)
        crossed, keys = set[str](), set[int]()

        def note_block(block_key: int, catalog: str, before: Block, after: Block) -> None:
            cap = self.matchers[catalog].settings.block_cap
            was_open, is_open = size(before) <= cap, size(after) <= cap
            if was_open or is_open:
                keys.add(block_key)
            if was_open != is_open and block_key & 1:
                crossed.update(self.blocks.members(block_key, catalog, before if was_open else after))

        self.blocks.flush(note_block)
        return crossed, keys

    def note(self, old: Entry | None, new: Entry | None) -> None:
        for entry, present in ((old, False), (new, True)):
            if entry:
                self.blocks.edit(entry.keys, catalog_of(entry.record), entry.record.id, present=present)

    def open_blocks(self, held: Iterable[Held], *, pairs_only: bool) -> dict[tuple[int, str], list[str]]:
        """The blocks of these records that are within the cap, by key and catalog."""
        wanted = list({(key, one.catalog) for one in held for key in one.keys if key & 1 or not pairs_only})
        found = {}
        for (key, catalog), row in zip(wanted, self.blocks.rows([key for key, _ in wanted]), strict=True):
            if size(row[catalog]) <= self.matchers[catalog].settings.block_cap:
                found[key, catalog] = self.blocks.members(key, catalog, row[catalog])
        return found
