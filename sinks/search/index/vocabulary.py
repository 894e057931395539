"""The words of one type's documents as they are spelled, from which corrections are drawn."""

from collections.abc import Iterable
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from processors.state.table import Table
from processors.text.scripts import sound_key, sound_keys
from processors.text.tokens import Array, Tokens
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.key_table import KeyTable
from sinks.search.index.word_list import WordList, grown
from sinks.search.records import Type
from topics.packing import pack, unpack

PAGE_WORDS = 128
_LOADED_AT_ONCE = 500  # pages


class _Page(NamedTuple):
    terms: bytes
    words: list[str]


class Vocabulary:
    """Each word is held with its term, until a merge drops the term's last postings.

    It may so hold words of deleted or unpublished documents, and a reader must check a word against the postings. That
    also lets readers of any commit share it with the writer. New words are stored in pages, all loaded at the start.
    """

    def __init__(self, table: Table, kind: Type, budget: MemoryBudget) -> None:
        self._table, self._prefix, self._budget = table, b"\xff" * 4 + kind[:1].encode(), budget  # above all segments
        self._words, self._sounds = WordList(), WordList()
        self._terms = KeyTable.over(np.zeros(1, np.int64), budget)
        self._spellings = np.zeros(1, np.int64)  # each word's hash, or 0 once it is erased
        self._pages = np.zeros(1, np.int64)  # the number of each word's page, which never falls
        self._latin: set[bool] = set()  # True if some word is in the Latin alphabet, and False if some is not
        rows = table.scan(self._prefix)
        while some := [(row[-8:], *unpack(data, _Page)) for row, data in islice(rows, _LOADED_AT_ONCE)]:
            numbers, terms, words = zip(*some, strict=True)
            pages = np.repeat(np.frombuffer(b"".join(numbers), ">i8"), list(map(len, words)))
            self._append(np.frombuffer(b"".join(terms), np.int64), list(chain.from_iterable(words)), pages)

    @property
    def size(self) -> int:
        return self._words.size

    def near(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        """The words within some edits of one, with their distances. With `start`, the beginnings of words."""
        found = self._words.near(word, edits, start=start)
        return {self._words[row][:length]: distance for row, distance, length in found}

    def sounding(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        """Whole words in another alphabet, by the distance between sound keys."""
        if (latin := not word.isascii()) not in self._latin:
            return {}
        found = ((self._words[row], n) for row, n, _ in self._sounds.near(sound_key(word), edits, start=start))
        return {other: distance for other, distance in found if other.isascii() == latin}

    def add(self, tokens: Tokens) -> None:
        entries = np.flatnonzero(tokens.spellings)
        rows, new = self._terms.find(tokens.terms[entries], self.size), []
        while len(entries):  # along the words of each term
            new.append(entries[rows < 0])
            others = (rows >= 0) & (self._spellings[rows] != tokens.spellings[entries])
            entries, rows = entries[others], self._terms.before(rows[others])
        if new and len(entries := np.concatenate(new)):
            entries = entries[np.unique(tokens.terms[entries] ^ tokens.spellings[entries] >> 1, return_index=True)[1]]
            terms, words = tokens.terms[entries], tokens.spell(entries)
            pages = self._pages[max(self.size - 1, 0)] + 1 + np.arange(len(words)) // PAGE_WORDS
            self._append(terms, words, pages)
            for start in range(0, len(words), PAGE_WORDS):
                self._store(pages.item(start), terms[start : start + PAGE_WORDS], words[start : start + PAGE_WORDS])

    def holds(self, terms: Array) -> Array:
        """For each stem of a spelled word, whether it may have postings."""
        return self._terms.find(terms, self.size) >= 0

    def remove(self, terms: Array) -> None:
        rows, pages = self._terms.find(terms, self.size), set[int]()
        while len(rows := rows[rows >= 0]):
            live = rows[self._spellings[rows] != 0]
            self.erase(live.tolist())
            pages.update(self._pages[live].tolist())
            rows = self._terms.before(rows)
        gone = set(terms.tolist())
        for page in pages:
            held, words = unpack(self._table.get(self._row(page)) or b"", _Page)
            kept = [term not in gone for term in np.frombuffer(held, np.int64).tolist()]
            self._store(page, np.frombuffer(held, np.int64)[kept], list(compress(words, kept)))

    def erase(self, rows: Iterable[int]) -> None:
        """Forget words in memory alone."""
        for row in rows:
            self._spellings[row] = 0
            self._words.erase(row)
            self._sounds.erase(row)

    def _row(self, page: int) -> bytes:
        return self._prefix + page.to_bytes(8)

    def _store(self, page: int, terms: Array, words: list[str]) -> None:
        self._table.writes[self._row(page)] = pack((terms.tobytes(), words)) if words else None

    def _append(self, terms: Array, words: list[str], pages: Array) -> None:
        first, size = self.size, self.size + len(words)
        if size > len(self._spellings):
            self._spellings, self._pages = grown(self._spellings, size), grown(self._pages, size)
            (larger := KeyTable.over(grown(self._terms.keys, size), self._budget)).add(np.arange(first))
            self._terms = larger
        self._terms.keys[first:size], self._spellings[first:size] = terms, list(map(hash, words))
        self._pages[first:size] = pages
        self._terms.add(np.arange(first, size))
        self._latin.update(map(str.isascii, words))
        self._words.extend(words)
        self._sounds.extend(sound_keys(words))
