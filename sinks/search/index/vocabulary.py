"""The words of one type's documents as they are spelled, from which corrections are drawn."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from processors.state.table import Table
from processors.text.scripts import sound_key, sound_keys
from processors.text.tokens import Array, Tokens
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.key_table import KeyTable
from sinks.search.index.word_list import WordList, grown
from sinks.search.records import Type, keys_of

_LOADED_AT_ONCE = 50_000


class Vocabulary:
    """Each word is held with its term, until a merge drops the term's last postings.

    It may so hold words of deleted or unpublished documents, and a reader must check a word against the postings. That
    also lets readers of any commit share it with the writer. A word is stored as an empty row, and loaded at the start.
    """

    def __init__(self, table: Table, kind: Type, budget: MemoryBudget) -> None:
        self._table, self._prefix, self._budget = table, b"\xff" * 4 + kind[:1].encode(), budget  # above all segments
        self._words, self._sounds = WordList(), WordList()
        self._terms = KeyTable.over(np.zeros(1, np.int64), budget)
        self._spellings = np.zeros(1, np.int64)  # each word's hash, or 0 once it is erased
        rows = (row[len(self._prefix) :] for row, _ in table.scan(self._prefix))
        while some := list(islice(rows, _LOADED_AT_ONCE)):
            terms = np.frombuffer(b"".join(row[:8] for row in some), ">i8")
            self._append(terms, [row[8:].decode() for row in some])

    @property
    def size(self) -> int:
        return self._words.size

    def near(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        """The words within some edits of one, with their distances. With `start`, the beginnings of words."""
        found = self._words.near(word, edits, start=start)
        return {self._words[row][:length]: distance for row, distance, length in found}

    def sounding(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        """Whole words, by the distance between sound keys."""
        found = self._sounds.near(sound_key(word), edits, start=start)
        return {self._words[row]: distance for row, distance, _ in found}

    def add(self, tokens: Tokens) -> None:
        entries = np.flatnonzero(tokens.spellings)
        rows, new = self._terms.find(tokens.terms[entries], self.size), []
        while len(entries):  # along the words of each term
            new.append(entries[rows < 0])
            others = (rows >= 0) & (self._spellings[rows] != tokens.spellings[entries])
            entries, rows = entries[others], self._terms.before(rows[others])
        if new and len(entries := np.concatenate(new)):
            entries = entries[np.unique(tokens.terms[entries] ^ tokens.spellings[entries] >> 1, return_index=True)[1]]
            terms, words = tokens.terms[entries], list(tokens.spell(entries))
            self._table.writes.update(dict.fromkeys(map(self._row, terms.tolist(), words), b""))
            self._append(terms, words)

    def holds(self, terms: Array) -> Array:
        return self._terms.find(terms, self.size) >= 0

    def remove(self, terms: Array) -> None:
        rows = self._terms.find(terms, self.size)
        while len(rows := rows[rows >= 0]):
            live = rows[self._spellings[rows] != 0].tolist()
            for row in live:
                self._table.delete(self._row(int(self._terms.keys[row]), self._words[row]))
            self.erase(live)
            rows = self._terms.before(rows)

    def erase(self, rows: Iterable[int]) -> None:
        """Forget words in memory alone."""
        for row in rows:
            self._spellings[row] = 0
            self._words.erase(row)
            self._sounds.erase(row)

    def _row(self, term: int, word: str) -> bytes:
        return self._prefix + term.to_bytes(8) + word.encode()

    def _append(self, terms: Array, words: list[str]) -> None:
        first, size = self.size, self.size + len(words)
        if size > len(self._spellings):
            self._spellings = grown(self._spellings, size)
            self._terms = KeyTable.over(grown(self._terms.keys, size), self._budget)
            self._terms.add(np.arange(first))
        self._terms.keys[first:size], self._spellings[first:size] = terms, keys_of(words)
        self._terms.add(np.arange(first, size))
        self._words.extend(words)
        self._sounds.extend(sound_keys(words))
