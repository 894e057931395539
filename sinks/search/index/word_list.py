"""An append-only list of words, searched by edit distance."""

import numpy as np
from numba import njit

from processors.text.tokens import Array

_LONGEST = 200  # letters of a word that is sought, since comparing takes memory in the square of that


def grown(array: Array, size: int) -> Array:
    """The array, or a copy with room for `size` items and more."""
    if size <= len(array):
        return array
    larger = np.zeros(size * 3 // 2, array.dtype)
    larger[: len(array)] = array
    return larger


class WordList:
    """A search reads each word's length and a bit set of its letters, which rule out all but a few.

    One thread appends. Others may search meanwhile, since a word is complete before `size` counts it.
    """

    def __init__(self) -> None:
        self.size = 0
        self._letters = np.zeros(0, np.uint16)
        self._ends, self._signatures = np.zeros(1, np.int64), np.zeros(0, np.int64)

    def __getitem__(self, row: int) -> str:
        return self._letters[self._ends[row] : self._ends[row + 1]].tobytes().decode("utf-16-le", "replace")

    def extend(self, words: list[str]) -> None:
        letters, size, used = _units("\n".join([*words, ""])), self.size + len(words), self._ends[self.size]
        self._letters = grown(self._letters, used + len(letters))
        self._ends, self._signatures = grown(self._ends, size + 1), grown(self._signatures, size)
        _append(letters, self._letters, self._ends, self._signatures, self.size)
        self.size = size

    def erase(self, row: int) -> None:
        self._letters[self._ends[row] : self._ends[row + 1]] = self._signatures[row] = 0

    def near(self, word: str, edits: int, *, start: bool) -> list[tuple[int, int, int]]:
        """The row, distance and length of each word within some edits. With `start`, of its nearest beginning."""
        if len(word) > _LONGEST:
            return []
        size = self.size
        return _near(self._letters, self._ends, self._signatures[:size], _units(word), edits, start)


def _units(text: str) -> Array:
    return np.frombuffer(text.encode("utf-16-le", "replace"), np.uint16)


@njit(cache=True)
def _append(lines: Array, letters: Array, ends: Array, signatures: Array, row: int) -> None:
    at = ends[row]
    for letter in lines:
        if letter == 10:
            ends[row + 1], row = at, row + 1
        else:
            letters[at], at = letter, at + 1
            signatures[row] |= 1 << (letter & 63)


@njit(inline="always")
def _beyond(bits: int, count: int) -> int:
    """The bits without the lowest `count`, for a count up to 2."""
    bits &= bits - (count > 0)
    return bits & (bits - (count > 1))


@njit(cache=True, nogil=True)
def _near(
    letters: Array, ends: Array, signatures: Array, word: Array, edits: int, start: bool
) -> list[tuple[int, int, int]]:
    wanted, likely = 0, np.empty(len(signatures), np.bool_)
    for letter in word:
        wanted |= 1 << (letter & 63)
    foreign, shortest, longest = 0 if start else ~wanted, len(word) - edits, 2**62 if start else len(word) + edits
    for row in range(len(signatures)):  # without branches, so that it is vectorised
        size, own = ends[row + 1] - ends[row], signatures[row]
        wrong = _beyond(wanted & ~own, edits) | _beyond(own & foreign, edits)
        likely[row] = (wrong == 0) & (size >= shortest) & (size <= longest) & (own != 0)
    found, table = [(0, 0, 0) for _ in range(0)], np.empty((len(word) + edits + 1, len(word) + 1), np.int64)
    for row in range(len(signatures)):
        if likely[row]:
            distance, length = _distance(word, letters[ends[row] : ends[row + 1]], edits, start, table)
            if distance <= edits:
                found.append((row, distance, length))
    return found


@njit(cache=True)
def _distance(word: Array, other: Array, edits: int, start: bool, table: Array) -> tuple[int, int]:
    """The optimal string alignment distance, in which a swap of neighbours is one edit. It stops above `edits`."""
    best, length = edits + 1, 0
    for j in range(len(word) + 1):
        table[0, j] = j
    for i in range(1, min(len(other), len(word) + edits) + 1):
        table[i, 0] = least = i
        for j in range(1, len(word) + 1):
            cost = min(table[i - 1, j - 1] + (other[i - 1] != word[j - 1]), table[i - 1, j] + 1, table[i, j - 1] + 1)
            if i > 1 and j > 1 and other[i - 1] == word[j - 2] and other[i - 2] == word[j - 1]:
                cost = min(cost, table[i - 2, j - 2] + 1)
            table[i, j], least = cost, min(least, cost)
        if least > edits:
            break
        if (start or i == len(other)) and table[i, len(word)] <= best:
            best, length = table[i, len(word)], i
    return best, length
