"""Puts what people decided about links on compacted topics, from which any replica can build its tables."""

from collections.abc import Sequence
from typing import Any

from streams.stage import Stage
from topics.catalogue import IMPORTED_LINKS, RANK_INPUTS
from topics.internal.parts import Part
from topics.packing import unpack
from topics.topic import Topic


class Imports(Stage):
    subjects = ("rank",)

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        for part in records:
            target: Topic[Any] = IMPORTED_LINKS if part.role == "edges" else RANK_INPUTS
            value = None if part.body is None else unpack(part.body, target.model)
            self.context.send(target, part.id.partition("/")[2], value)

    def rescan(self, cursor: bytes) -> None:
        if self.context.partition == 0:
            self.context.send(RANK_INPUTS, "rules", self.context.rules.sections.get("rank"))


STAGE = Imports
