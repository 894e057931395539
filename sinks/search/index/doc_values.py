"""Doc values: per-document arrays that scoring, filters, sorting and facets read."""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from processors.text.terms import keyword
from processors.text.tokens import Array
from sinks.search.records import RATING_SOURCES
from sinks.search.rules import Schema
from sinks.search.values import ValueSet
from topics.packing import pack, unpack

_STORED = 6  # the columns of DocValues that are stored as such


class Ordinals:
    """Maps each distinct set of one facet's values to an ordinal. Append-only, so readers share it with the writer."""

    def __init__(self) -> None:
        self.sets: list[ValueSet] = [()]
        self._codes: dict[ValueSet, int] = {(): 0}
        self._holders: dict[str, list[int]] = {}
        self._lock = threading.Lock()

    def code(self, value_set: ValueSet) -> int:
        if value_set not in self._codes:
            with self._lock:
                self._codes[value_set] = len(self.sets)
                self.sets.append(value_set)
                for value in value_set:
                    self._holders.setdefault(keyword(value), []).append(self._codes[value_set])
        return self._codes[value_set]

    def holding(self, values: Iterable[str]) -> Array:
        """For each ordinal, whether its set has one of the values."""
        with self._lock:
            found = np.zeros(len(self.sets), np.bool_)
            for value in values:
                found[self._holders.get(keyword(value), [])] = True
        return found


class DocValues(NamedTuple):
    """The last axis of each array is the document."""

    keys: Array
    lengths: Array  # in words, of each searched field
    numbers: Array  # NaN where there is none
    codes: Array  # of each facet, into its Ordinals
    parents: Array  # the key of a review's object or of a page's original
    closed: Array
    # These two change in place, and Index keeps their earlier values for its readers.
    states: Array
    ratings: Array  # of an object: the numbers of RATING_SOURCES, or zeros

    @classmethod
    def empty(cls, schema: Schema, size: int, zeros: Callable[..., Array] = np.zeros) -> "DocValues":
        return cls(
            zeros((size,), np.int64),
            zeros((len(schema.searched), size), np.int32),
            zeros((len(schema.numbers), size), np.float64),
            zeros((len(schema.facets), size), np.int32),
            zeros((size,), np.int64),
            zeros((size,), np.bool_),
            zeros((size,), np.uint8),
            zeros((len(RATING_SOURCES) if schema.type == "object" else 0, size), np.float64),
        )

    def take(self, documents: Array | slice) -> "DocValues":
        return DocValues(*(column[..., documents] for column in self))

    def put(self, start: int, other: "DocValues") -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine[..., start : start + len(other.keys)] = theirs

    def packed(self, ordinals: list[Ordinals]) -> bytes:
        """Serialize with only the facet values in use, so that a deleted value leaves the disk with its segment."""
        codes, used = np.empty_like(self.codes), []
        for row, known in enumerate(ordinals):
            present = np.unique(self.codes[row])
            codes[row] = present.searchsorted(self.codes[row])
            used.append([known.sets[code] for code in present.tolist()])
        return pack(([column.tobytes() for column in self._replace(codes=codes)[:_STORED]], used))

    @classmethod
    def unpacked(cls, data: bytes, schema: Schema, ordinals: list[Ordinals]) -> "DocValues":
        arrays, used = unpack(data, tuple[list[bytes], list[list[ValueSet]]])
        doc_values = cls.empty(schema, len(arrays[0]) // 8)
        for column, raw in zip(doc_values[:_STORED], arrays, strict=True):
            column[:] = np.frombuffer(raw, column.dtype).reshape(column.shape)
        for row, known in enumerate(ordinals):
            doc_values.codes[row] = np.array([known.code(value_set) for value_set in used[row]], np.int32)[
                doc_values.codes[row]
            ]
        return doc_values
