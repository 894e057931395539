"""The inner loops of scoring and ranking."""

import heapq

import numpy as np
from numba import njit

from processors.text.tokens import Array, signed
from sinks.search.index.postings import FIELD_BITS
from sinks.search.records import LISTED

_FIELD = (1 << FIELD_BITS) - 1


@njit(cache=True, nogil=True, error_model="numpy")
def weigh(
    slots: Array, counts: Array, states: Array, least: int, lengths: Array, norms: Array, k1: float, values: Array
) -> tuple[int, int]:
    """BM25F's saturated frequency in each document whose state is at least `least`.

    A count is divided by norms[field, 0] + norms[field, 1] * length, and skipped if the first of those is 0. `slots` is
    overwritten with the documents. Returns how many there are, and how many of them are listed.
    """
    found = listed = 0
    last, weighed = -1, 0.0
    for n in range(len(slots)):
        document, field = np.uint64(slots[n] >> FIELD_BITS), np.uint64(slots[n] & _FIELD)
        if states[document] >= least and norms[field, 0]:
            if signed(document) != last:
                last, weighed = signed(document), 0.0
                listed += states[document] == LISTED
                found += 1
            weighed += counts[n] / (norms[field, 0] + norms[field, 1] * lengths[field, document])
            slots[np.uint64(found - 1)], values[np.uint64(found - 1)] = last, weighed
    for n in range(found):
        values[np.uint64(n)] *= (k1 + 1) / (values[np.uint64(n)] + k1)
    return found, listed


@njit(cache=True)
def count_runs(slots: Array, counts: Array) -> int:
    """Run-length encode sorted slots in place. Returns the number of runs."""
    found = 0
    for slot in slots:
        if found and slots[found - 1] == slot:
            counts[found - 1] += 1
        else:
            slots[found], counts[found] = slot, 1
            found += 1
    return found


@njit(cache=True, nogil=True)
def unite(
    hits: Array, scores: Array, documents: Array, values: Array, factor: float, add: bool, out: Array, sums: Array
) -> int:
    """The union of two sorted lists, in which `documents` score factor * value. Returns its size.

    A document in both gets the sum of its scores with `add`, and otherwise the higher.
    """
    at = first = count = 0
    if len(hits) < 6 * len(documents) and len(documents) < 6 * len(hits):
        # Lists of similar length interleave at random, so branchless code avoids mispredictions.
        while at < len(hits) and first < len(documents):
            hit, document = hits[np.uint64(at)], documents[np.uint64(first)]
            old, new = hit <= document, document <= hit
            out[np.uint64(count)] = min(hit, document)
            one, other = old * scores[np.uint64(at)], new * (factor * values[np.uint64(first)])
            sums[np.uint64(count)] = one + other if add else max(one, other)
            at, first, count = at + old, first + new, count + 1
    for n in range(first, len(documents)):
        document, score = documents[np.uint64(n)], factor * values[np.uint64(n)]
        while at < len(hits) and hits[np.uint64(at)] < document:
            out[np.uint64(count)], sums[np.uint64(count)] = hits[np.uint64(at)], scores[np.uint64(at)]
            at, count = at + 1, count + 1
        if at < len(hits) and hits[np.uint64(at)] == document:
            score, at = scores[np.uint64(at)] + score if add else max(scores[np.uint64(at)], score), at + 1
        out[np.uint64(count)], sums[np.uint64(count)], count = document, score, count + 1
    for n in range(at, len(hits)):
        out[np.uint64(count)], sums[np.uint64(count)], count = hits[np.uint64(n)], scores[np.uint64(n)], count + 1
    return count


@njit(cache=True, nogil=True)
def add_to_scores(hits: Array, scores: Array, documents: Array, values: Array, factor: float) -> None:
    """Add factor * value to the scores of those documents that are hits."""
    at, few = 0, 32 * len(documents) < len(hits)
    for n in range(len(documents)):
        if few:
            at += np.searchsorted(hits[at:], documents[n])
        while at < len(hits) and hits[np.uint64(at)] < documents[np.uint64(n)]:
            at += 1
        if at < len(hits) and hits[np.uint64(at)] == documents[np.uint64(n)]:
            scores[at] += factor * values[n]


@njit(cache=True, nogil=True)
def best(values: Array, documents: Array, keys: Array, after_value: float, after_key: int, count: int) -> Array:
    """The positions of the top `count` hits after a cursor, sorted by falling value and then by rising key."""
    heap, floor = [(0.0, 0, 0) for _ in range(0)], -np.inf  # the comprehension gives Numba the empty list's type
    for n in range(len(values) - 1, -1, -1):  # backwards, as a sort by date finds its best hits among the last
        value = values[np.uint64(n)]
        if value < floor or value > after_value:
            continue
        key = keys[documents[n]]
        if value == after_value and key <= after_key:
            continue
        if len(heap) < count:
            heapq.heappush(heap, (value, -key, n))
        elif (value, -key, n) > heap[0]:
            heapq.heapreplace(heap, (value, -key, n))
        if len(heap) == count:
            floor = heap[0][0]
    positions = np.empty(len(heap), np.int64)
    for n in range(len(heap) - 1, -1, -1):
        positions[n] = heapq.heappop(heap)[2]
    return positions
