"""Joins each record with the stages' answers about it, and publishes its document."""

from collections.abc import Sequence
from typing import Any

from processors.assembly import Assembly
from processors.documents import page_document, review_document
from processors.matching.catalog import cluster_document
from streams.stage import Context, Stage
from topics.catalogue import CLUSTERS, DOCUMENTS
from topics.parts import Part
from topics.topic import Topic


class Assemble(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._assembly = Assembly(context.tables)

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        for kind, key, parts in self._assembly.update(records):
            if kind == "object":
                self._publish(CLUSTERS, key, cluster_document(parts))
            else:
                make = review_document if kind == "review" else page_document
                self._publish(DOCUMENTS, f"{kind}:{key}", make(parts))

    def _publish(self, topic: Topic[Any], key: str, document: object) -> None:
        if self._assembly.is_news(f"{topic.name}:{key}", document):
            self.context.send(topic, key, document)


STAGE = Assemble
