"""A replica's links, by source and by target, and the rank generation that it serves."""

import threading
from datetime import datetime
from typing import Any

from processors.state.store import Store
from sinks.links.metrics import BUILT_AT, RUNS, SECONDS
from sinks.links.reverse.keys import KeyChanges
from sinks.links.reverse.tree import MergeTree
from sinks.links.sources import Edit, SourceSink, links_of
from sinks.links.view import LinkView
from topics.errors import Unavailable
from topics.settings import Settings

# Small blocks and few level-0 files, since a read wants one small row and seeks it in each of those files.
_ROCKSDB = {"block_based_table_factory": "{block_size=8192}", "level0_file_num_compaction_trigger": "4"}


class LinkSink(SourceSink):
    layout = 2

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        store.db.set_options(_ROCKSDB)
        self._views: dict[int, LinkView] = {}  # by thread
        self.reverse = MergeTree(store, self.tables)
        self._load_ranks()

    def read(self) -> LinkView:
        return LinkView(self.store.db.iter())

    def shared_view(self) -> LinkView:
        """For short reads: this thread's view, which it reuses until the next commit."""
        views, thread = self._views, threading.get_ident()
        return views.get(thread) or views.setdefault(thread, self.read())

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        super().commit(checkpoint)
        self._views = {}
        self._load_ranks()

    def edited(self, edits: list[Edit]) -> None:
        changes = KeyChanges(self._sites)
        for source, old, new in edits:
            changes.replace(source, links_of(old), new)
        self.reverse.add(changes.chunks())

    def _load_ranks(self) -> None:
        if self.generations.load() and (generation := self.generations.current):
            SECONDS.set(generation.summary.seconds)
            BUILT_AT.set(datetime.fromisoformat(generation.summary.built_at).timestamp())

    def maintain(self) -> bool:
        more, self._views = self.reverse.maintain(), {}  # an open view pins the files that a merge has replaced
        RUNS.set(len(self.reverse.manifest.runs))
        return more

    def close(self) -> None:
        self._views = {}
        self.reverse.close()
        try:
            super().close()
        except Unavailable:
            # Once its background work is cancelled RocksDB refuses the last flush, but closes, and its log has it all.
            if not self.reverse.reclaimer.cancelled:
                raise


SINK = LinkSink
