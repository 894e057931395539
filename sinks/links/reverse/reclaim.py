"""Freeing the disk space of merged runs. RocksDB would never compact their range, as no later write falls in it."""

import logging
import threading

from processors.state.store import Store
from sinks.links.reverse.runs import END, TABLE

log = logging.getLogger(__name__)

_FEW_KEYS = 200_000


class Reclaimer:
    """Compacts in a thread of its own. That rewrites the live runs too, so it waits until enough keys are dead."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread: threading.Thread | None = None
        self.cancelled = False
        self.dead_keys = 0

    def consider(self, live_keys: int, idle: bool) -> None:
        if self.dead_keys >= max(_FEW_KEYS, live_keys // 16 if idle else 2 * live_keys) and not self._busy:
            self.dead_keys, self._thread = 0, threading.Thread(target=self._compact, name="links-reclaim")
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def close(self) -> None:
        if self._busy:
            self.cancelled = True
            self._store.db.cancel_all_background(False)
        self.wait()

    @property
    def _busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _compact(self) -> None:
        try:
            self._store.db.compact_range(TABLE.encode(), TABLE.encode() + END)
        except Exception as error:
            if not self.cancelled:
                log.warning("Compacting %s failed: %s", self._store.path, error)
