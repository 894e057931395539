"""The bytes of posting lists, and the kernels that write and read them.

A *slot* is a document's number times 16 plus the number of a field. A stream is a run of entries, one for each term:

    entry: term (8 bytes), size of the entry (4), blocks
    block: last slot (4), size of the block (4), postings - 1, and the widths in bits of the three parts (1 each),
           then bit-packed: steps from slot to slot, counts - 1, positions

A block holds up to 128 postings, so a phrase skips most of a common word's list.
"""

import msgspec
import numpy as np
from numba import njit

from processors.text.tokens import Array, signed

FIELD_BITS = 4
HEADER, BLOCK = 12, 128
PADDING = bytes(8)
"""Every load reads eight bytes, so a stream must end with this padding."""

_U32 = 0xFFFFFFFF
_NARROW = 14  # bits, of which four values come in one load


@njit(cache=True)
def _load(data: Array, at: int) -> int:
    """Eight bytes as a little-endian number. With unsigned indexes LLVM compiles this to one unaligned load."""
    word = 0
    for n in range(8):
        word |= signed(data[np.uint64(at + n)]) << 8 * n
    return word


@njit(cache=True)
def _store(data: Array, at: int, word: int) -> None:
    for n in range(8):
        data[np.uint64(at + n)] = word >> 8 * n & 255


@njit(cache=True)
def _bits(data: Array, bit: int, width: int) -> int:
    return (_load(data, bit >> 3) >> (bit & 7)) & ((1 << width) - 1)


@njit(cache=True)
def _sum_of_four(data: Array, bit: int, width: int) -> int:
    word, mask = _load(data, bit >> 3) >> (bit & 7), (1 << width) - 1
    return (word & mask) + (word >> width & mask) + (word >> 2 * width & mask) + (word >> 3 * width & mask)


@njit(cache=True)
def _header(data: Array, at: int) -> tuple[int, int, int, int, int, int]:
    """A block's last slot, its end, its postings and its three widths."""
    head, rest = _load(data, at), _load(data, at + 8)
    return head & _U32, at + (head >> 32), (rest & 255) + 1, (rest >> 8) & 255, (rest >> 16) & 255, (rest >> 24) & 255


@njit(cache=True)
def _pack(out: Array, bit: int, values: Array, start: int, end: int) -> tuple[int, int]:
    """Append values at the least width that holds them. Returns the next bit, and the width."""
    every, width = 0, 0
    for n in range(start, end):
        every |= values[np.uint64(n)]
    while every >> width:
        width += 1
    pending = _bits(out, bit & ~7, bit & 7)
    for n in range(start, end):
        pending |= signed(values[np.uint64(n)]) << (bit & 7)
        _store(out, bit >> 3, pending)
        pending >>= ((bit & 7) + width) & ~7
        bit += width
    return bit, width


def encode(terms: Array, ends: Array, slots: Array, positions: Array) -> tuple[Array, Array]:
    """Encode tokens that are sorted by term, slot and position. Returns the stream and each entry's end offset."""
    out = np.empty(32 * len(terms) + 13 * len(slots) + 32, np.uint8)
    stops = np.empty(len(terms), np.int64)
    _encode(terms, ends, slots, positions, out, stops, np.empty(2 * BLOCK, np.int32))
    return out, stops


@njit(cache=True, nogil=True)
def _encode(terms: Array, ends: Array, slots: Array, positions: Array, out: Array, stops: Array, block: Array) -> None:
    at = token = signed(0)
    for term in range(len(terms)):
        entry, last, end = at, 0, ends[term]
        if token < end:
            at += HEADER
        while token < end:
            first, count = token, signed(0)
            while token < end and count < BLOCK:
                slot, start = slots[token], token
                while token < end and slots[np.uint64(token)] == slot:
                    token += 1
                block[count], block[BLOCK + count], last = slot - last, token - start - 1, slot
                count += 1
            bit, step_bits = _pack(out, (at + HEADER) * 8, block, signed(0), count)
            bit, count_bits = _pack(out, bit, block, signed(BLOCK), count + BLOCK)
            bit, position_bits = _pack(out, bit, positions, first, token)
            size = ((bit + 7) >> 3) - at
            _store(out, at, last | size << 32)
            out[at + 8], out[at + 9], out[at + 10], out[at + 11] = count - 1, step_bits, count_bits, position_bits
            at += size
        if at > entry:
            _store(out, entry + 4, (at - entry) << 32)
            _store(out, entry, terms[term])
        stops[term] = at


def as_stream(entries: list[bytes]) -> Array:
    return np.frombuffer(b"".join([*entries, PADDING]), np.uint8)


def entries_of(stream: Array) -> tuple[Array, Array]:
    """The term and the start of each entry."""
    terms, starts = np.empty((2, len(stream) // (2 * HEADER)), np.int64)
    count = _entries(stream, terms, starts)
    return terms[:count], starts[:count]


@njit(cache=True, nogil=True)
def _entries(stream: Array, terms: Array, starts: Array) -> int:
    at = count = 0
    while at < len(stream) - 8:
        terms[count], starts[count] = _load(stream, at), at
        at += _load(stream, at + 8) & _U32
        count += 1
    return count


class Blocks(msgspec.Struct, gc=False):
    """A skip list over some entries of a stream, so that any block can be decoded without those before it."""

    stream: Array
    rows: Array  # of each block: its start, the slot before its first, and its last slot
    postings: int
    most_tokens: int

    @classmethod
    def of(cls, stream: Array, starts: Array, bases: Array, ends: Array | None = None) -> "Blocks":
        """`bases` are the entries' doc bases. `ends` receives the number of blocks up to the end of each entry."""
        rows = np.empty((len(stream) // (HEADER + BLOCK // 8) + len(starts), 3), np.int64)
        count, postings, tokens = _list(
            stream, starts, bases, rows, np.empty(len(starts), np.int64) if ends is None else ends
        )
        return cls(stream, rows[:count], postings, tokens)

    @property
    def nbytes(self) -> int:
        return self.stream.nbytes + self.rows.nbytes

    def tokens(self, base: int = 0) -> tuple[Array, Array, Array]:
        """Slots and positions, and how many there are up to the end of each block."""
        slots, positions = np.empty(self.most_tokens, np.int64), np.empty(self.most_tokens, np.int32)
        ends = np.empty(len(self.rows), np.int64)
        found = _expand(self.stream, self.rows, base, slots, positions, ends)
        return slots[:found], positions[:found], ends


@njit(cache=True)
def _list(stream: Array, starts: Array, bases: Array, rows: Array, ends: Array) -> tuple[int, int, int]:
    count = postings = tokens = 0
    for entry in range(len(starts)):
        at, before = starts[entry] + HEADER, bases[entry] << FIELD_BITS
        end = starts[entry] + (_load(stream, starts[entry] + 8) & _U32)
        while at < end:
            last, stop, size, _, count_bits, position_bits = _header(stream, at)
            rows[count, 0], rows[count, 1], rows[count, 2] = at, before, (bases[entry] << FIELD_BITS) + last
            tokens += (stop - at - HEADER) * 8 // position_bits if position_bits else size << count_bits
            at, before, count, postings = stop, rows[count, 2], count + 1, postings + size
        ends[entry] = count
    return count, postings, tokens


@njit(cache=True, nogil=True)
def read(stream: Array, rows: Array, base: int, slots: Array, counts: Array, found: int) -> int:
    """Decode blocks into `slots` and `counts`, after the `found` postings that they hold. Returns the new total."""
    for row in range(len(rows)):
        _, _, size, step_bits, count_bits, _ = _header(stream, rows[row, 0])
        bit, slot = (rows[row, 0] + HEADER) * 8, rows[row, 1] + (base << FIELD_BITS)
        for n in range(found, found + size):
            slot += _bits(stream, bit, step_bits)
            slots[np.uint64(n)], bit = slot, bit + step_bits
        for n in range(found, found + size):
            counts[np.uint64(n)], bit = _bits(stream, bit, count_bits) + 1, bit + count_bits
        found += size
    return found


@njit(cache=True, nogil=True)
def _expand(stream: Array, rows: Array, base: int, slots: Array, positions: Array, ends: Array) -> int:
    found = 0
    for row in range(len(rows)):
        _, _, size, step_bits, count_bits, position_bits = _header(stream, rows[row, 0])
        steps, slot = (rows[row, 0] + HEADER) * 8, rows[row, 1] + (base << FIELD_BITS)
        bit = steps + size * (step_bits + count_bits)
        for n in range(size):
            slot += _bits(stream, steps + n * step_bits, step_bits)
            for _token in range(_bits(stream, steps + size * step_bits + n * count_bits, count_bits) + 1):
                slots[np.uint64(found)], positions[np.uint64(found)] = slot, _bits(stream, bit, position_bits)
                bit, found = bit + position_bits, found + 1
        ends[row] = found
    return found


@njit(cache=True, nogil=True)
def follow(
    stream: Array, rows: Array, base: int, slots: Array, positions: Array, distance: int, token: int, kept: int
) -> tuple[int, int]:
    """Phrase matching: from `token` on, keep the tokens that have this term `distance` words later.

    They are moved to the front of the arrays, after the `kept` that are there. Returns the new `token` and `kept`.
    """
    row, offset = signed(0), base << FIELD_BITS
    while token < len(slots) and slots[token] <= rows[len(rows) - 1, 2] + offset:
        row += np.searchsorted(rows[row:, 2], slots[token] - offset)
        slot, last = rows[row, 1] + offset, rows[row, 2] + offset
        _, _, size, step_bits, count_bits, position_bits = _header(stream, rows[row, 0])
        steps, n, summed, count = (rows[row, 0] + HEADER) * 8, 0, 0, 0
        bit = steps + size * (step_bits + count_bits)
        while token < len(slots) and slots[np.uint64(token)] <= last:
            wanted = slots[np.uint64(token)]
            while step_bits <= _NARROW and n + 4 <= size:
                leap = _sum_of_four(stream, steps + n * step_bits, step_bits)
                if slot + leap >= wanted:
                    break
                slot += leap
                n += 4
            while n == 0 or slot < wanted:
                slot += _bits(stream, steps + n * step_bits, step_bits)
                n += 1
            if slot == wanted:
                while count_bits <= _NARROW and summed + 4 < n:
                    count += _sum_of_four(stream, steps + size * step_bits + summed * count_bits, count_bits) + 4
                    summed += 4
                while summed < n:
                    bit += count * position_bits
                    count = _bits(stream, steps + size * step_bits + summed * count_bits, count_bits) + 1
                    summed += 1
                position = positions[token] + distance
                while count and _bits(stream, bit, position_bits) < position:
                    bit, count = bit + position_bits, count - 1
                if count and _bits(stream, bit, position_bits) == position:
                    slots[kept], positions[kept] = wanted, positions[token]
                    kept += 1
            token += 1
    return token, kept
