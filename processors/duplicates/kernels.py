"""The arithmetic of sketches. The permutations are datasketch's, so a band holds the values of its MinHash."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.arrays import END, HASH, START, WEIGHT, Array

SHINGLE_WORDS = 3
BANDS, ROWS = 2, 2
PASSAGE_SHINGLE_WORDS = 5
PASSAGE_WORDS = 18
"""Two texts with a run of this many words in common share a key, unless they have more than MAX_PASSAGES."""
MAX_PASSAGES = 64
END_WORDS = 9
"""A short text with a block cut out of it may keep no whole passage, but it keeps its opening or its ending."""

Hashes = NDArray[np.int64]

_LOW = 2**32 - 1


@njit(cache=True)
def fingerprint(chars: Array, words: Array, permutations: Array) -> tuple[Array, Hashes, int, int]:
    """The sorted shingles, the keys of bands, ends and passages, a digest of the letters, and the length in words."""
    shingles = distinct(runs(words, SHINGLE_WORDS) >> 31)
    least = minhash(shingles, permutations)
    passages = distinct(_passage_minima(runs(words, PASSAGE_SHINGLE_WORDS), words))
    keys = np.empty(BANDS + 2 + min(len(passages), MAX_PASSAGES), np.int64)
    for band in range(BANDS):
        keys[band] = band + 1
        for row in range(ROWS):
            keys[band] = _join(keys[band], least[band * ROWS + row])
    count = words.shape[1]
    keys[BANDS], keys[BANDS + 1] = _run(words, 0, count, 1, END_WORDS)[0], _run(words, count - 1, -1, -1, END_WORDS)[0]
    for n in range(BANDS + 2, len(keys)):
        keys[n] = _join(0, passages[n - BANDS - 2])
    digest = weight = 0
    for n in range(words.shape[1]):
        weight += words[WEIGHT, n]
        for at in range(words[START, n], words[END, n]):
            digest = _join(digest, chars[at])
    return shingles.astype(np.uint32), keys, digest, weight // 2


@njit(cache=True)
def respell(chars: Array, words: Array, spelling: Array) -> tuple[Array, Array]:
    """The characters as a table spells them, and the words with the hashes of that spelling."""
    chars, words = chars.copy(), words.copy()
    for n in range(words.shape[1]):
        value = 0
        for at in range(words[START, n], words[END, n]):
            if chars[at] < len(spelling):
                chars[at] = spelling[chars[at]]
            value = _join(value, chars[at])
        words[HASH, n] = value & _LOW
    return chars, words


@njit(cache=True)
def weight_outside(words: Array, matches: Hashes) -> int:
    """The weight of the words that none of a lexicon's matches covers."""
    weight = 0
    for n in range(words.shape[1]):
        weight += words[WEIGHT, n]
    for match in range(len(matches)):
        for n in range(matches[match, 0], matches[match, 1]):
            weight -= words[WEIGHT, n]
    return weight


@njit(cache=True)
def runs(words: Array, length: int) -> Hashes:
    """A hash of the run of `length` words that starts at each word."""
    count = words.shape[1]
    found = np.empty(count, np.int64)
    for first in range(count):
        found[first], whole = _run(words, first, count, 1, length)
        if not whole:
            return found[:first]
    return found


@njit(cache=True, inline="always")
def _run(words: Array, at: int, stop: int, step: int, length: int) -> tuple[int, bool]:
    value = weight = 0
    while weight < 2 * length and at != stop:
        value, weight, at = _join(value, words[HASH, at]), weight + words[WEIGHT, at], at + step
    return value, weight >= 2 * length


@njit(cache=True)
def minhash(shingles: Hashes, permutations: Array) -> Hashes:
    """As datasketch's scheme "affine32"."""
    least = np.empty(permutations.shape[1], np.int64)
    least[:] = _LOW
    for shingle in shingles:
        value = _times(shingle ^ (shingle >> 16), 0x85EBCA6B) & _LOW
        value = _times(value ^ (value >> 13), 0xC2B2AE35) & _LOW
        value ^= value >> 16
        for n in range(len(least)):
            least[n] = min(least[n], ((_times(value, permutations[0, n]) & _LOW) + permutations[1, n]) & _LOW)
    return least


@njit(cache=True)
def in_common(left: Array, right: Array) -> int:
    """The size of the intersection of two sorted sets."""
    i = j = shared = 0
    while i < len(left) and j < len(right):
        a, b = left[i], right[j]
        shared, i, j = shared + (a == b), i + (a <= b), j + (b <= a)
    return shared


@njit(cache=True)
def without_name(words: Array, name: Array) -> int:
    """A digest of the words with a blank in each place where the name stands, or 0 if there is none."""
    digest, blanks, at, size = 0, 0, 0, name.shape[1]
    while at < words.shape[1]:
        same = 0
        while same < size and at + same < words.shape[1] and words[HASH, at + same] == name[HASH, same]:
            same += 1
        if size and same == size:
            digest, blanks, at = _join(digest, 1), blanks + 1, at + size
        else:
            digest, at = _join(digest, words[HASH, at]), at + 1
    return digest if blanks else 0


@njit(cache=True)
def distinct(values: Hashes) -> Hashes:
    """Sorted, each once. A Shell sort, since numba takes seconds to compile its own."""
    found, gap = values.copy(), 1
    while gap < len(found) // 4:
        gap = gap * 9 // 4 + 2
    while gap:
        for n in range(gap, len(found)):
            value, at = found[n], n
            while at >= gap and found[at - gap] > value:
                found[at] = found[at - gap]
                at -= gap
            found[at] = value
        gap = 0 if gap == 1 else max(1, gap * 4 // 9)
    count = 0
    for value in found:
        if not count or found[count - 1] != value:
            found[count] = value
            count += 1
    return found[:count]


@njit(cache=True)
def _passage_minima(hashes: Hashes, words: Array) -> Hashes:
    """The least hash of every sliding passage: a MinHash of one permutation, mostly shared with the next passage."""
    found, count = np.empty(len(hashes), np.int64), 0
    span = 2 * (PASSAGE_WORDS - PASSAGE_SHINGLE_WORDS + 1)
    for first in range(len(hashes)):
        least, weight, at = hashes[first], 0, first
        while weight < span and at < len(hashes):
            least, weight, at = min(least, hashes[at]), weight + words[WEIGHT, at], at + 1
        if (weight >= span or not first) and (not count or found[count - 1] != least):
            found[count] = least
            count += 1
    return found[:count]


@njit(cache=True)
def _join(value: int, more: int) -> int:
    value = _times(value ^ more ^ 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D)
    return value ^ (value >> 29)


@njit(cache=True)
def _times(a: Any, b: Any) -> int:
    """The low 63 bits of a product. Unsigned, since the compiler assumes that signed numbers never overflow."""
    return np.int64(np.uint64(a) * np.uint64(b) & np.uint64(2**63 - 1))  # type: ignore[return-value]
