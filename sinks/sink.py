"""What a sink is: tables that follow compacted topics, and the queries that they answer."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from processors.state.settings import StorageSettings
from processors.state.store import Store
from processors.state.table import Tables
from topics.settings import Settings
from topics.topic import Topic


class Sink(ABC):
    """One thread writes, through `tables`. Any thread reads, through `store.view()`.

    After a crash a sink may be given records that it has already applied, in their old order.
    """

    parts: tuple[object, ...] = ()  # what routes may ask `Service.sink` for, besides the sink itself

    layout: ClassVar[int] = 1
    """Raise it with any change to the form of its rows. A store with another layout is built again from Kafka."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.tables = Tables(store)

    @abstractmethod
    def apply(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        """Write a batch to `tables`. Either commit() or discard() follows."""

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        """Store what was applied, with the input offsets if they moved."""
        self.store.write(self.tables.rows(), checkpoint)
        self.tables.rollback()

    def discard(self) -> None:
        self.tables.rollback()

    def maintain(self) -> bool:
        """Do one short slice of background work, commit it, and say whether more is waiting."""
        return False

    def close(self) -> None:
        self.store.close()


def open_store(name: str, settings: Settings) -> Store:
    storage = settings.get(StorageSettings)
    return Store(Path(storage.data) / "sinks" / name, storage.tables_mb)


def sink_type(name: str) -> type[Sink]:
    """The sink of a node of the graph: SINK in `sinks/<name>/sink.py`."""
    found: type[Sink] = importlib.import_module(f"sinks.{name}.sink").SINK
    return found


def make_sink(name: str, store: Store, settings: Settings) -> Sink:
    return sink_type(name)(store, settings)
