"""A text's words as arrays, made once and read by the kernels for sketches, sentiment, aspects and quality."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.words import fold

Array = NDArray[np.uint32]

START, END, HASH, PAUSE, WEIGHT = range(5)
"""The rows of `Tokens.words`. A word weighs 2 and a Chinese character, being about half a word, 1."""

CLAUSE, SENTENCE = 1, 2
"""The values of the PAUSE row: the kind of boundary before a word, if there is one."""

_LETTER, _HAN = 3, 4


class Tokens(NamedTuple):
    folded: str
    chars: Array  # the code points of `folded`
    words: Array  # a column for each of `words(text)`


def tokenize(text: str) -> Tokens:
    folded = fold(text)
    chars = np.frombuffer(folded.encode("utf-32-le", "replace"), np.uint32)
    return Tokens(folded, chars, split(chars))


def split(chars: Array) -> Array:
    return _split(chars, _CLASSES)


def _classes() -> NDArray[np.uint8]:
    """The class of each code point of the BMP. The last entry stands for all higher ones, which are mostly emoji."""
    classes = (np.strings.isalnum(np.arange(2**16, dtype=np.uint32).view("U1")) * _LETTER).astype(np.uint8)
    classes[0x3400:0x4DC0] = classes[0x4E00:0xA000] = classes[0xF900:0xFB00] = _HAN
    classes[[ord(mark) for mark in ",;()、~"]] = CLAUSE
    classes[[ord(mark) for mark in ".!?\n。"]] = SENTENCE
    return classes


_CLASSES = _classes()


@njit(cache=True)
def _split(chars: Array, classes: NDArray[np.uint8]) -> Array:
    found = np.empty((5, len(chars)), np.uint32)
    count = at = 0
    pause = SENTENCE
    while at < len(chars):
        kind = classes[min(chars[at], 0xFFFF)]
        if kind < _LETTER:
            pause, at = max(pause, kind), at + 1
            continue
        start, value = at, 0x811C9DC5
        while at == start or (kind == _LETTER and at < len(chars) and classes[min(chars[at], 0xFFFF)] == _LETTER):
            value = ((value ^ chars[at]) * 0x01000193) & 0xFFFFFFFF
            at += 1
        found[START, count], found[END, count], found[HASH, count] = start, at, value
        found[PAUSE, count], found[WEIGHT, count] = pause, 1 if kind == _HAN else 2
        count, pause = count + 1, 0
    return found[:, :count].copy()
