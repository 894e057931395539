"""An index generation: the indexes of all record types under one version of the index rules, and their merging."""

import time
from typing import Any

import msgspec

from processors.state.table import Table, Tables
from processors.text.tokens import Array, Tokenizer
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.index import Index
from sinks.search.index.inverting import invert
from sinks.search.index.lists import PostingsCache
from sinks.search.index.merging import BACKLOG_FAN_IN, FAN_IN, Merge, choose
from sinks.search.index.segment import Segment
from sinks.search.records import Type
from sinks.search.rules import IndexRules

QUIET_SECONDS = 2.0
"""After this long without a write, an index is merged down to fewer segments than it keeps under load."""

BACKLOG_RECORDS, BACKLOG_PATIENCE = 1000, 15
"""A batch this large signals a backlog. Merges then wait for more segments, which lowers write amplification.

A backlog arrives in bursts, so the index must then go without a write for this many times as long to count as quiet.
"""


class Manifest(msgspec.Struct):
    """A generation's commit point: its rules and its live segments."""

    number: int
    rules: IndexRules
    segments: dict[Type, list[int]] = {}
    next_segment: int = 0
    unfinished: list[int] = []  # output segments of running merges, which a restart must delete


def postings_table(tables: Tables, generation: int) -> Table:
    return tables.table(f"index-{generation}")


class Generation:
    """The index writer. Readers take its `indexes`, which is an immutable snapshot."""

    def __init__(self, tables: Tables, manifest: Manifest, budget: MemoryBudget) -> None:
        self.number, self.rules, self._next_segment = manifest.number, manifest.rules, manifest.next_segment
        self._table, cache = postings_table(tables, self.number), PostingsCache(budget.cache_bytes)
        self.indexes = {
            kind: Index.load(schema, self._table, manifest.segments.get(kind, []), budget, cache)
            for kind, schema in self.rules.schemas.items()
        }
        self._merges: dict[Merge, Type] = {}
        self._deleted_since: dict[int, float] = {}
        self._updated = dict.fromkeys(self.indexes, time.monotonic())
        self._behind = dict.fromkeys(self.indexes, False)
        self.commit()

    @property
    def manifest(self) -> Manifest:
        segments = {kind: [leaf.segment.number for leaf in index.segments] for kind, index in self.indexes.items()}
        unfinished = [merge.output.number for merge in self._merges]
        return Manifest(self.number, self.rules, segments, self._next_segment, unfinished)

    def update(self, kind: Type, gone: Array, records: list[Any], tokenizer: Tokenizer) -> None:
        """Delete the documents with some keys, then add records."""
        index = self.indexes[kind].delete(self._table, gone)
        if records := index.schema.complete(records):
            made = invert(index.schema, records, tokenizer, index.ordinals)
            index.vocabulary.add(made.tokens)
            size = int(made.stops[-1]) if len(made.stops) else 0
            segment = Segment.sized(self._take_number(), len(records), size // 2, made.analyzer_ids)
            segment.write(self._table, made.terms, made.stream, made.stops)
            for number, piece in enumerate(segment.pieces):
                segment.store_doc_values(self._table, number, made.doc_values.take(piece).packed(index.ordinals))
            index = index.add(self._table, segment, [made.doc_values], made.doc_values.states)
        self._replace(kind, index)
        self._updated[kind], self._behind[kind] = time.monotonic(), len(records) >= BACKLOG_RECORDS

    def rate(self, keys: Array, ratings: Array) -> None:
        self._replace("object", self.indexes["object"].rate(keys, ratings))

    def commit(self) -> dict[Type, Index]:
        self._committed = {kind: (index, index.vocabulary.size) for kind, index in self.indexes.items()}
        return self.indexes

    def rollback(self) -> None:
        """Go back to the last commit. This copies the doc values, which is fine for what only follows a failure."""
        for kind, (index, words) in self._committed.items():
            index.vocabulary.erase(range(words, index.vocabulary.size))
            if index is not self.indexes[kind]:
                self._replace(kind, index.repacked())
        self.commit()

    def merge(self, purge_seconds: float) -> bool:
        """Run one step of the smallest merge, so that small segments do not pile up. False if none is due."""
        self._plan(purge_seconds)
        if not self._merges:
            return False
        merge = min(self._merges, key=lambda merge: merge.size)
        kind = self._merges[merge]
        merge.step(self._table, self.indexes[kind], self._merging())
        if merge.done:
            del self._merges[merge]
            self._replace(kind, merge.finish(self._table, self.indexes[kind]))
        return True

    def _replace(self, kind: Type, index: Index) -> None:
        self.indexes = self.indexes | {kind: index}

    def _merging(self) -> set[int]:
        return {segment.number for merge in self._merges for segment in merge.inputs}

    def _plan(self, purge_seconds: float) -> None:
        now, busy = time.monotonic(), self._merging()
        holding = [p.segment.number for index in self.indexes.values() for p in index.segments if p.deleted]
        self._deleted_since = {number: self._deleted_since.get(number, now) for number in holding}
        overdue = {number for number, since in self._deleted_since.items() if now - since >= purge_seconds}
        for kind, index in self.indexes.items():
            rested = now - self._updated[kind] >= QUIET_SECONDS * (BACKLOG_PATIENCE if self._behind[kind] else 1)
            free = [p for p in index.segments if p.segment.number not in busy]
            fan_in = BACKLOG_FAN_IN if self._behind[kind] and not rested else FAN_IN
            if inputs := choose(free, overdue, rested and not busy, fan_in):
                self._merges[Merge(index, inputs, self._take_number())] = kind

    def _take_number(self) -> int:
        self._next_segment += 1
        return self._next_segment
