"""An index from blocking keys to blocks of record ids, in which a huge block is as cheap to edit as a small one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from xxhash import xxh3_64_intdigest

from processors.state.table import Tables
from topics.packing import decoder, pack

Block = list[str] | int
_decode = decoder(dict[str, Block]).decode


def hashed(scheme: str, key: str, *, pairs: bool = False) -> int:
    """Hash a blocking key. The lowest bit marks a pair key, whose block's records are compared with each other."""
    return xxh3_64_intdigest(f"{scheme} {key}".encode()) & ~1 | pairs


def is_pair_key(key: int) -> bool:
    return bool(key & 1)


class Blocks:
    """One row per key holds its block in every catalog, so a mention with no known catalog needs one read per key."""

    def __init__(self, tables: Tables, name: str, inline: int) -> None:
        """A block of more than `inline` members keeps only its size in the row, and its members in a set."""
        self._inline = inline
        self._rows, self._large = tables.table(name, logged=False), tables.sets(f"large-{name}", logged=False)
        self._edits: dict[str, dict[int, dict[str, bool]]] = defaultdict(dict)  # by catalog, key and member

    def edit(self, keys: Iterable[int], catalog: str, member: str, *, present: bool) -> None:
        """Buffer a change for flush(). A member that is added must be absent, and one that is removed present."""
        by_key = self._edits[catalog]
        for key in keys:
            if (edits := by_key.get(key)) is None:
                by_key[key] = {member: present}
            elif edits.pop(member, present) == present:
                edits[member] = present

    def flush(self, on_edit: Callable[[int, str, Block, Block], None] | None = None) -> None:
        """Write the buffered changes, and call `on_edit` with each edited block's key, catalog, old and new value."""
        writes = self._rows.writes
        while self._edits:
            catalog, by_key = self._edits.popitem()
            keys = sorted(by_key)  # as RocksDB reads them fastest
            for key, row in zip(keys, self.rows(keys), strict=True):
                before = after = row.pop(catalog, [])
                if edits := by_key.pop(key):
                    if after := self._apply(key, catalog, before, edits):
                        row[catalog] = after
                    writes[key.to_bytes(8)] = pack(row) if row else None
                if on_edit:
                    on_edit(key, catalog, before, after)

    def _apply(self, key: int, catalog: str, block: Block, edits: dict[str, bool]) -> Block:
        if isinstance(block, list):
            members = block + list(edits) if all(edits.values()) else _edited(block, edits)
            if len(members) <= self._inline:
                return members
            block, edits = 0, dict.fromkeys(members, True)
        name = f"{key:016x}{catalog}"
        for member, present in edits.items():
            (self._large.add if present else self._large.remove)(name, member)
            block += 1 if present else -1
        if block > self._inline:
            return block
        members = list(self._large.members(name))
        for member in members:
            self._large.remove(name, member)
        return members

    def rows(self, keys: Sequence[int]) -> Iterator[dict[str, Block]]:
        found = self._rows.get_many([key.to_bytes(8) for key in keys])
        return (_decode(data) if data else {} for data in found)

    def members(self, key: int, catalog: str, block: Block) -> list[str]:
        return block if isinstance(block, list) else list(self._large.members(f"{key:016x}{catalog}"))


def _edited(members: list[str], edits: dict[str, bool]) -> list[str]:
    return [member for member in members if member not in edits] + [member for member, on in edits.items() if on]


def size(block: Block) -> int:
    return len(block) if isinstance(block, list) else block
