"""The progress of each crawl, and the wrappers at work."""

from collections.abc import Sequence
from typing import Any

from processors.state.table import Records
from sinks.sink import Sink
from topics.catalogue import CRAWLS, WRAPPERS
from topics.internal.crawls import CrawlStatus
from topics.topic import Topic


class CollectSink(Sink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        table = self.tables.records(topic.name, topic.model)
        for key, value in records:
            table.put(key, value)

    def crawls(self) -> Records[CrawlStatus]:
        return self.store.view().records(CRAWLS.name, CrawlStatus)

    def wrappers(self) -> Records[dict[str, Any]]:
        return self.store.view().records(WRAPPERS.name, dict[str, Any])


SINK = CollectSink
