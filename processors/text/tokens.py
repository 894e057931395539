"""The search tokenizer, which analyses a batch of texts in one kernel. Only words not seen before go through Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.terms import ACCENT, IS_HAN, LETTERS, analyze, compose

Array = NDArray[Any]
signed: Any = np.int64  # for kernels, in which a 64-bit number is as good as an int

VALUE_GAP = "\x1f"
"""Between the values of one field, so that no phrase spans two."""

_SPACE, _ACCENT, _GAP, _HAN = ord(" "), ord(ACCENT), ord(VALUE_GAP), 1 << 24
_CELLS = 1 << 20


class Tokens(NamedTuple):
    """The tokens of a batch, text after text. A Chinese bigram is one more token, at its first character's position."""

    words: Array  # of each token, its row in `terms`
    positions: Array
    counts: Array  # of tokens in each text
    lengths: Array  # of each text in words
    terms: Array  # of each distinct word, its stem and its prefix or 0


class Tokenizer:
    """Caches each word's terms. It is not thread-safe."""

    def __init__(self) -> None:
        self._letters = np.zeros(0x110000, np.uint32)
        self._learn(range(128))
        self._letters[_GAP] = _GAP
        self._known = np.zeros((_CELLS, 3), np.int64)  # a word's hash, its stem and its prefix

    def __call__(self, texts: Sequence[str], analyzer_ids: Array) -> Tokens:
        if not (plain := (joined := "".join(texts)).isascii()):
            texts = list(map(compose, texts))
            joined = "".join(texts)
        codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32)
        if not plain:
            self._learn(np.unique(codes[self._letters[codes] == 0]).tolist())
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
        room = len(codes) // 2 + len(texts) if plain else 2 * len(codes)
        tokens, sizes = np.empty((2, room), np.int32), np.zeros((2, len(texts)), np.int64)
        words = np.empty((room, 4), np.int64)
        table = np.zeros(1 << (room + room // 8).bit_length(), np.int32)
        count, distinct = _scan(codes, ends, analyzer_ids, self._letters, table, tokens, sizes, words)
        return Tokens(tokens[0, :count], tokens[1, :count], sizes[0], sizes[1], self._look_up(joined, words[:distinct]))

    def _learn(self, codes: Sequence[int]) -> None:
        for code in codes:
            self._letters[code] = ord(LETTERS[code]) | (_HAN if IS_HAN(LETTERS[code]) else 0)

    def _look_up(self, text: str, words: Array) -> Array:
        """The terms of distinct words, through a two-way set-associative cache. An evicted word is analysed again."""
        hashes = words[:, 0]
        cells = hashes & (_CELLS - 1)
        found = self._known.take(cells, axis=0)
        cells[moved := np.flatnonzero((found[:, 0] != hashes) & (found[:, 0] != 0))] ^= 1
        found[moved] = self._known.take(cells[moved], axis=0)
        if len(new := np.flatnonzero(found[:, 0] != hashes)):
            found[new] = [
                (word, *analyze(text[start:end].translate(LETTERS).replace(ACCENT, ""), analyzer_id)[:2])
                for word, start, end, analyzer_id in words[new].tolist()
            ]
            self._known[cells[new]] = found[new]
        return found[:, 1:]


@njit(inline="always")
def _mix(state: int, letter: int) -> int:
    state = (state ^ letter) * 0x2545F4914F6CDD1D
    return state ^ ((state >> 29) & 0x7FFFFFFFF)


@njit(cache=True, nogil=True)
def _scan(
    codes: Array,
    ends: Array,
    analyzer_ids: Array,
    letters: Array,
    table: Array,
    tokens: Array,
    sizes: Array,
    words: Array,
) -> tuple[int, int]:
    count = distinct = at = 0
    mask = len(table) - 1
    for text in range(len(ends)):
        end, seed = ends[text], _mix(0x51ED270B, analyzer_ids[text] << 32)
        first, position, length, pair_next = count, 0, 0, False
        while at < end:
            letter = signed(letters[codes[np.uint64(at)]])
            if letter <= _SPACE or letter == _ACCENT:
                position += letter == _GAP
                at += 1
                continue
            start, stop, state, place = at, at + 1, _mix(seed, letter), position
            if pair_next:
                state, stop, pair_next = _mix(state, signed(letters[codes[stop]])), stop + 1, False
                at, position = at + 1, position + 1
            elif letter >= _HAN:
                length += 1
                pair_next = stop < end and letters[codes[stop]] >= _HAN
                if not pair_next:
                    at, position = stop, position + 1
            else:
                while stop < end:
                    letter = signed(letters[codes[np.uint64(stop)]])
                    if letter <= _SPACE or letter >= _HAN:
                        break
                    state = _mix(state, letter)
                    stop += 1
                at, position, length = stop, position + 1, length + 1
            cell = state & mask
            while table[cell] and words[table[cell] - 1, 0] != state:
                cell = (cell + 1) & mask
            if not table[cell]:
                words[distinct, 0], words[distinct, 1], words[distinct, 2] = state, start, stop
                words[distinct, 3] = analyzer_ids[text]
                table[cell] = distinct = distinct + 1
            tokens[0, count], tokens[1, count] = table[cell] - 1, place
            count += 1
        sizes[0, text], sizes[1, text] = count - first, length
    return count, distinct
