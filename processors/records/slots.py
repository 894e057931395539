"""The versions of a record that was found on several pages, other than the best one."""

from processors.state.table import Tables
from topics.events import Change, Version

Rank = tuple[Version, str]


def rank(slot: Change) -> Rank:
    """The slot with the greatest rank is the best. Its second part is the page."""
    return slot.version, slot.origin


class Slots:
    """One record's slots by page, with a binary max-heap of their ranks.

    Adding or removing a slot costs O(log n) point reads. A scan for the best one would step over the slots that were
    deleted before it, in the batch's writes and in RocksDB, and make a run of deletes quadratic.
    """

    def __init__(self, tables: Tables, key: str, size: int | None) -> None:
        """`size` is what the last user left in `self.size`, or None for slots that were stored with no heap."""
        self._prefix, self.size = f"{key}\0", size or 0
        self._slots = tables.records("slots", Change)  # by record and page
        self._heap = tables.records("slot-heap", tuple[Version, str])  # by record and index
        self._indexes = tables.records("slot-indexes", int)  # by record and page
        if size is None:
            for entry in sorted((rank(slot) for _, slot in self._slots.scan(self._prefix)), reverse=True):
                self._put(self.size, entry)
                self.size += 1

    def all(self) -> list[Change]:
        pages = (self._prefix + self._at(index)[1] for index in range(self.size))
        return list(filter(None, self._slots.get_many(pages)))

    def add(self, slot: Change) -> None:
        """Its page must have no slot here."""
        self._slots.put(self._prefix + slot.origin, slot)
        self.size += 1
        self._sift(self.size - 1, rank(slot))

    def remove(self, page: str) -> None:
        if not self.size or (index := self._indexes.get(self._prefix + page)) is None:
            return
        self._slots.put(self._prefix + page, None)
        self._indexes.put(self._prefix + page, None)
        self.size -= 1
        last = self._at(self.size)
        self._heap.put(f"{self._prefix}{self.size}", None)
        if index < self.size:
            self._sift(index, last)

    def pop_best(self) -> Change | None:
        if not self.size:
            return None
        page = self._at(0)[1]
        best = self._slots.get(self._prefix + page)
        self.remove(page)
        return best

    def _sift(self, index: int, entry: Rank) -> None:
        """Fill a vacant index with an entry, moving it up or down to its place."""
        while index and (parent := self._at((index - 1) // 2)) < entry:
            self._put(index, parent)
            index = (index - 1) // 2
        while children := [(self._at(n), n) for n in (2 * index + 1, 2 * index + 2) if n < self.size]:
            child, below = max(children)
            if child < entry:
                break
            self._put(index, child)
            index = below
        self._put(index, entry)

    def _at(self, index: int) -> Rank:
        entry = self._heap.get(f"{self._prefix}{index}")
        assert entry is not None, "the heap has a row for each index below its size"
        return entry

    def _put(self, index: int, entry: Rank) -> None:
        self._heap.put(f"{self._prefix}{index}", entry)
        self._indexes.put(self._prefix + entry[1], index)
