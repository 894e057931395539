"""The search sink: it keeps the index in step with the documents, and builds a new one when the rules change."""

import logging
import threading
import time
from collections.abc import Sequence
from itertools import islice
from typing import Any

import msgspec

from processors.state.settings import StorageSettings
from processors.state.store import Store
from processors.state.table import Tables
from processors.text.tokens import Tokenizer
from sinks.documents.sink import by_type
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.generation import Generation, Manifest, postings_table
from sinks.search.records import MODELS, Type
from sinks.search.rules import load_rules
from sinks.search.settings import SearchSettings
from sinks.search.snapshot import Snapshot
from sinks.search.stored import Edit, Stored
from sinks.sink import Sink
from topics.catalogue import CLUSTERS, PAGE_SIGNALS
from topics.errors import MolvaError
from topics.settings import Settings
from topics.topic import Topic

log = logging.getLogger(__name__)

RULES_SECONDS = 5.0
BUILD_RECORDS, _BUILD_BYTES, _SWEEP_ROWS = 2000, 2 * 2**20, 2000


_ROCKSDB = {
    # Most postings are merged away soon after they are written, and compacting them meanwhile is wasted work.
    "level0_file_num_compaction_trigger": "16",
    "level0_slowdown_writes_trigger": "32",
    "level0_stop_writes_trigger": "48",
    # A search reads scattered rows, and unpacks a whole block for each.
    "block_based_table_factory": "{block_size=4096}",
}


class _State(msgspec.Struct):
    generations: list[Manifest]  # the one that serves, then any that is being built
    last_generation: int = 0
    unbuilt: dict[Type, int] = {}  # for each type still to be copied, the last key that was
    garbage: list[tuple[int, bytes, bytes]] = []  # generation, prefix of rows, and the last one swept


class SearchSink(Sink):
    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        tables_mb = settings.get(StorageSettings).tables_mb
        store.db.set_options(_ROCKSDB | {"write_buffer_size": str(max(4, tables_mb // 8) * 2**20)})
        store.write_without_log()  # merges would write every posting to it several times
        self.limits = settings.get(SearchSettings)
        self._budget = MemoryBudget(tables_mb, store.path)
        self.rules_error: str | None = None
        self._wanted, self._checked = load_rules(self.limits.rules), time.monotonic()
        self._stored, self._tokenizer = Stored(self.tables), Tokenizer()
        self._states = self.tables.records("state", _State)
        self._publishing = threading.Lock()
        self._latest: Snapshot | None = None
        self._load()

    def read(self) -> Snapshot:
        """Readers share a snapshot until the next commit."""
        with self._publishing:
            if not self._latest:
                view: Tables = self.store.view(scans=False)
                (serving, indexes), *building = self._committed
                table, next_name = postings_table(view, serving.number), building[0][0].rules.name if building else None
                self._latest = Snapshot(serving.rules, indexes, table, Stored(view), next_name)
            return self._latest

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is CLUSTERS:
            edits = [self._stored.put_clusters(dict(records))]
        elif topic is PAGE_SIGNALS:
            edits = [self._stored.put_signals(dict(records))]
        else:
            documents = by_type(records)
            edits = [self._stored.put_reviews(documents["review"]), self._stored.put_pages(documents["page"])]
        for edit in edits:
            if edit.gone or edit.added:
                for generation in self._generations:
                    generation.update(*edit, self._tokenizer)

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        if any(table.writes for table in self.tables.opened.values()):
            self._save()
        with self._publishing:
            self._latest = None
            super().commit(checkpoint)
            self._committed = [(generation, generation.indexes) for generation in self._generations]

    def discard(self) -> None:
        super().discard()
        for generation, indexes in self._committed:
            generation.indexes = indexes

    def maintain(self) -> bool:
        try:
            merged = [generation.merge(self.limits.purge_seconds) for generation in self._generations]
            if worked := any([self._follow_rules(), self._build(), self._sweep(), *merged]):
                self._save()
                self.commit()
        except BaseException:
            self.tables.rollback()
            self._load()
            raise
        return worked

    def close(self) -> None:
        self._latest = None  # it would keep the database open
        super().close()

    def _load(self) -> None:
        self._state = state = self._states.get("") or _State([Manifest(0, self._wanted)])
        for manifest in state.generations:
            state.garbage += [(manifest.number, number.to_bytes(4), b"") for number in manifest.unfinished]
        self._generations = [Generation(self.tables, manifest, self._budget) for manifest in state.generations]
        self._committed = [(generation, generation.indexes) for generation in self._generations]

    def _save(self) -> None:
        self._state.generations = [generation.manifest for generation in self._generations]
        self._states.put("", self._state)

    def _follow_rules(self) -> bool:
        """Start a generation if the newest is not of the rules that are wanted."""
        if self.limits.rules and time.monotonic() - self._checked >= RULES_SECONDS:
            self._checked = time.monotonic()
            try:
                self._wanted, self.rules_error = load_rules(self.limits.rules), None
            except MolvaError as error:
                if str(error) != self.rules_error:
                    log.error("%s The index keeps the rules that it has.", error)
                self.rules_error = str(error)
        if self._generations[-1].rules.name == self._wanted.name:
            return False
        state, (serving, *abandoned) = self._state, self._generations
        state.garbage += [(generation.number, b"", b"") for generation in abandoned]
        self._generations, state.unbuilt = [serving], {}
        if serving.rules.name != self._wanted.name:
            log.info("Building index generation %s.", self._wanted.name)
            state.last_generation += 1
            state.unbuilt = dict.fromkeys(MODELS, 0)
            manifest = Manifest(state.last_generation, self._wanted)
            self._generations.append(Generation(self.tables, manifest, self._budget))
        return True

    def _build(self) -> bool:
        """Copy some records into the new generation. It gets every live change too, so it may already have them."""
        if not (unbuilt := self._state.unbuilt):
            return False
        serving, building = self._generations
        edit, size = Edit(next(iter(unbuilt)), [], []), 0
        for key, record, row_size in islice(self._stored.scan(edit.type, unbuilt[edit.type]), BUILD_RECORDS):
            edit.gone.append(key)
            edit.added.append(record)
            if (size := size + row_size) > _BUILD_BYTES:
                break
        if edit.gone:
            building.update(*edit, self._tokenizer)
            unbuilt[edit.type] = edit.gone[-1]
        else:
            del unbuilt[edit.type]
        if not unbuilt:
            log.info("Index generation %s now serves.", building.rules.name)
            self._generations = [building]
            self._state.garbage.append((serving.number, b"", b""))
        return True

    def _sweep(self) -> bool:
        """Delete some rows of an old generation, or of a merge that a restart cut short."""
        if not self._state.garbage:
            return False
        number, prefix, after = self._state.garbage.pop()
        table = postings_table(self.tables, number)
        rows = [row for row, _ in islice(table.scan(prefix, after), _SWEEP_ROWS)]
        for row in rows:
            table.delete(row)
        if rows:
            self._state.garbage.append((number, prefix, rows[-1]))
        return True


SINK = SearchSink
