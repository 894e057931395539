"""Ordered groups of any size whose first few members cost one read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from processors.state.table import Tables
from topics.packing import pack

Signed = tuple[bytes, bytes, int]
"""A group's key, a member, and 1 if it joins or -1 if it leaves. No key may be a prefix of another."""


class Groups:
    """Members sort as bytes. A group's first `size` share a row, and the others have a row each. None is logged."""

    def __init__(self, tables: Tables, name: str, size: int) -> None:
        rows = tables.records(name, list[bytes], logged=False)
        self._firsts, self._decode, self._size = rows.table, rows.decode, size
        self._others = tables.table(f"{name}-others", logged=False)

    def firsts(self, keys: Iterable[bytes]) -> dict[bytes, list[bytes]]:
        wanted = list(keys)
        rows = self._firsts.get_many(wanted)
        return {key: self._decode(row) if row else [] for key, row in zip(wanted, rows, strict=True)}

    def members(self, key: bytes) -> Iterator[bytes]:
        yield from self.firsts([key])[key]
        yield from (row[len(key) :] for row, _ in self._others.scan(key))

    def move(self, changes: Iterable[Signed]) -> dict[bytes, tuple[list[bytes], list[bytes]]]:
        """Returns the first members of each group that was named, before and after."""
        signs: dict[bytes, dict[bytes, int]] = defaultdict(dict)
        for key, member, sign in changes:
            signs[key][member] = signs[key].get(member, 0) + sign
        return {key: (before, self._move(key, before, signs[key])) for key, before in self.firsts(signs).items()}

    def _move(self, key: bytes, before: list[bytes], signs: dict[bytes, int]) -> list[bytes]:
        if not before and len(signs) == 1 and 1 in signs.values():  # most groups never get a second member
            self._firsts.writes[key] = pack(members := list(signs))
            return members
        members = [member for member in before if signs.get(member, 0) >= 0]
        vacant = len(before) - len(members)
        for member, sign in signs.items():
            if sign > 0:
                members.append(member)
            elif sign < 0 and member not in before:
                self._others.delete(key + member)
        if vacant and len(before) == self._size:
            for row, _ in list(islice(self._others.scan(key, key + before[-1]), vacant)):
                self._others.delete(row)
                members.append(row[len(key) :])
        members.sort()
        for member in members[self._size :]:
            self._others.put(key + member, b"")
        if (after := members[: self._size]) != before:
            self._firsts.writes[key] = pack(after) if after else None
        return after
