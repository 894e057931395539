"""The search tokenizer, which analyses a batch of texts in kernels. Only chunks not seen before go through Python."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.compounds import split_chunk
from processors.text.letters import ACCENT, IS_EMOJI, IS_HAN, JOINERS, LETTERS, SIGNS, compose, written_out
from processors.text.terms import MAX_COMPLETED, analyze, analyze_all, completion_term

Array = NDArray[Any]
signed: Any = np.int64  # for kernels, in which a 64-bit number is as good as an int

VALUE_GAP = "\x1f"
"""Between the values of one field, so that no phrase spans two."""

NAME = 1 << 16
"""Added to the analyzer id of a text that is a name. Its words are then also indexed under their beginnings."""

# A character's class: its folded code point, with these flags.
_LETTER, _ACCENT, _JOINER, _SIGN, _ALONE, _HAN, _UPPER, _LOWER, _DIGIT, _ODD = (1 << bit for bit in range(21, 31))
_COMPOUND = NAME << 1  # a chunk that may be other than one word of one part
_BIGRAM = NAME << 2  # it takes no position, and shares that of its first character, which follows it
_CODE, _DOT = _LETTER - 1, ord(".")
_HAS_DIGIT_OR_SIGN = re.compile(rf"[\d{SIGNS}]").search
_CELLS, _POOL = 1 << 20, 1 << 21
_HASH, _START, _END, _FLAGS = range(4)  # the columns of the distinct chunks. The flags include the analyzer id
_TERM, _SPELLING, _OFFSET = range(3)  # those of their entries
_FIRST, _COUNT, _WIDTH = range(3)  # those of the places of their entries


class Tokens(NamedTuple):
    """The tokens of a batch, text after text. Each distinct chunk has an *entry* for each of its terms."""

    entries: Array  # of each token
    positions: Array
    counts: Array  # of tokens in each text
    lengths: Array  # of each text, in positions
    terms: Array  # of each entry
    spellings: Array  # of each entry: the hash() of the word behind its term, or 0 unless that word is_spelled()
    text: str
    chunks: Array
    chunk_ends: Array  # for each chunk, the number of entries up to its last
    spelled: dict[int, str]  # by spelling, the words that were analysed for this batch

    def spell(self, entries: Array) -> list[str]:
        """The words behind some entries that have spellings."""
        spellings = self.spellings[entries].tolist()
        for n in [n for n, spelling in enumerate(spellings) if spelling not in self.spelled]:
            _, start, end, _ = self.chunks[self.chunk_ends.searchsorted(entries[n], "right")].tolist()
            self.spelled.update((hash(word), word) for word, _ in _words(self.text[start:end])[0])
        return list(map(self.spelled.__getitem__, spellings))


class Tokenizer:
    """Caches each chunk's entries. It is not thread-safe."""

    def __init__(self) -> None:
        self._classes = np.zeros(0x110000, np.uint32)
        self._learn(range(128))
        self._classes[ord(VALUE_GAP)] |= _ALONE
        self._clear(0)

    def __call__(self, texts: Sequence[str], analyzer_ids: Array) -> Tokens:
        if not (plain := (joined := "".join(texts)).isascii()):
            texts = list(map(compose, texts))
            joined = "".join(texts)
        codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32)
        if not plain:
            self._learn(np.unique(codes[self._classes[codes] == 0]).tolist())
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
        room = len(codes) // 2 + len(texts) + 2 * joined.count(VALUE_GAP) if plain else 2 * len(codes)
        sequence, chunks = np.empty(room, np.int32), np.empty((room, 4), np.int64)
        count, distinct = _scan(codes, ends, analyzer_ids, self._classes, sequence, chunks)
        sequence, chunks = sequence[:count], chunks[:distinct]

        places = self._look_up(joined, chunks, spelled := dict[int, str]())
        chunk_ends = np.cumsum(places[:, _COUNT])
        firsts = chunk_ends - places[:, _COUNT]
        entries = self._pool.take(_ranges(places[:, _FIRST], places[:, _COUNT]), axis=0)
        places[:, _FIRST] = firsts
        tokens, sizes = _expand(sequence, ends, places, entries)
        return Tokens(*tokens, *sizes, entries[:, _TERM], entries[:, _SPELLING], joined, chunks, chunk_ends, spelled)  # type: ignore[call-arg]

    def _learn(self, codes: Sequence[int]) -> None:
        for code in codes:
            self._classes[code] = ord(folded := LETTERS[code]) | _flags(chr(code), folded)

    def _clear(self, least: int) -> None:
        self._known = np.zeros((_CELLS, 4), np.int64)  # a chunk's hash, and the place of its entries in the pool
        self._pool, self._used = np.empty((max(_POOL, least), 3), np.int64), 0

    def _look_up(self, text: str, chunks: Array, spelled: dict[int, str]) -> Array:
        """Where the chunks' entries are, through a two-way set-associative cache that starts afresh when it is full."""
        hashes = chunks[:, _HASH]
        cells = hashes & (_CELLS - 1)
        found = self._known.take(cells, axis=0)
        cells[moved := np.flatnonzero((found[:, 0] != hashes) & (found[:, 0] != 0))] ^= 1
        found[moved] = self._known.take(cells[moved], axis=0)
        if len(new := np.flatnonzero(found[:, 0] != hashes)):
            counts, widths, entries = _analyze(text, chunks[new], spelled)
            if (used := self._used + len(entries)) > len(self._pool):
                self._clear(2 * len(entries))
                return self._look_up(text, chunks, spelled)
            places = np.column_stack([hashes[new], self._used + np.cumsum(counts) - counts, counts, widths])
            self._pool[self._used : used], self._used = entries, used
            self._known[cells[new]] = found[new] = places
        return np.ascontiguousarray(found[:, 1:])


def _flags(letter: str, folded: str) -> int:
    if folded == " ":
        return 0
    if IS_HAN(folded) or IS_EMOJI(folded):
        return _ALONE | (_HAN if IS_HAN(folded) else 0)
    if folded in JOINERS + SIGNS:
        return _JOINER if folded in JOINERS else _SIGN
    case = letter.isupper() * _UPPER | letter.islower() * _LOWER
    return (
        _LETTER
        | case
        | (_ACCENT if folded == ACCENT else _DIGIT if folded.isdecimal() else 0 if folded.isalpha() else _ODD)
    )


def _analyze(text: str, chunks: Array, spelled: dict[int, str]) -> tuple[Array, Array, Array]:
    """For some chunks, the number of entries and of positions of each, and all their entries. Fills in `spelled`."""
    flags = chunks[:, _FLAGS]
    widths, owners, blocks = (flags & _BIGRAM == 0).astype(np.int64), list[Array](), list[Array]()
    flags = flags & ~_BIGRAM
    for analyzer_id in np.unique(flags[flags < NAME]).tolist():
        words = _plain_words(text, chunks[own := np.flatnonzero(flags == analyzer_id)])
        (stems, prefixes), zeros = analyze_all(words, analyzer_id), np.zeros(len(own), np.int64)
        spelled.update(zip(hashes := list(map(hash, words)), words, strict=True))
        spellings = np.array(hashes) * np.fromiter(map(is_spelled, words), np.bool_, len(words))
        owners += [own, own[prefixes != 0]]
        blocks += [np.column_stack([stems, spellings, zeros]), np.column_stack([prefixes, zeros, zeros])[prefixes != 0]]
    rows: list[int] = []
    for n in np.flatnonzero(flags >= NAME).tolist():
        found, widths[n] = _words(text[chunks[n, _START] : chunks[n, _END]])
        spelled.update((hash(word), word) for word, _ in found)
        for (term, position), spelling in _entries(found, flags.item(n) & ~_COMPOUND).items():
            rows += n, term, spelling, position
    others = np.array(rows, np.int64).reshape(-1, 4)
    owner = np.concatenate([*owners, others[:, 0]])
    entries = np.concatenate([*blocks, others[:, 1:]])[owner.argsort(kind="stable")]
    return np.bincount(owner, minlength=len(chunks)), widths, entries


def _plain_words(text: str, chunks: Array) -> list[str]:
    """The word of each chunk that is not a compound."""
    written = " ".join(map(text.__getitem__, map(slice, chunks[:, _START].tolist(), chunks[:, _END].tolist())))
    return written_out(written.translate(LETTERS)).split(" ")


def _words(chunk: str) -> tuple[list[tuple[str, int]], int]:
    """A chunk's words with their positions, and the number of positions that it takes."""
    if chunk == VALUE_GAP:
        return [], 1
    if IS_HAN(folded := chunk.translate(LETTERS)):
        return [(folded, 0)], 2 - len(folded)
    found, width = [], 0
    for word in split_chunk(chunk, folded, 0, len(chunk)):
        found += [(token.text, width + token.position) for token in word.parts + word.joins]
        width += len(word.parts)
    return sorted(found, key=lambda pair: pair[1]), width


def _entries(words: list[tuple[str, int]], analyzer_id: int) -> dict[tuple[int, int], int]:
    """For each term and position, its spelling."""
    entries: dict[tuple[int, int], int] = {}
    for word, position in words:
        stem, prefix, _, _ = analyze(word, analyzer_id % NAME)
        entries.setdefault((stem, position), hash(word) if is_spelled(word) else 0)
        if prefix:
            entries[prefix, position] = 0
        if analyzer_id >= NAME and not IS_HAN(word):
            for letters in range(1, min(len(word), MAX_COMPLETED) + 1):
                entries[completion_term(word[:letters]), position] = 0
    return entries


def is_spelled(word: str) -> bool:
    """Whether a word belongs in a vocabulary: it has no digit or sign, and is not Chinese. Only such share its stem."""
    return (word.isalpha() or (word[0].isalpha() and not _HAS_DIGIT_OR_SIGN(word))) and not IS_HAN(word)


def _ranges(starts: Array, counts: Array) -> Array:
    """The concatenation of range(start, start + count) for each pair."""
    ends = np.cumsum(counts)
    found: Array = np.repeat(starts - ends + counts, counts) + np.arange(counts.sum())
    return found


@njit(inline="always")
def _mix(state: int, letter: int) -> int:
    state = (state ^ letter) * 0x2545F4914F6CDD1D
    return state ^ ((state >> 29) & 0x7FFFFFFFF)


@njit(inline="always")
def _in_word(last: int, other: int) -> bool:
    """Whether two characters are both letters, and so the last is no initial."""
    return last & other & _LETTER != 0 and (last | other) & (_DIGIT | _ODD) == 0


@njit(cache=True, nogil=True)
def _hash_table(chunks: Array, room: int) -> Array:
    """A table with room for so many chunks, and the given ones in it. A cell holds a chunk's number, from 1."""
    size = 1024
    while size < 2 * room:
        size *= 2
    table = np.zeros(size, np.int32)
    for n in range(len(chunks)):
        cell = chunks[n, _HASH] & (size - 1)
        while table[cell]:
            cell = (cell + 1) & (size - 1)
        table[cell] = n + 1
    return table


@njit(cache=True, nogil=True)
def _scan(
    codes: Array, ends: Array, analyzer_ids: Array, classes: Array, sequence: Array, chunks: Array
) -> tuple[int, int]:
    """Find the matches of CHUNK, and Chinese bigrams. `ends` is overwritten with each text's end in `sequence`."""
    count = distinct = at = signed(0)
    table = _hash_table(chunks[:0], len(codes) // 32)  # it grows as needed, since a small one stays in the cache
    for text in range(len(ends)):
        end, seed, paired = ends[text], _mix(0x51ED270B, analyzer_ids[text] << 32), False
        most = signed(distinct + 2 * (end - at))
        if 2 * most > len(table):
            table = _hash_table(chunks[:distinct], most + distinct)
        mask = len(table) - 1
        while at < end:
            letter = signed(classes[codes[np.uint64(at)]])
            if not letter & (_LETTER | _ALONE) or letter & _ACCENT:
                at += 1
                continue
            start, stop, state = at, at + 1, _mix(seed, letter & _CODE)
            odd = letter & _ODD
            if letter & _ALONE:
                paired = not paired and letter & _HAN != 0 and stop < end and classes[codes[stop]] & _HAN != 0
                if paired:
                    state, stop = _mix(state, signed(classes[codes[stop]]) & _CODE), stop + 1
                else:
                    at = stop
                odd = ~letter & _HAN
            else:
                while stop < end:
                    before, letter = letter, signed(classes[codes[np.uint64(stop)]])
                    if not letter & (_LETTER | _SIGN) and not (
                        letter & _JOINER and stop + 1 < end and classes[codes[stop + 1]] & _LETTER
                    ):
                        break
                    if letter & _CODE == _DOT and stop > start + 1 and _in_word(before, classes[codes[stop - 2]]):
                        break  # a missing space is common, and the two words are much cheaper apart
                    capital = (before & _LOWER) >> 1  # _UPPER after a small letter, which is where case counts
                    state = _mix(state, letter & (_CODE | capital))
                    odd |= letter & (_JOINER | _SIGN | _ODD | capital) | (letter ^ before) & _DIGIT
                    stop += 1
                at, odd = stop, odd | (stop == start + 1)
            cell = state & mask
            while table[cell] and chunks[table[cell] - 1, _HASH] != state:
                cell = (cell + 1) & mask
            if not table[cell]:
                chunks[distinct, _HASH], chunks[distinct, _START], chunks[distinct, _END] = state, start, stop
                chunks[distinct, _FLAGS] = analyzer_ids[text] | (_COMPOUND if odd else 0) | (_BIGRAM if paired else 0)
                table[cell] = distinct = distinct + 1
            sequence[count] = table[cell] - 1
            count += 1
        ends[text] = count
    return count, distinct


@njit(cache=True, nogil=True)
def _expand(sequence: Array, ends: Array, places: Array, entries: Array) -> tuple[Array, Array]:
    """From chunks to tokens: the entry and position of each, and the tokens and positions in each text."""
    total = 0
    for chunk in sequence:
        total += places[chunk, _COUNT]
    tokens, sizes = np.empty((2, total), np.int32), np.empty((2, len(ends)), np.int64)
    count = at = 0
    for text in range(len(ends)):
        first, position, gaps = count, 0, 0
        for chunk in sequence[at : ends[text]]:
            start, size = places[chunk, _FIRST], places[chunk, _COUNT]
            for entry in range(start, start + size):
                tokens[0, count], tokens[1, count] = entry, position + entries[entry, _OFFSET]
                count += 1
            position, gaps = position + places[chunk, _WIDTH], gaps + (size == 0) * places[chunk, _WIDTH]
        sizes[0, text], sizes[1, text], at = count - first, position - gaps, ends[text]
    return tokens, sizes
