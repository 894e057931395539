"""LSH buckets in order of precedence.

The first few members of a bucket are its representatives, and share a row. The followers have a row each.
"""

from bisect import insort
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from processors.state.table import Tables, Writes

REPRESENTATIVES = 6
"""A text is compared with these alone, which keeps the cost of a flood linear."""

Member = bytes
"""A text's precedence and then its key, so that members sort as bytes. Neither holds a line break."""

Placing = tuple[Member, list[bytes]]
"""A member and the keys of its buckets."""


class Buckets:
    def __init__(self, tables: Tables) -> None:
        self._representatives = tables.table("buckets", logged=False)
        self._followers = tables.table("followers", logged=False)

    def move(self, leaving: Sequence[Placing], joining: Sequence[Placing]) -> tuple[set[Member], set[bytes]]:
        """Returns the members that may have other candidates now, and the buckets all of whose followers may.

        A text that joins only empty buckets, as most do, is in neither.
        """
        # RocksDB reads and writes keys in order much faster than scattered ones.
        wanted = sorted(chain.from_iterable(keys for _, keys in chain(leaving, joining)))
        rows = dict(zip(wanted, self._representatives.get_many(wanted), strict=True))
        due, crowded = set[Member](), set[bytes]()
        for member, keys in leaving:
            for key in keys:
                self._leave(rows, key, member, due, crowded)
        for member, keys in joining:
            for key in keys:
                if rows[key]:
                    self._join(rows, key, member, due, crowded)
                else:
                    rows[key] = member
        self._representatives.writes.update(rows)
        return due, crowded

    def representatives(self, keys: Iterable[bytes]) -> dict[bytes, list[Member]]:
        wanted = list(set(keys))
        return {
            key: row.split(b"\n")
            for key, row in zip(wanted, self._representatives.get_many(wanted), strict=True)
            if row
        }

    def followers(self, key: bytes, after: Member, limit: int) -> list[Member]:
        return [row[len(key) :] for row, _ in islice(self._followers.scan(key, key + after), limit)]

    def _join(self, rows: Writes, key: bytes, member: Member, due: set[Member], crowded: set[bytes]) -> None:
        representatives = (rows[key] or b"").split(b"\n")
        insort(representatives, member)
        due.update(representatives[representatives.index(member) :])
        if len(representatives) > REPRESENTATIVES:
            self._followers.put(key + (last := representatives.pop()), b"")
            if last != member:
                crowded.add(key)
        rows[key] = b"\n".join(representatives)

    def _leave(self, rows: Writes, key: bytes, member: Member, due: set[Member], crowded: set[bytes]) -> None:
        representatives = (rows[key] or b"").split(b"\n")
        if member not in representatives:
            self._followers.delete(key + member)
            return
        place = representatives.index(member)
        if len(representatives) == REPRESENTATIVES and (heirs := self.followers(key, representatives[-1], 1)):
            self._followers.delete(key + heirs[0])
            representatives += heirs
            crowded.add(key)
        del representatives[place]
        due.update(representatives[place:])
        rows[key] = b"\n".join(representatives) or None
