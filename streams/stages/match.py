"""Clusters the objects of this partition's catalogs, and links mentions to the clusters."""

from collections.abc import Sequence
from typing import Any

from processors.matching.clusters import Clusters
from processors.matching.mentions import Mentions
from streams.stage import Context, Stage
from topics.catalogue import PARTS
from topics.objects import Object
from topics.packing import pack, unpack
from topics.parts import Part
from topics.topic import Topic


class Match(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._clusters = Clusters(context.tables, context.rules)
        self._mentions = Mentions(context.tables, self._clusters)

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        context = self.context
        objects = {p.id: unpack(p.body, Object) if p.body else None for p in records if p.role == "object"}
        clusters, keys = self._clusters.update(objects)
        for head, cluster in clusters.items():
            body = pack(cluster) if cluster else None
            context.send(PARTS, head, Part("object", head, "cluster", context.partition, 0, body))
        for part, candidates in self._mentions.update([p for p in records if p.role == "mention"], keys):
            context.send(PARTS, part.id, part.answer(context.partition, candidates))


STAGE = Match
