"""Text that says nothing: a hand dragged over the keyboard, or a few words over and over."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.arrays import END, HASH, START, WEIGHT, Array

_KEY_ROWS = ("qwertyuiopğü", "asdfghjklş", "zxcvbnmöç", "йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю")
_VOWELS = "aeiouyöüаеиоуыэюяьъ"
_ROW, _COLUMN, _CONSONANT, _RARE = range(4)


def _letters() -> NDArray[np.int8]:
    table = np.zeros((2**16, 4), np.int8)
    for row, keys in enumerate(_KEY_ROWS, 1):
        for column, key in enumerate(keys):
            table[ord(key), :_RARE] = row, column, key not in _VOWELS
    # The first levels of GB 2312, Big5 and JIS X 0208 are the characters in everyday use.
    table[0x3400:0xA000, _RARE] = 1
    for codec, leads in (("gb2312", range(0xB0, 0xD8)), ("big5", range(0xA4, 0xC7)), ("euc_jp", range(0xB0, 0xD0))):
        trails = [*range(0x40, 0x7F), *range(0xA1, 0xFF)]
        common = "".join(bytes((lead, trail)).decode(codec, "ignore") for lead in leads for trail in trails)
        table[list(map(ord, common)), _RARE] = 0
    return table


LETTERS = _letters()


@njit(cache=True)
def nonsense(chars: Array, words: Array, table: NDArray[np.int8]) -> tuple[int, int, int]:
    """How many letters there are, how many of them in implausible words, and how many distinct pairs of words."""
    letters = bad = pairs = 0
    size = 64
    while size < 2 * words.shape[1]:
        size *= 2
    seen = np.zeros(size, np.int64)
    for n in range(words.shape[1]):
        start, end = words[START, n], words[END, n]
        if words[WEIGHT, n] == 1:
            echo = n >= 2 and words[HASH, n] == words[HASH, n - 1] == words[HASH, n - 2]
            letters, bad = letters + 1, bad + (echo or table[chars[start], _RARE] == 1)
        elif chars[start] > ord("9"):
            word = chars[start:end]
            letters, bad = letters + len(word), bad + len(word) * _implausible(word, table)
        pair = (np.int64(words[HASH, n]) * 31 + (words[HASH, n - 1] if n else 0)) * 2 + 1
        slot = (pair >> 8) & (size - 1)
        while seen[slot] and seen[slot] != pair:
            slot = (slot + 1) & (size - 1)
        pairs, seen[slot] = pairs + (seen[slot] == 0), pair
    return letters, bad, pairs


@njit(cache=True)
def _implausible(word: Array, table: NDArray[np.int8]) -> bool:
    """No vowel for long, a walk along the keys, or the same few letters again and again."""
    size = len(word)
    if size < 4:
        return False
    consonants = longest = steps = same_row = 0
    for at in range(size):
        char, last = min(word[at], 0xFFFF), min(word[max(at - 1, 0)], 0xFFFF)
        if char != last or not at:  # "mmmmm" and "besttttt" are drawn out, not mashed
            consonants = consonants + 1 if table[char, _CONSONANT] else 0
            longest = max(longest, consonants)
        if at and table[char, _ROW] and table[char, _ROW] == table[last, _ROW]:
            same_row, steps = same_row + 1, steps + (abs(table[char, _COLUMN] - table[last, _COLUMN]) == 1)
    if (
        longest >= min(size, 6)
        or steps >= max(3, 0.75 * (size - 1))
        or (size >= 9 and same_row == size - 1 and longest >= 3)
    ):
        return True
    for period in range(1, min(4, size // 3) + 1 if size >= 6 else 0):
        at = period
        while at < size and word[at] == word[at - period]:
            at += 1
        if at == size:
            return True
    return False
