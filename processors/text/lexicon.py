"""Finding the words and phrases of a list in a text."""

import re
from collections.abc import Callable, Mapping
from itertools import product
from math import prod

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.arrays import END, PAUSE, START, Array, Tokens, tokenize

Span = tuple[int, int]
"""A match's first word, and the word after its last."""

_NODE, _CHAR, _NEXT, _WHOLE, _STEM = range(5)
_GAP = 32
_CHOICE = re.compile(r"\(([^()]*)\)")
_MOST_FORMS = 2000


class Lexicon:
    """Labelled word lists, compiled into a trie. Each list is a string of comma-separated entries.

    An entry matches whole words, whatever their case. `wait*` takes any ending, and `(a|the) dish(|es)` any of the
    choices. `read` must turn the entries into tokens in the same way as the texts.
    """

    def __init__(self, lists: Mapping[str, str], read: Callable[[str], Tokens] = tokenize) -> None:
        self.labels = list(lists)
        # A trie: by node and character, the next node and the labels that end there.
        edges: dict[tuple[int, int], list[int]] = {}
        for label, entries in enumerate(lists.values()):
            for entry in forms(entries):
                _, chars, words = read(entry)
                node, edge, codes = 0, [0, -1, -1], chars.tolist()
                for n, (start, end, *_) in enumerate(words.T.tolist()):
                    for char in [_GAP] * (n > 0) + codes[start:end]:
                        edge = edges.setdefault((node, char), [len(edges) + 1, -1, -1])
                        node = edge[0]
                edge[(_STEM if entry.endswith("*") else _WHOLE) - _NEXT] = label
        self.trie = _hash_table(np.array([(*key, *edge) for key, edge in edges.items()], np.int32).reshape(-1, 5))

    def find(self, tokens: Tokens) -> NDArray[np.int64]:
        """A row per match: its first word, the word after its last, and its label's index. The longest wins."""
        return find_in(tokens.chars, tokens.words, self.trie)

    def spans(self, tokens: Tokens) -> dict[str, list[Span]]:
        """The matches by label."""
        found: dict[str, list[Span]] = {}
        for first, past, label in self.find(tokens).tolist():
            found.setdefault(self.labels[label], []).append((first, past))
        return found


def forms(entries: str) -> list[str]:
    """The entries of a list, with their choices spelt out."""
    found: list[str] = []
    for entry in filter(None, map(str.strip, entries.split(","))):
        parts = [part.split("|") if n % 2 else [part] for n, part in enumerate(_CHOICE.split(entry))]
        if prod(map(len, parts)) > _MOST_FORMS:
            raise ValueError(f"{entry[:60]!r} has more than {_MOST_FORMS} forms")
        found += map("".join, product(*parts))
    return found


@njit(cache=True)
def _hash_table(edges: NDArray[np.int32]) -> NDArray[np.int32]:
    size = 4
    while size < 2 * len(edges):
        size *= 2
    table = np.zeros((size, 5), np.int32)
    for edge in edges:
        slot = _hash(edge[_NODE], edge[_CHAR]) & (size - 1)
        while table[slot, _NEXT]:
            slot = (slot + 1) & (size - 1)
        table[slot] = edge
    return table


@njit(cache=True, inline="always")
def _hash(node: int, char: int) -> int:
    return (node * 0x9E3779B1 + char) * 0x2545F4914F6CDD1D >> 40


@njit(cache=True)
def find_in(chars: Array, words: Array, trie: NDArray[np.int32]) -> NDArray[np.int64]:
    """`Lexicon.find`, for other kernels."""
    found = np.empty((words.shape[1], 3), np.int64)
    count = first = 0
    mask = len(trie) - 1
    while first < words.shape[1]:
        node, word, past, label = 0, first, first + 1, -1
        at, end = np.int64(words[START, word]), np.int64(words[END, word])
        while True:
            char = int(chars[at]) if at < end else _GAP
            slot = _hash(node, char) & mask
            while trie[slot, _NEXT] and (trie[slot, _NODE] != node or trie[slot, _CHAR] != char):
                slot = (slot + 1) & mask
            node = trie[slot, _NEXT]
            if node == 0:
                break
            if at == end:
                word += 1
                at, end = np.int64(words[START, word]), np.int64(words[END, word])
                continue
            at += 1
            if trie[slot, _STEM] >= 0:
                past, label = word + 1, trie[slot, _STEM]
            if at == end:
                if trie[slot, _WHOLE] >= 0:
                    past, label = word + 1, trie[slot, _WHOLE]
                if word + 1 == words.shape[1] or words[PAUSE, word + 1]:
                    break
        if label >= 0:
            found[count, 0], found[count, 1], found[count, 2] = first, past, label
            count += 1
        first = past
    return found[:count]
