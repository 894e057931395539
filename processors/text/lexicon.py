"""Finding the words and phrases of a list in a text."""

import re
from collections.abc import Mapping

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.arrays import END, PAUSE, START, Array, Tokens, tokenize

_KEY, _NEXT, _WHOLE, _STEM = range(4)
_GAP = 32
_CODE_POINTS = 0x110000
_ENDINGS = re.compile(r"(.*)\((.*)\)")


class Lexicon:
    """Labelled word lists, compiled into a trie. Each list is a string of comma-separated entries.

    An entry matches whole words, whatever their case. `wait*` takes any ending, and `dish(|es)` those listed.
    """

    def __init__(self, lists: Mapping[str, str]) -> None:
        self.labels = list(lists)
        edges: dict[int, list[int]] = {}  # a trie: by node and character, the next node and the labels that end there
        for label, entries in enumerate(lists.values()):
            for entry in _forms(entries):
                _, chars, words = tokenize(entry)
                node, edge = 0, [0, -1, -1]
                for n, (start, end) in enumerate(zip(words[START], words[END], strict=True)):
                    for char in [_GAP] * (n > 0) + chars[start:end].tolist():
                        edge = edges.setdefault(node * _CODE_POINTS + char, [len(edges) + 1, -1, -1])
                        node = edge[0]
                edge[(_STEM if entry.endswith("*") else _WHOLE) - 1] = label
        self._trie = np.zeros((2 ** (len(edges).bit_length() + 1), 4), np.int64)
        for key, edge in edges.items():
            self._trie[_slot(self._trie, key)] = [key, *edge]

    def find(self, tokens: Tokens) -> NDArray[np.int64]:
        """A row per match: its first word, the word after its last, and its label's index. The longest wins."""
        return _find(tokens.chars, tokens.words, self._trie)


def _forms(entries: str) -> list[str]:
    forms: list[str] = []
    for entry in filter(None, map(str.strip, entries.split(","))):
        listed = _ENDINGS.fullmatch(entry)
        forms += [listed[1] + ending for ending in listed[2].split("|")] if listed else [entry]
    return forms


@njit(cache=True)
def _slot(trie: NDArray[np.int64], key: int) -> int:
    mask = len(trie) - 1
    slot = ((key % 1_000_003) * 2_654_435_761 >> 12) & mask
    while trie[slot, _KEY] and trie[slot, _KEY] != key:
        slot = (slot + 1) & mask
    return slot


@njit(cache=True)
def _find(chars: Array, words: Array, trie: NDArray[np.int64]) -> NDArray[np.int64]:
    found = np.empty((words.shape[1], 3), np.int64)
    count = first = 0
    while first < words.shape[1]:
        node, word, past, label = 0, first, first + 1, -1
        while word < words.shape[1]:
            if word > first:
                node = trie[_slot(trie, node * _CODE_POINTS + _GAP), _NEXT]
                if node == 0 or words[PAUSE, word]:
                    break
            at, slot = np.int64(words[START, word]), 0
            while at < words[END, word]:
                slot = _slot(trie, node * _CODE_POINTS + int(chars[at]))
                node, at = trie[slot, _NEXT], at + 1
                if node == 0:
                    break
                if trie[slot, _STEM] >= 0:
                    past, label = word + 1, trie[slot, _STEM]
            if node == 0:
                break
            word += 1
            if trie[slot, _WHOLE] >= 0:
                past, label = word, trie[slot, _WHOLE]
        if label >= 0:
            found[count, 0], found[count, 1], found[count, 2] = first, past, label
            count += 1
        first = past
    return found[:count]
