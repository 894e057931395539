"""Joins each record with the stages' answers about it, and publishes its document."""

from collections.abc import Sequence
from typing import Any

from processors.matching.catalog import cluster_document
from processors.records.assembly import Assembly, Parts
from processors.records.documents import page_document, review_document
from streams.monitoring.document_metrics import Tally
from streams.stage import Context, Stage
from topics.catalogue import CLUSTERS, DOCUMENTS
from topics.events import Kind
from topics.internal.parts import Part
from topics.topic import Topic


class Assemble(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._assembly = Assembly(context.tables)

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        tally = Tally()
        for kind, key, document, json in self._assembly.update(records, _document):
            tally.add(kind, document)
            if kind == "object":
                self.context.send_encoded(CLUSTERS, key, json)
            else:
                self.context.send_encoded(DOCUMENTS, f"{kind}:{key}", json)
        self.context.on_commit.append(tally.report)


def _document(kind: Kind, parts: Parts) -> object:
    if kind == "review":
        return review_document(parts)
    return page_document(parts) if kind == "page" else cluster_document(parts)


STAGE = Assemble
