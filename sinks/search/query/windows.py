"""Bit sets and the inner loops of top-k pruning. Each array has one entry per window of 64 documents."""

import heapq

import numpy as np
from numba import njit

from processors.text.tokens import Array, signed

TOGETHER = 4
"""For this many of the highest-weighted terms, a bound considers whether they occur in the same document."""


def count_bits(bits: Array) -> int:
    return int(np.bitwise_count(bits).sum())


@njit(cache=True)
def _trailing_zeros(word: int) -> int:
    """The population count of the bits below the lowest one that is set."""
    word = ~word & (word - 1)
    word -= word >> 1 & 0x5555555555555555
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333)
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@njit(cache=True, nogil=True, error_model="numpy")
def bound(hits: Array, bits: Array, max_freqs: Array, words: Array, factors: Array, k1: float) -> Array:
    """An upper bound on the score in each window, or -1 where it has no hit. `words` are by falling weight."""
    size, together = len(hits), min(TOGETHER, len(words))
    shares, most = np.empty((len(words), size), np.float32), np.zeros(size, np.float32)
    for n in range(len(words)):
        for window in range(size):
            top = max_freqs[words[n], window]
            shares[n, window] = top / (top + np.float32(k1)) * np.float32(factors[n])
    held, sums = np.empty(size, np.uint64), np.empty(size, np.float32)
    for subset in range(1, 1 << together):
        for window in range(size):
            held[window], sums[window] = hits[window], 0
        for n in range(together):
            if subset >> n & 1:
                holders, share = bits[words[n]], shares[n]
                for window in range(size):
                    held[window] &= holders[window]
                    sums[window] += share[window]
        for window in range(size):
            most[window] = max(most[window], sums[window] if held[window] else np.float32(0))
    for n in range(together, len(words)):
        for window in range(size):
            most[window] += shares[n, window]
    for window in range(size):
        most[window] = most[window] if hits[window] else np.float32(-1)
    return most


def take_promising(bounds: Array, floor: float, wanted: int) -> Array:
    """The `wanted` windows with the highest bounds that reach a floor, in document order. Their bounds become -1."""
    windows = np.flatnonzero(bounds >= np.float64(floor))
    if len(windows) > wanted:
        windows = np.sort(windows[np.argpartition(bounds[windows], -wanted)[-wanted:]])
    bounds[windows] = -1
    return windows


def has_bits(bits: Array, documents: Array) -> Array:
    """For each document, whether its bit is set."""
    found: Array = (bits.view(np.int64)[documents >> 6] >> (documents & 63) & 1).astype(np.bool_)
    return found


@njit(cache=True, nogil=True)
def members(bits: Array, out: Array) -> int:
    """Write the positions of the set bits to `out`. This is several times faster than NumPy's flatnonzero."""
    found = 0
    for window in range(len(bits)):
        word = signed(bits[window])
        while word:
            out[np.uint64(found)], found, word = 64 * window + _trailing_zeros(word), found + 1, word & (word - 1)
    return found


@njit(cache=True)
def contenders(bits: Array, highest: Array, column: Array, sign: int, after: float, count: int, out: Array) -> int:
    """List the candidates for the top `count` by a column times `sign`, among the values up to `after`."""
    leaders = [-np.inf] * count  # a heap, without the values that tie with the cursor and so may lie before it
    found = 0
    for step in range(len(bits)):
        window = len(bits) - 1 - step if sign > 0 else step  # as suits dates, which mostly rise
        word = signed(bits[window]) if highest[window] >= leaders[0] else 0
        while word:
            document, word = 64 * window + _trailing_zeros(word), word & (word - 1)
            value = -np.inf if np.isnan(column[document]) else sign * column[document]
            if leaders[0] <= value <= after:
                out[found], found = document, found + 1
                if leaders[0] < value < after:
                    heapq.heapreplace(leaders, value)
    return found
