"""The rank job's tables: the forward links, and a hash of the signals that search has for each page."""

from collections.abc import Sequence
from typing import Any

from sinks.links.sources import SourceSink
from sinks.rank.signals import SIGNALS, hash_of
from topics.catalogue import PAGE_SIGNALS
from topics.topic import Topic


class RankSink(SourceSink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is PAGE_SIGNALS:
            hashes = {url.encode(): None if signals is None else hash_of(signals) for url, signals in records}
            self.tables.table(SIGNALS).writes.update(hashes)
        else:
            super().apply(topic, records)


SINK = RankSink
