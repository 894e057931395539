"""A replica's links, by source and by target."""

import threading
import time
from typing import Any

from processors.state.store import Store
from sinks.links.metrics import RUNS
from sinks.links.reverse import ReverseTables
from sinks.links.sources import Edit, SourceSink
from sinks.links.view import LinkView
from topics.settings import Settings

_ROCKSDB = {
    "block_based_table_factory": "{block_size=8192}",  # a read unpacks one block of each sorted run for a few rows
    "bottommost_compression": "kZSTD",  # URLs shrink far more than with LZ4, and most of them lie in the last level
    "bottommost_compression_opts": "{level=1;enabled=true}",
}
_LEVELS = 7
_MOST_FILES = 16  # in level 0. From 20 on RocksDB delays writes itself, and a delayed write holds the GIL
_PAUSES, _PAUSE_SECONDS = 50, 0.1


class LinkSink(SourceSink):
    layout = 3

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        store.db.set_options(_ROCKSDB)
        self._views: dict[int, LinkView] = {}  # by thread
        self._reverse = ReverseTables(self.tables)

    def read(self) -> LinkView:
        return LinkView(self.store.db.iter())

    def shared_view(self) -> LinkView:
        """For short reads: this thread's view, which it reuses until the next commit."""
        views, thread = self._views, threading.get_ident()
        return views.get(thread) or views.setdefault(thread, self.read())

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        super().commit(checkpoint)
        self._views = {}

    def edited(self, edits: list[Edit]) -> None:
        self._reverse.apply(edits)

    def maintain(self) -> bool:
        """Hold the next batch back while compaction is behind, so that a bulk load slows down and reads do not."""
        self._views = {}  # an open view pins the files that a compaction has replaced
        for _ in range(_PAUSES):
            if self._files(0) < _MOST_FILES:
                break
            time.sleep(_PAUSE_SECONDS)
        RUNS.set(self._files(0) + sum(bool(self._files(level)) for level in range(1, _LEVELS)))
        return False

    def _files(self, level: int) -> int:
        return int(self.store.db.property_value(f"rocksdb.num-files-at-level{level}"))

    def close(self) -> None:
        self._views = {}
        super().close()


SINK = LinkSink
