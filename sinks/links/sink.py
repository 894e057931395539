"""Links by source and by target, and what a rank generation needs beside them."""

import asyncio
import threading
from collections.abc import Sequence
from typing import Any

from processors.state.store import Store
from sinks.links import layout
from sinks.links.metrics import RUNS
from sinks.links.ranks.generations import Generations
from sinks.links.ranks.signals import SIGNALS, stamp_of
from sinks.links.tally import Tally
from sinks.links.view import LinkView
from sinks.sink import Sink
from topics.catalogue import LINKS, PAGE_SIGNALS, RANK_INPUTS
from topics.errors import Unavailable
from topics.internal.links import Link
from topics.packing import pack
from topics.settings import Settings
from topics.topic import Topic

# A read wants one small row, and seeks it in every file of the first level.
_ROCKSDB = {"block_based_table_factory": "{block_size=8192}", "level0_file_num_compaction_trigger": "4"}


class LinkSink(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        store.db.set_options(_ROCKSDB)
        self._views: dict[int, LinkView] = {}  # by thread
        self.tally, self._sites = Tally(store, self.tables), layout.Sites()
        self.generations = Generations(store.path / "generations", self.read)
        self.ranking = asyncio.Lock()

    def read(self) -> LinkView:
        return LinkView(self.store.db.iter())

    def glance(self) -> LinkView:
        """A view that stays in this thread, which shares it with its other short reads until the next commit."""
        views, thread = self._views, threading.get_ident()
        return views.get(thread) or views.setdefault(thread, self.read())

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        super().commit(checkpoint)
        self._views = {}

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        newest = dict(records)
        if topic is PAGE_SIGNALS or topic is RANK_INPUTS:
            table, form = (SIGNALS, stamp_of) if topic is PAGE_SIGNALS else (layout.INPUTS, pack)
            writes = self.tables.table(table).writes
            writes.update({key.encode(): None if value is None else form(value) for key, value in newest.items()})
        else:
            self._apply_links(newest, crawled=topic is LINKS)

    def _apply_links(self, pages: dict[str, list[Link] | None], crawled: bool) -> None:
        tables = self.tables.table(layout.CRAWLED), self.tables.table(layout.IMPORTED)
        own, other = tables if crawled else tables[::-1]
        keys, changes, edited = [url.encode() for url in pages], layout.Changes(self._sites), False
        rows = zip(pages.items(), keys, own.get_many(keys), other.get_many(keys), strict=True)
        for (source, given), key, old, beside in rows:
            links, row = (None, None) if given is None else layout.distinct(given)
            if row == old:
                continue
            own.writes[key], edited = row, True
            if crawled or beside is None:
                after = layout.links_of(beside) if links is None else links
                changes.replace(source, layout.links_of(beside if old is None else old), after)
        if edited:
            self.tally.add(changes.chunks())

    def maintain(self) -> bool:
        more, self._views = self.tally.maintain(), {}  # an open view pins the files that a merge has replaced
        RUNS.set(len(self.tally.manifest.runs))
        return more

    def close(self) -> None:
        self._views = {}
        self.generations.close()
        self.tally.close()
        try:
            super().close()
        except Unavailable:
            # Once its background work is cancelled RocksDB refuses the last flush, but closes, and its log has it all.
            if not self.tally.reclaimer.cancelled:
                raise


SINK = LinkSink
