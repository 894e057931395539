"""One spelling for the words that people type in several ways, for word lists and classifiers to read."""

import numpy as np
from numba import njit

from processors.text.arrays import END, START, Array, Tokens, split, tokenize
from processors.text.scripts import simplified

_UNMARKED, _CYRILLIC = range(2)
_LETTERS = np.tile(np.arange(0x400, dtype=np.uint32), (2, 1))
_LETTERS[_UNMARKED, list(map(ord, "çğöşüâîû"))] = list(map(ord, "cgosuaiu"))
_LETTERS[_CYRILLIC, list(map(ord, "abcehkmnoprtuxyαορκτ"))] = list(map(ord, "авсенкмпоргтихуаоркт"))

_HAN_START, _HAN_END = 0x4E00, 0xA000
_HAN = np.zeros(_HAN_END - _HAN_START, np.uint32)
"""The simplified form of each Chinese character, or 0 until a text has had it."""


def plain(tokens: Tokens) -> Tokens:
    """Without Turkish marks, with no Latin look-alikes in Cyrillic words, and in simplified Chinese.

    Each character keeps its place, and `folded` stays as it was. If nothing changes, the same tokens come back.
    """
    if tokens.folded.isascii():
        return tokens
    chars, changed, unknown = _respell(tokens.chars, tokens.words, _LETTERS, _HAN)
    if unknown:
        for char in set(tokens.folded):
            if _HAN_START <= ord(char) < _HAN_END:
                _HAN[ord(char) - _HAN_START] = ord(simplified(char))
        return plain(tokens)
    if not changed:
        return tokens
    chars.flags.writeable = False  # as those of all tokens are, or each kernel would be compiled twice
    return Tokens(tokens.folded, chars, split(chars))


def plain_tokens(text: str) -> Tokens:
    return plain(tokenize(text))


@njit(cache=True)
def _respell(chars: Array, words: Array, letters: Array, han: Array) -> tuple[Array, bool, bool]:
    out, changed, unknown = chars.copy(), False, False
    for word in range(words.shape[1]):
        start, end = words[START, word], words[END, word]
        low = high = chars[start]
        for at in range(start, end):
            low, high = min(low, chars[at]), max(high, chars[at])
        if _HAN_START <= low < _HAN_END:
            out[start] = han[low - _HAN_START]
            changed, unknown = changed or out[start] != low, unknown or out[start] == 0
        elif low < 0x400 and high > 0x7F:
            row = _CYRILLIC if 0x400 <= high < 0x500 else _UNMARKED
            for at in range(start, end):
                if chars[at] < 0x400:
                    out[at] = letters[row, chars[at]]
                    changed |= out[at] != chars[at]
    return out, changed, unknown
