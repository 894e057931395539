"""When RocksDB compacts the document store: seldom under load, and soon after the load has passed."""

import time

from processors.state.store import Store

LARGE_BATCH, QUIET_SECONDS = 200, 5.0
"""The store is under load until this many seconds after a batch of this many records.

A backlog arrives in bursts, and a pause between two must not start a costly compaction. So a large store waits longer.
"""

_LARGE_STORE_BYTES, _LARGE_STORE_PATIENCE = 256 * 2**20, 12
_LEAST_FLUSH_BYTES = 4 * 2**20
_TRIGGER = "level0_file_num_compaction_trigger"


class CompactionPolicy:
    """Most postings are merged away soon after they are written, so compacting them under load is wasted work.

    Left alone, the dead postings and old ratings would then take as much disk as all the live rows.
    """

    def __init__(self, store: Store, tables_mb: int) -> None:
        self._store, self._loaded_at = store, time.monotonic()
        self._quiet, buffer_bytes = False, max(4, tables_mb // 8) * 2**20
        store.set_options(
            {
                _TRIGGER: "16",
                "level0_slowdown_writes_trigger": "32",
                "level0_stop_writes_trigger": "48",
                "write_buffer_size": str(buffer_bytes),
                "max_bytes_for_level_base": str(16 * buffer_bytes),  # level 0 is also compacted once it is this large
                # A search reads scattered rows, and unpacks a whole block for each.
                "block_based_table_factory": "{block_size=4096}",
            }
        )

    def note_batch(self, records: int) -> None:
        if records >= LARGE_BATCH:
            self._loaded_at = time.monotonic()
            self._set_quiet(False)

    def note_idle(self) -> None:
        """Flush early only if that is a fair share of the store, since the compaction may rewrite all of it."""
        size = self._store.health()[0]
        patience = _LARGE_STORE_PATIENCE if size > _LARGE_STORE_BYTES else 1
        if time.monotonic() - self._loaded_at >= QUIET_SECONDS * patience:
            unflushed = self._store.unflushed_bytes()
            if unflushed > _LEAST_FLUSH_BYTES and unflushed > size // 8:
                self._store.flush()
            self._set_quiet(True)

    def _set_quiet(self, quiet: bool) -> None:
        if quiet != self._quiet:
            self._store.set_options({_TRIGGER: "1" if quiet else "16"})
            self._quiet = quiet
