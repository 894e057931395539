"""A replica's seeds, rules and rank generation. It keeps them itself, whichever store holds the links."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from processors.state.store import Store
from sinks.ranks.generation import Generation
from sinks.ranks.metrics import BUILT_AT, SECONDS
from sinks.ranks.tables import RankTables
from sinks.sink import Sink
from topics.settings import Settings
from topics.topic import Topic


class ServedRanks(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self.ranks = RankTables(store, self.tables)
        self._load()

    @property
    def generation(self) -> Generation | None:
        return self.ranks.generations.current

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        self.ranks.apply(topic, records)

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        super().commit(checkpoint)
        self._load()

    def _load(self) -> None:
        if self.ranks.generations.load() and (generation := self.generation):
            SECONDS.set(generation.summary.seconds)
            BUILT_AT.set(datetime.fromisoformat(generation.summary.built_at).timestamp())


SINK = ServedRanks
