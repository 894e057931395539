"""The documents that meet a search's conditions, and their distances from a point."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from hashlib import blake2s

import numpy as np

from processors.text.tokens import Array
from sinks.search.index.impacts import bits_of
from sinks.search.index.index import Index
from sinks.search.index.postings import FIELD_BITS
from sinks.search.query.windows import members
from sinks.search.records import LISTED, Type
from sinks.search.snapshot import Snapshot
from sinks.search.understanding.conditions import Condition, grouped
from sinks.search.understanding.ranking import kilometres_between
from sinks.search.values import keyword_term


class Filter:
    """Plain conditions on one field are ORed, and fields are ANDed. Every negated or required condition must hold."""

    def __init__(self, snapshot: Snapshot, kind: Type, conditions: Sequence[Condition]) -> None:
        self._snapshot, self._index = snapshot, snapshot.indexes[kind]
        self._groups = grouped(conditions)

    def __bool__(self) -> bool:
        return bool(self._groups)

    @property
    def narrowing(self) -> tuple[str, bool, int] | None:
        """A positive group on a keyword field, whose postings can drive the iteration."""
        return next((key for key in self._groups if not key[1] and key[0] in self._index.schema.keywords), None)

    def take_out(self, fields: Sequence[str]) -> dict[str, "Filter"]:
        """Move the plain conditions on some fields into a filter for each."""
        taken = ((field, self._groups.pop((field, False, 0), None)) for field in fields)
        return {field: Filter(self._snapshot, self._index.schema.type, own) for field, own in taken if own}

    def documents(self, least: int) -> Array:
        """All that match and whose state is at least `least`, in order."""
        if key := self.narrowing:
            documents = self._holders(self._groups.pop(key))
            kept: Array = documents[self.keep(documents) & (self._index.states[documents] >= least)]
            return kept
        documents = np.empty(self._index.size, np.int64)
        return documents[: members(self.bits(least), documents)]

    def bits(self, least: int) -> Array:
        """The same as a bit set."""
        index = self._index
        bits = index.listed_bits if least == LISTED else bits_of(index.states >= least)
        for (field, negated, _), conditions in self._groups.items():
            summary = partial(self._bits_within, field, conditions)
            if field in index.schema.keywords or field in index.schema.related:  # these change under a document
                met = summary(slice(0, index.size))
            else:
                met = index.by_window(field, blake2s(repr(conditions).encode()).digest(), summary)  # values may be long
            bits = bits & (~met if negated else met)
        return bits

    def _bits_within(self, field: str, conditions: list[Condition], span: slice) -> Array:
        return bits_of(self._meets(field, conditions, span))

    def keep(self, documents: Array) -> Array:
        """For each document, whether it matches."""
        kept = np.ones(len(documents), np.bool_)
        for (field, negated, _), conditions in self._groups.items():
            met = self._meets(field, conditions, documents)
            kept &= ~met if negated else met
        return kept

    def _meets(self, field: str, conditions: list[Condition], documents: Array | slice) -> Array:
        index, schema = self._index, self._index.schema
        if field in schema.related:
            objects = Filter(self._snapshot, "object", ())
            flags = objects._meets(field, conditions, slice(0, objects._index.size))
            return np.append(flags, False).take(objects_of(self._snapshot, documents))
        if field in schema.keywords:
            flags = np.zeros(index.size, np.bool_)
            flags[self._holders(conditions)] = True
            return flags[documents]
        if field in schema.facets:
            row = schema.facets.index(field)
            codes, holding = (
                index.doc_values.codes[row][documents],
                index.ordinals[row].holding(c.value for c in conditions),
            )
            wanted = np.flatnonzero(holding).tolist()
            met: Array = codes == wanted[0] if len(wanted) == 1 else holding.take(codes)
            return met
        values = index.column(field)[documents]
        return reduce(np.logical_or, (_within(values, one.low, one.high) for one in conditions))

    def _holders(self, conditions: list[Condition]) -> Array:
        lists = (
            self._index.postings(self._snapshot.postings, keyword_term(one.field, one.value)) for one in conditions
        )
        found = [postings.read()[0] >> FIELD_BITS for postings in lists]
        return found[0] if len(found) == 1 else np.unique(np.concatenate(found))


def _within(values: Array, low: float, high: float) -> Array:
    """A missing value is NaN, and so is in no range."""
    if high == math.inf:
        return values >= low
    return values <= high if low == -math.inf else (values >= low) & (values <= high)


def objects_of(snapshot: Snapshot, reviews: Array | slice) -> Array:
    """Each review's object in the index of objects, or -1."""
    return snapshot.indexes["object"].find(snapshot.indexes["review"].doc_values.parents[reviews])


def kilometres(index: Index, documents: Array, origin: tuple[float, float]) -> Array:
    return kilometres_between(origin, index.column("lat")[documents], index.column("lon")[documents])
