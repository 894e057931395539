"""The hashed features of a text: word n-grams, punctuation after words, and character n-grams."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.arrays import END, HASH, PAUSE, START, WEIGHT, Array, Tokens
from processors.text.plain import plain

SLOTS = 2**20

_SHORTEST, _LONGEST = 3, 5
_LOW = 2**31 - 1


class Features(NamedTuple):
    tokens: Tokens  # in plain spelling
    slots: Array  # the hash of each feature
    ends: Array  # for each word, the offset in `slots` at which its features end


def features_of(tokens: Tokens) -> Features:
    tokens = plain(tokens)
    return Features(tokens, *_hash(tokens.chars, tokens.words))


@njit(cache=True)
def _hash(chars: Array, words: Array) -> tuple[Array, Array]:
    slots = np.empty(3 * len(chars) + 5 * words.shape[1], np.uint32)
    ends, count = np.empty(words.shape[1], np.uint32), 0
    for word in range(words.shape[1]):
        value, start, end = 1, _signed(words[START, word]), _signed(words[END, word])
        han = words[WEIGHT, word] == 1
        for other in range(word, min(word + (3 if han else 2), words.shape[1])):
            if other > word and words[PAUSE, other]:
                break
            value = _join(value, words[HASH, other])
            slots[count] = value % SLOTS
            count += 1
        # "Cheap!" is not "cheap?", and the mark may be an emoji.
        mark = _signed(chars[end]) if end < len(chars) else 0
        if mark != 32 and (word + 1 == words.shape[1] or words[START, word + 1] > end):
            slots[count], slots[count + 1] = _join(3, mark) % SLOTS, _join(_join(3, mark), words[HASH, word]) % SLOTS
            count += 2
        for first in range(start - 1, end - 1 if end - start > 2 else 0):
            value = 2
            for at in range(first, min(first + _LONGEST, end + 1)):
                value = _join(value, _signed(chars[at]) if start <= at < end else 32)
                if at - first >= _SHORTEST - 1:
                    slots[count] = value % SLOTS
                    count += 1
        ends[word] = count
    return slots[:count], ends


@njit(cache=True)
def total(slots: Array, weights: NDArray[np.int8]) -> int:
    found = 0
    for slot in slots:
        found += weights[slot]
    return found


@njit(cache=True, inline="always")
def _signed(value: int) -> int:
    """Numba turns a sum of signed and unsigned numbers into a float."""
    return np.int64(value)  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _join(value: int, more: int) -> int:
    value = ((value ^ more) & _LOW) * 0x5BD1E995 + 0x3C6EF372
    return (value ^ (value >> 27)) & _LOW
