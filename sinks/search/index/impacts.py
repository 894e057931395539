"""Block-max impacts, which let a top-k search skip documents.

Documents are grouped into *windows* of 64. For each window, a term's impacts hold a bit set of the documents that
contain the term, and its highest frequency among them.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from processors.text.tokens import Array, signed
from sinks.search.index.postings import BLOCK, FIELD_BITS, read

WINDOW_BITS = 6
WINDOW = 1 << WINDOW_BITS

_SLOT_BITS, _FIELD = WINDOW_BITS + FIELD_BITS, (1 << FIELD_BITS) - 1
_STEP = 1.02


class Impacts(NamedTuple):
    """One entry per window. Deleted documents are included, so a segment's impacts never change and can be cached."""

    bits: Array
    max_freqs: Array  # BM25F's length-normalised frequency, before saturation

    @classmethod
    def empty(cls, documents: int, *rows: int) -> "Impacts":
        shape = (*rows, -(-documents // WINDOW))
        return cls(np.zeros(shape, np.uint64), np.zeros(shape, np.float32))

    @property
    def nbytes(self) -> int:
        return self.bits.nbytes + self.max_freqs.nbytes


def bits_of(flags: Array) -> Array:
    """Pack a boolean per document into a bit set with one 64-bit word per window."""
    packed = np.packbits(flags, bitorder="little")
    return np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view(np.uint64)


def bounding_norms(norms: Array) -> Array:
    """Round norms so that frequencies err on the high side. Cached impacts then survive drift in field lengths."""
    steady: Array = norms.copy()
    steady[:, 1] = _STEP ** np.floor(np.log(norms[:, 1]) / np.log(_STEP))
    return steady


@njit(cache=True, nogil=True, error_model="numpy")
def add_impacts(
    stream: Array, rows: Array, base: int, lengths: Array, norms: Array, first: int, bits: Array, max_freqs: Array
) -> None:
    """Accumulate blocks of postings into impacts whose first entry is for the window `first`."""
    slots, counts = np.empty(BLOCK, np.int64), np.empty(BLOCK, np.int32)
    last, weighed = -1, 0.0
    for row in range(len(rows)):
        for n in range(read(stream, rows[row : row + 1], base, slots, counts, signed(0))):
            document, field = slots[n] >> FIELD_BITS, np.uint64(slots[n] & _FIELD)
            weighed *= document == last
            weighed += counts[n] / (norms[field, 0] + norms[field, 1] * lengths[field, np.uint64(document)])
            window, last = np.uint64((document >> WINDOW_BITS) - first), document
            bits[window] |= np.uint64(1) << np.uint64(document & (WINDOW - 1))
            max_freqs[window] = max(max_freqs[window], weighed)


@njit(cache=True, nogil=True)
def read_windows(stream: Array, rows: Array, base: int, slots: Array, counts: Array, found: int, windows: Array) -> int:
    """Like read(), but decode only the postings in `windows`, which must be sorted."""
    at, offset = 0, base << FIELD_BITS
    for row in range(len(rows)):
        while at < len(windows) and windows[at] < (rows[row, 1] + offset) >> _SLOT_BITS:
            at += 1
        if at == len(windows) or windows[at] > (rows[row, 2] + offset) >> _SLOT_BITS:
            continue
        for n in range(found, read(stream, rows[row : row + 1], base, slots, counts, found)):
            window = slots[np.uint64(n)] >> _SLOT_BITS
            while at + 1 < len(windows) and windows[np.uint64(at)] < window:
                at += 1
            slots[np.uint64(found)], counts[np.uint64(found)] = slots[np.uint64(n)], counts[np.uint64(n)]
            found += windows[np.uint64(at)] == window
    return found
