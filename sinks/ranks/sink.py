"""A replica's seeds, rules and rank generation."""

from collections.abc import Sequence
from typing import Any

from processors.state.store import Store
from sinks.ranks.metrics import report
from sinks.ranks.tables import RankTables
from sinks.sink import Sink
from topics.settings import Settings
from topics.topic import Topic


class ServedRanks(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self.ranks = RankTables(store, self.tables)
        self._load()

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        self.ranks.apply(topic, records)

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        super().commit(checkpoint)
        self._load()

    def _load(self) -> None:
        if self.ranks.generations.load() and (generation := self.ranks.generation()):
            report(generation.summary)


SINK = ServedRanks
