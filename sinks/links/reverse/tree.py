"""A log-structured merge tree of weighted keys, stored in RocksDB.

Each batch adds one sorted run, and runs are merged between batches. A key's weights in all runs add up, and a key whose
sum is 0 is absent. So no answer depends on which runs have been merged, and a merge that a crash interrupts restarts.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import msgspec
import rocksdict

from processors.state.store import Store, check_cursor, rocksdb_failure
from processors.state.table import Tables
from sinks.links.reverse.packed import Packed
from sinks.links.reverse.reclaim import Reclaimer
from sinks.links.reverse.runs import (
    BLOCK_KEYS,
    END,
    TABLE,
    Chunk,
    Run,
    RunWriter,
    keys_if_few,
    merged,
    merged_whole,
    run_prefix,
    weight_between,
)
from sinks.links.sources import Cursor
from topics.packing import decoder

_FAN_IN = 32  # under load, a merge waits for this many runs of one size
_SMALL, _SMALL_FAN_IN = 4096, 8  # runs with fewer keys than this wait for fewer others
_RATIO = 8  # when idle, merging goes on until each run is this much larger than all smaller ones together
_SLICE_KEYS = 32_768
_FEW_KEYS = 64 * BLOCK_KEYS


class Manifest(msgspec.Struct, array_like=True):
    next_id: int = 0
    runs: list[Run] = []


_MANIFEST, _decode_manifest = b"tree\0manifest", decoder(Manifest).decode


@dataclass
class _Merge:
    inputs: list[Run]
    chunks: Iterator[Packed]
    output: RunWriter


class MergeTree:
    """Adds and merges runs. One thread uses it, and readers use a TreeView."""

    def __init__(self, store: Store, tables: Tables) -> None:
        self._store, self._tables = store, tables
        self._blocks, self._state = tables.table(TABLE), tables.records("tree", Manifest)
        self._merges: list[_Merge] = []
        self._added, self.reclaimer = 0, Reclaimer(store)
        self._drop_orphans()

    @property
    def manifest(self) -> Manifest:
        return self._state.get("manifest") or Manifest()

    def add(self, chunks: Iterable[Chunk]) -> None:
        """Write a run to the batch's tables. The chunks come in the order of their keys."""
        manifest = self.manifest
        writer = RunWriter(manifest.next_id, self._blocks)
        for chunk in chunks:
            writer.add(Packed.of(*chunk))
        if writer.keys:
            manifest.runs.append(writer.finish())
            manifest.next_id += 1
        self._state.put("manifest", manifest)
        self._added += writer.keys

    def maintain(self) -> bool:
        """Merge for a slice that is long enough to keep up with the batches. True if there may be more to do."""
        budget, idle = max(_SLICE_KEYS, 4 * self._added), not self._added
        self._added = 0
        try:
            self._plan(idle)
            worked = bool(self._merges)
            while self._merges and budget > 0:
                merge = self._merges[0]
                if chunk := next(merge.chunks, None):
                    merge.output.add(chunk)
                    budget -= max(len(chunk.weights), _SLICE_KEYS // 8)
                    self._commit()
                else:
                    self._finish(self._merges.pop(0))
        except BaseException:
            self._merges.clear()
            self._tables.rollback()
            raise
        if not worked:
            self.reclaimer.consider(sum(run.keys for run in self.manifest.runs), idle)
        return worked or not idle

    def merge_all(self) -> None:
        """Do at once all that maintain() would do while no batch comes."""
        self.reclaimer.wait()
        while self.maintain():
            pass
        self.reclaimer.wait()

    def close(self) -> None:
        self._merges.clear()
        self.reclaimer.close()

    def _plan(self, idle: bool) -> None:
        manifest, taken = self.manifest, {run for merge in self._merges for run in merge.inputs}
        free = sorted((run for run in manifest.runs if run not in taken), key=lambda run: run.keys)
        tier = _full_tier(free)
        if inputs := tier or (_idle_merge(free) if idle and not self._merges else []):
            chunks = merged_whole(self._cursor, inputs, _SLICE_KEYS)
            self._merges.append(_Merge(inputs, chunks, RunWriter(manifest.next_id, self._blocks, for_reads=not tier)))
            self._merges.sort(key=lambda merge: sum(run.keys for run in merge.inputs))
            manifest.next_id += 1
            self._state.put("manifest", manifest)
            self._commit()

    def _cursor(self) -> Cursor:
        options: Any = rocksdict.ReadOptions()
        options.fill_cache(False)  # a merge reads each block once
        return self._store.db.iter(options)

    def _finish(self, merge: _Merge) -> None:
        manifest, output = self.manifest, merge.output.finish()
        manifest.runs = [run for run in (*manifest.runs, output) if run.keys and run not in merge.inputs]
        self._state.put("manifest", manifest)
        self._commit()
        for run in merge.inputs if output.keys else (*merge.inputs, output):
            start, end = run_prefix(run.id), run_prefix(run.id) + END + END
            if run.keys <= _FEW_KEYS:  # every read pays for each deleted range until the next flush
                self._store.write([(key, None) for key, _ in self._store.scan(start, end)])
            else:
                self._delete(start, end)
                self.reclaimer.dead_keys += run.keys

    def _drop_orphans(self) -> None:
        """A crash leaves the output of an unfinished merge, or the inputs of a finished one."""
        live = sorted(run_prefix(run.id) for run in self.manifest.runs)
        for before, after in pairwise([TABLE.encode(), *live, TABLE.encode() + END]):
            start = before + END + END if before in live else before
            if next(self._store.scan(start, after), None):
                self._delete(start, after)

    def _delete(self, start: bytes, end: bytes) -> None:
        try:
            self._store.db.delete_range(start, end)
        except Exception as error:
            raise rocksdb_failure(error, self._store) from error

    def _commit(self) -> None:
        self._store.write(self._tables.rows())
        self._tables.rollback()


def _full_tier(runs: list[Run]) -> list[Run]:
    """Enough runs of about one size to merge, if there are. `runs` is sorted by size."""
    if len(small := [run for run in runs if run.keys < _SMALL]) >= _SMALL_FAN_IN:
        return small
    for first in range(len(runs) - _FAN_IN + 1):
        if runs[first + _FAN_IN - 1].keys <= _RATIO * runs[first].keys:
            return runs[first : first + _FAN_IN]
    return []


def _idle_merge(runs: list[Run]) -> list[Run]:
    """The smallest runs, up to the last that is not much larger than those before it together."""
    smaller, count = 0, 0
    for n, run in enumerate(runs, 1):
        count = n if run.keys < _RATIO * smaller else count
        smaller += run.keys
    return runs[:count]


class TreeView:
    """The tree as one RocksDB iterator sees it, for one thread."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        cursor.seek(_MANIFEST)
        if cursor.valid() and cursor.key() == _MANIFEST:
            self.manifest: Manifest = _decode_manifest(cursor.value())
        else:
            check_cursor(cursor)
            self.manifest = Manifest()

    def scan(self, prefix: bytes, after: bytes = b"", ahead: int = BLOCK_KEYS) -> Iterator[Chunk]:
        start, end = max(prefix, after + b"\0"), prefix + END
        return merged(self._cursor, self.manifest.runs if start < end else (), start, end, ahead)

    def keys_if_few(self, prefix: bytes, most: int) -> bytes | None:
        return keys_if_few(self._cursor, self.manifest.runs, prefix, most)

    def weight(self, prefix: bytes) -> int:
        return sum(weight_between(self._cursor, run, prefix, prefix + END) for run in self.manifest.runs)
