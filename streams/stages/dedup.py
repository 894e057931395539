"""Judges the texts that share one of this partition's LSH keys, and watches its authors and objects for bursts."""

from collections.abc import Sequence
from typing import Any

from processors.duplicates.judge import Answers, Judge
from processors.duplicates.traces import is_trace_id
from processors.quality.bursts import Bursts
from processors.state.slices import slices
from streams.stage import Context, RowChange, Stage
from topics.catalogue import PARTS
from topics.internal.parts import Part
from topics.packing import pack
from topics.topic import Topic

_SWEEP = b"\0"
"""The cursor of a rescan that has only sweeps left to do."""


class Dedup(Stage):
    subjects = ("duplicates",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._judge, self._bursts = Judge(context.tables, context.rules), Bursts(context.tables)

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        context = self.context
        for sketches in slices([part for part in records if part.role == "sketch"]):
            self._answer(self._judge.update(sketches))
        for role, review, action in self._bursts.update([part for part in records if part.role != "sketch"]):
            context.send(PARTS, review, Part("review", review, role, context.partition, 0, action and pack(action)))
        if self._judge.sweeping:
            context.request_rescan(_SWEEP)

    def rescan(self, cursor: bytes) -> bytes | None:
        if cursor == _SWEEP:
            self._answer(self._judge.sweep())
            return _SWEEP if self._judge.sweeping else None
        answers, last = self._judge.rejudge(cursor.decode())
        self._answer(answers)
        return last.encode() if last else _SWEEP

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        if table == Judge.SKETCHES:
            self._judge.reindex((row.old for row in rows), (row.new for row in rows))
        elif table == Bursts.POSTINGS:
            self._bursts.reindex(rows)

    def _answer(self, answers: Answers) -> None:
        for part, verdict in answers:
            if not is_trace_id(part.id):  # a trace has no document
                self.context.send(PARTS, part.id, part.answer(self.context.partition, verdict))


STAGE = Dedup
