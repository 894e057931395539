"""A segment's rows in RocksDB. A term's hash prefix picks its page of postings, so a lookup takes one read."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from processors.state.table import Table
from processors.text.tokens import Array

TERM_BITS = 63
PAGE_BYTES = 2048  # also the longest entry in a page; a longer one has a row of its own
PIECE = 2**16  # documents per row of doc values; limited, as a write copies the row several times

_ROW = struct.Struct(">IcQ").pack
_SIZE = struct.Struct("<I").unpack_from


class Segment(msgspec.Struct, dict=True):
    """An immutable segment's metadata. Its deletions are stored in separate rows."""

    number: int
    documents: int
    page_bits: int
    paged_bytes: int = 0
    long: dict[int, int] = {}  # the sizes of the entries that have their own rows, by term
    analyzer_ids: list[int] = msgspec.field(default_factory=list, name="readings")  # those that its documents used

    @classmethod
    def sized(cls, number: int, documents: int, paged_bytes: int, analyzer_ids: list[int]) -> "Segment":
        return cls(number, documents, (paged_bytes // PAGE_BYTES).bit_length(), analyzer_ids=analyzer_ids)

    @cached_property
    def size(self) -> int:
        return self.paged_bytes + sum(self.long.values())

    def row(self, part: bytes, place: int = 0) -> bytes:
        return _ROW(self.number, part, place)

    def places(self, table: Table, part: bytes) -> list[int]:
        """The numbers of the stored rows of one part of the segment."""
        return [int.from_bytes(row[-8:]) for row, _ in table.scan(self.row(part)[:-8])]

    @property
    def pieces(self) -> list[slice]:
        return [slice(start, start + PIECE) for start in range(0, self.documents, PIECE)]

    def store_doc_values(self, table: Table, piece: int, packed: bytes) -> None:
        table.put(self.row(b"c", piece), packed)

    def stored_doc_values(self, table: Table) -> Iterator[bytes]:
        return (table.get(self.row(b"c", piece)) or b"" for piece in range(len(self.pieces)))

    def row_of(self, term: int) -> bytes:
        if term in self.long:
            return _ROW(self.number, b"l", term)
        return _ROW(self.number, b"p", term >> (TERM_BITS - self.page_bits))

    def entry_in(self, row: bytes | None, term: int) -> bytes | None:
        if not row or (at := row.find(term.to_bytes(8, "little"))) < 0:
            return None
        return row[at : at + _SIZE(row, at + 8)[0]]

    def holding(self, table: Table, terms: set[int]) -> list[int]:
        """Those of some terms that have postings here."""
        rows = {term: self.row_of(term) for term in terms - self.long.keys()}
        pages = dict(zip(distinct := list(set(rows.values())), table.get_many(distinct), strict=True))
        return [*(terms & self.long.keys()), *(term for term, row in rows.items() if self.entry_in(pages[row], term))]

    def write(self, table: Table, terms: Array, stream: Array, stops: Array) -> None:
        """Store entries that are in the order of their terms, and that fill whole pages."""
        sizes = np.diff(stops, prepend=0)
        view, pieces, done = memoryview(stream), [], 0  # type: ignore[arg-type]
        for n in np.flatnonzero(sizes > PAGE_BYTES).tolist():
            term, start, stop = int(terms[n]), int(stops[n] - sizes[n]), int(stops[n])
            table.put(self.row(b"l", term), bytes(view[start:stop]))
            pieces.append(view[done:start])
            self.long[term], done, sizes[n] = stop - start, stop, 0
        paged = b"".join([*pieces, view[done : stops[-1] if len(stops) else 0]])
        pages = terms >> (TERM_BITS - self.page_bits)
        lasts, start = np.flatnonzero(np.diff(pages, append=-1)), 0
        for page, stop in zip(pages[lasts].tolist(), np.cumsum(sizes)[lasts].tolist(), strict=True):
            table.put(_ROW(self.number, b"p", page), paged[start:stop])
            start = stop
        self.paged_bytes += len(paged)

    def between(self, table: Table, low: int, high: int) -> list[bytes]:
        """Rows that hold the terms from `low` to below `high`, and perhaps others."""
        shift = TERM_BITS - self.page_bits
        rows = [self.row(b"p", page) for page in range(low >> shift, ((high - 1) >> shift) + 1)]
        rows += [self.row(b"l", term) for term in self.long if low <= term < high]
        return list(filter(None, table.get_many(rows)))

    def rows(self) -> Iterator[bytes]:
        """The keys of its postings and doc values."""
        yield from (self.row(b"c", piece) for piece in range(len(self.pieces)))
        yield from (self.row(b"p", page) for page in range(1 << self.page_bits))
        yield from (self.row(b"l", term) for term in self.long)


@dataclass(frozen=True)
class Leaf:
    """A segment within an index, as in Lucene's leaf reader. Its doc ids start at `base`, which is not stored."""

    segment: Segment
    base: int
    deleted: int = 0

    @property
    def span(self) -> slice:
        return slice(self.base, self.base + self.segment.documents)
