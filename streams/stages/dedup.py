"""Judges the texts that share one of this partition's LSH bands."""

from collections.abc import Sequence
from typing import Any

from processors.duplicates.judge import Judge
from streams.stage import Context, RowChange, Stage
from topics.catalogue import PARTS
from topics.parts import Part
from topics.topic import Topic


class Dedup(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._judge = Judge(context.tables, context.rules)

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        for part, verdict in self._judge.update(records):
            self.context.send(PARTS, part.id, part.answer(self.context.partition, verdict))

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        if table == Judge.SKETCHES:
            for _, old, new in rows:
                self._judge.reindex(old, new)


STAGE = Dedup
