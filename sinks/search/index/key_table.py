"""A hash table from a 63-bit key to the rows of an append-only column that hold it."""

from typing import NamedTuple

import numpy as np
from numba import njit

from processors.text.tokens import Array
from sinks.search.index.budget import MemoryBudget


class KeyTable(NamedTuple):
    """Open addressing. It only grows, so a reader who knows the first `size` rows shares it with the writer.

    Rows are stored plus one, so that 0 stands for none. The kernels hold the GIL, which orders their reads and writes.
    """

    keys: Array
    cells: Array  # the newest row of a key
    previous: Array  # for each row, the one before it with the same key

    @classmethod
    def over(cls, keys: Array, budget: MemoryBudget) -> "KeyTable":
        cells = budget.zeros((1 << (len(keys) * 3 // 2).bit_length(),), np.int32)
        return cls(keys, cells, budget.zeros((len(keys),), np.int32))

    def add(self, rows: Array) -> None:
        """Enter rows whose keys have been written. They must follow all rows so far."""
        _add(*self, rows)

    def find(self, wanted: Array, size: int) -> Array:
        """For each key, its newest row below `size`, or -1."""
        rows = np.empty(len(wanted), np.int64)
        _find(*self, np.ascontiguousarray(wanted), size, rows)
        return rows

    def before(self, rows: Array) -> Array:
        """For each row, the one before it with the same key, or -1."""
        found: Array = self.previous[rows].astype(np.int64) - 1
        return found


@njit(inline="always")
def _cell(keys: Array, cells: Array, key: int) -> int:
    cell = key & (len(cells) - 1)
    while cells[cell] and keys[cells[cell] - 1] != key:
        cell = (cell + 1) & (len(cells) - 1)
    return cell


@njit(cache=True)
def _add(keys: Array, cells: Array, previous: Array, rows: Array) -> None:
    for row in rows:
        cell = _cell(keys, cells, keys[row])
        previous[row], cells[cell] = cells[cell], row + 1


@njit(cache=True)
def _find(keys: Array, cells: Array, previous: Array, wanted: Array, size: int, rows: Array) -> None:
    for n in range(len(wanted)):
        row = cells[_cell(keys, cells, wanted[n])]
        while row > size:
            row = previous[row - 1]
        rows[n] = row - 1
