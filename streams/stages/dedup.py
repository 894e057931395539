"""Finds candidates for the texts that share one of this partition's LSH keys, and watches for authors' bursts."""

from collections.abc import Sequence
from typing import Any

from processors.duplicates.candidates import CandidateIndex, Found
from processors.duplicates.traces import is_trace_id
from processors.quality.bursts import ROLE, AuthorBursts
from processors.state.slices import slices
from streams.stage import Context, RowChange, Stage
from topics.internal.requests import Request
from topics.topic import Topic

_SWEEP = b"\0"
"""The cursor of a rescan that has only sweeps left to do."""


class Dedup(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._index, self._bursts = CandidateIndex(context.tables), AuthorBursts(context.tables)

    def process(self, topic: Topic[Any], records: Sequence[Request]) -> None:
        for sketches in slices([request for request in records if request.role == "sketch"]):
            self._reply(self._index.update(sketches))
        for review, action in self._bursts.update([request for request in records if request.role == ROLE]).items():
            self.context.notify("review", review, ROLE, action)
        if self._index.sweeping:
            self.context.request_rescan(_SWEEP)

    def rescan(self, cursor: bytes) -> bytes | None:
        if cursor == _SWEEP:
            self._reply(self._index.sweep())
            return _SWEEP if self._index.sweeping else None
        found, last = self._index.rescan(cursor.decode())
        self._reply(found)
        return last.encode() if last else _SWEEP

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        if table == CandidateIndex.TEXTS:
            self._index.reindex((row.old for row in rows), (row.new for row in rows))
        elif table == AuthorBursts.POSTINGS:
            self._bursts.reindex(rows)

    def _reply(self, found: Found) -> None:
        for request, candidates in found:
            if not is_trace_id(request.id):  # a trace has no document
                self.context.reply(request, candidates)


STAGE = Dedup
