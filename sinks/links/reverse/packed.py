"""Sorted keys in one buffer, and the kernels that merge them without making a Python object for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types

from processors.text.tokens import Array, signed

SEPARATOR = b"\x01"  # no key holds it

_external: Any = types.ExternalFunction
_memcmp = _external("memcmp", types.int32(types.intp, types.intp, types.intp))
_memchr = _external("memchr", types.intp(types.intp, types.int32, types.intp))
_memmove = _external("memmove", types.intp(types.intp, types.intp, types.intp))


class Packed(NamedTuple):
    """Keys in order, each followed by the separator."""

    text: Array
    starts: Array  # of each key, and then the end of the text
    weights: Array

    @classmethod
    def of(cls, keys: list[bytes], weights: Sequence[int] | None) -> "Packed":
        text = np.frombuffer(SEPARATOR.join([*keys, b""]), np.uint8)
        starts = np.concatenate([[0], np.flatnonzero(text == SEPARATOR[0]) + 1])
        return cls(text, starts, np.array(weights, np.int64) if weights else np.ones(len(keys), np.int64))

    def groups(self) -> list[int]:
        """The index of the first key of each group. The keys of a group are the same up to their first NUL."""
        places = np.empty(len(self.weights), np.int64)
        found: list[int] = places[: _groups(self.text.ctypes.data, self.starts, places)].tolist()
        return found


def interleave(texts: Sequence[bytes], weights: Sequence[Array], bound: bytes) -> tuple[Packed, list[list[int]]]:
    """Merge the keys of several texts up to a bound. Equal keys add their weights, and drop out if the sum is 0.

    Also returns how many bytes and keys were taken from each text.
    """
    text, all_weights = np.frombuffer(b"".join([*texts, bound]), np.uint8), np.concatenate(weights)
    edges = np.cumsum([(0, 0), *zip(map(len, texts), map(len, weights), strict=True)], axis=0)
    out = Packed(np.empty_like(text), np.zeros(len(all_weights) + 1, np.int64), np.empty_like(all_weights))
    places = edges[:-1].copy()
    count = _interleave(
        text.ctypes.data, len(text), all_weights, edges, places, out.text.ctypes.data, out.starts, out.weights
    )
    merged = Packed(out.text[: out.starts[count]], out.starts[: count + 1], out.weights[:count])
    return merged, (places - edges[:-1]).tolist()


# The kernels are given the addresses of texts, which their callers keep alive.


@njit(cache=True)
def _compare(a: int, a_size: int, b: int, b_size: int) -> int:
    order = signed(_memcmp(a, b, min(a_size, b_size)))
    return int(order if order else a_size - b_size)


@njit(cache=True, nogil=True)
def _groups(text: int, starts: Array, places: Array) -> int:
    count = 0
    for n in range(len(places)):
        key, before, size = text + starts[n], text + starts[max(0, n - 1)], starts[n + 1] - starts[n]
        nul = _memchr(key, 0, size)
        shared = nul - key + 1 if nul else size
        if n == 0 or _compare(before, shared, key, shared) != 0:
            places[count] = n
            count += 1
    return count


@njit(cache=True, nogil=True)
def _interleave(
    text: int, end: int, weights: Array, edges: Array, places: Array, out: int, starts: Array, sums: Array
) -> int:
    """A k-way merge with a loser tree. It advances `places`, the index of each text's next byte and next key."""
    texts, bound, count = len(places), text + edges[-1, 0], 0
    keys, sizes = np.empty(texts, np.int64), np.empty(texts, np.int64)
    waiting = np.full(texts, -1, np.int64)  # the text that lost each match; one with no key left has the size -1
    entered = winner = signed(0)
    while True:
        if entered < texts:
            winner, entered = entered, entered + 1
        keys[winner], left = text + places[winner, 0], edges[winner + 1, 0] - places[winner, 0]
        sizes[winner] = _memchr(keys[winner], 1, left) - keys[winner] if left else -1
        match = (texts + winner) >> 1
        while match and waiting[match] >= 0:
            rival = waiting[match]
            if sizes[rival] >= 0 and (
                sizes[winner] < 0 or _compare(keys[rival], sizes[rival], keys[winner], sizes[winner]) < 0
            ):
                waiting[match], winner = winner, rival
            match >>= 1
        if match:  # the other side of this match has yet to enter
            waiting[match] = winner
            continue
        key, size, last = keys[winner], sizes[winner], starts[max(0, count - 1)]
        if count and size + 1 == starts[count] - last and not _memcmp(out + last, key, size):
            sums[count - 1] += weights[places[winner, 1]]
        else:
            count -= count > 0 and sums[count - 1] == 0
            if size < 0 or _compare(key, size, bound, text + end - bound) > 0:
                return count
            _memmove(out + starts[count], key, size + 1)
            starts[count + 1], sums[count] = starts[count] + size + 1, weights[places[winner, 1]]
            count += 1
        places[winner, 0] += size + 1
        places[winner, 1] += 1
