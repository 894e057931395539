"""LSH buckets in order of precedence. The first few members, the leaders, share a row; the rest have one each."""

from bisect import insort
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from processors.state.table import Tables, Writes

LEADERS = 6
"""A text is compared with these alone, which keeps the cost of a flood linear."""

Member = bytes
"""A text's precedence and then its key, so that members sort as bytes. Neither holds a line break."""

Placing = tuple[Member, list[bytes]]
"""A member and the keys of its buckets."""


class Buckets:
    def __init__(self, tables: Tables) -> None:
        self._leaders = tables.table("buckets", logged=False)
        self._followers = tables.table("followers", logged=False)

    def move(self, leaving: Sequence[Placing], joining: Sequence[Placing]) -> tuple[set[Member], set[bytes]]:
        """Returns the members that may need a new verdict, and the buckets all of whose followers do.

        A text that joins only empty buckets, as most do, is in neither.
        """
        # RocksDB reads and writes keys in order much faster than scattered ones.
        wanted = sorted(chain.from_iterable(keys for _, keys in chain(leaving, joining)))
        rows = dict(zip(wanted, self._leaders.get_many(wanted), strict=True))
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
        self._leaders.writes.update(rows)
        return due, crowded

    def leaders(self, keys: Iterable[bytes]) -> dict[bytes, list[Member]]:
        wanted = list(set(keys))
        return {key: row.split(b"\n") for key, row in zip(wanted, self._leaders.get_many(wanted), strict=True) if row}

    def followers(self, key: bytes, after: Member, limit: int) -> list[Member]:
        return [row[len(key) :] for row, _ in islice(self._followers.scan(key, key + after), limit)]

    def _join(self, rows: Writes, key: bytes, member: Member, due: set[Member], crowded: set[bytes]) -> None:
        leaders = (rows[key] or b"").split(b"\n")
        insort(leaders, member)
        due.update(leaders[leaders.index(member) :])
        if len(leaders) > LEADERS:
            self._followers.put(key + (last := leaders.pop()), b"")
            if last != member:
                crowded.add(key)
        rows[key] = b"\n".join(leaders)

    def _leave(self, rows: Writes, key: bytes, member: Member, due: set[Member], crowded: set[bytes]) -> None:
        leaders = (rows[key] or b"").split(b"\n")
        if member not in leaders:
            self._followers.delete(key + member)
            return
        place = leaders.index(member)
        if len(leaders) == LEADERS and (heirs := self.followers(key, leaders[-1], 1)):
            self._followers.delete(key + heirs[0])
            leaders += heirs
            crowded.add(key)
        del leaders[place]
        due.update(leaders[place:])
        rows[key] = b"\n".join(leaders) or None
