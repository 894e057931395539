"""Keeps the search index in step with the document store, and builds a new index when the index rules change."""

import logging
import threading
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from processors.state.settings import StorageSettings
from processors.state.store import Store
from processors.state.table import Tables
from processors.text.tokens import Array, Tokenizer
from sinks.documents.ratings import Rating
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.generation import Generation, Manifest, postings_table
from sinks.search.records import MODELS, RATING_SOURCES, Type, keys_of
from sinks.search.rules_file import RulesFile
from sinks.search.settings import SearchSettings
from sinks.search.snapshot import Snapshot
from sinks.search.stored import StoredRecords
from topics.ratings import ClusterRating
from topics.settings import Settings

log = logging.getLogger(__name__)

BUILD_RECORDS, _BUILD_BYTES, _SWEEP_ROWS = 2000, 2 * 2**20, 2000


class _State(msgspec.Struct):
    """Stored with every change to the index, so that a restart resumes a build or a sweep."""

    generations: list[Manifest]  # the one that serves, then any that is being built
    last_generation: int = 0
    unbuilt: dict[Type, str | None] = {}  # for each type that the new generation lacks, the last id that it has
    garbage: list[tuple[int, bytes, bytes]] = []  # generation, prefix of rows, and the last one swept


class SearchSink:
    """A part of the documents sink. It shares that sink's tables, and commits them with its own rows."""

    def __init__(self, store: Store, tables: Tables, settings: Settings) -> None:
        self.store, self._tables = store, tables
        tables_mb = settings.get(StorageSettings).tables_mb
        self.limits = settings.get(SearchSettings)
        self._budget = MemoryBudget(tables_mb, store.path)
        self.rules_file = RulesFile(self.limits.rules)
        self._stored, self._tokenizer = StoredRecords(tables), Tokenizer()
        self._ratings = self._stored.documents.ratings.summaries
        self._states = tables.records("state", _State)
        self._publishing = threading.Lock()
        self._latest: Snapshot | None = None
        self._load()

    def read(self) -> Snapshot:
        """The index and the documents as of the last commit. Readers share it until the next."""
        if latest := self._latest:
            return latest
        with self._publishing:
            if not self._latest:
                view: Tables = self.store.view(scans=False)
                (serving, indexes), *building = self._committed
                table, next_name = postings_table(view, serving.number), building[0][0].rules.name if building else None
                synonyms = self.rules_file.synonyms
                self._latest = Snapshot(serving.rules, synonyms, indexes, table, StoredRecords(view), next_name)
            return self._latest

    def update(self, kind: Type, changed: Mapping[str, object | None]) -> None:
        """Index the documents that the store has just written, by id. None stands for a deleted one."""
        if changed:
            gone = self._stored.register(kind, changed)
            added = self._stored.joined(kind, [document for document in changed.values() if document is not None])
            for generation in self._generations:
                self._index(generation, kind, gone, added)
            self._save()

    def rate(self, changed: Mapping[str, ClusterRating | None]) -> None:
        """Take in the ratings that the store has just written, by head."""
        for generation in self._generations:
            generation.rate(*_rating_values(changed.items()))

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        with self._publishing:
            self.store.write(self._tables.rows(), checkpoint)
            self._committed = [(generation, generation.commit()) for generation in self._generations]
            self._latest = None
        self._tables.rollback()

    def discard(self) -> None:
        self._tables.rollback()
        for generation in self._generations:
            generation.rollback()

    def maintain(self) -> bool:
        try:
            merged = [generation.merge(self.limits.purge_seconds) for generation in self._generations]
            if worked := any([self._follow_rules(), self._build(), self._sweep(), *merged]):
                self._save()
                self.commit()
        except BaseException:
            self._tables.rollback()
            self._load()
            raise
        return worked

    def close(self) -> None:
        self._latest = None  # it would keep the database open

    def _index(self, generation: Generation, kind: Type, gone: Array, added: list[Any]) -> None:
        generation.update(kind, gone, added, self._tokenizer)
        if kind == "object":
            heads = [cluster.id for cluster in added]
            generation.rate(*_rating_values(zip(heads, self._ratings.get_many(heads), strict=True)))

    def _load(self) -> None:
        self._state = state = self._states.get("") or _State([Manifest(0, self.rules_file.rules)])
        for manifest in state.generations:
            state.garbage += [(manifest.number, number.to_bytes(4), b"") for number in manifest.unfinished]
        self._generations = [Generation(self._tables, manifest, self._budget) for manifest in state.generations]
        for generation in self._generations:
            generation.rate(*_rating_values(self._ratings.scan()))
        self._committed = [(generation, generation.commit()) for generation in self._generations]

    def _save(self) -> None:
        self._state.generations = [generation.manifest for generation in self._generations]
        self._states.put("", self._state)

    def _follow_rules(self) -> bool:
        """Read the index rules again, and start a new generation if they differ from those of the newest."""
        if self.rules_file.reread():
            with self._publishing:
                self._latest = None  # it has the old synonyms
        wanted = self.rules_file.rules
        if self._generations[-1].rules.name == wanted.name:
            return False
        state, (serving, *abandoned) = self._state, self._generations
        state.garbage += [(generation.number, b"", b"") for generation in abandoned]
        self._generations, state.unbuilt = [serving], {}
        if serving.rules.name != wanted.name:
            log.info("Building index generation %s.", wanted.name)
            state.last_generation += 1
            state.unbuilt = dict.fromkeys(MODELS)
            manifest = Manifest(state.last_generation, wanted)
            self._generations.append(Generation(self._tables, manifest, self._budget))
        return True

    def _build(self) -> bool:
        """Index the next stored documents in the new generation, replacing any that a live change put there."""
        if not (unbuilt := self._state.unbuilt):
            return False
        serving, building = self._generations
        kind, documents, size = next(iter(unbuilt)), [], 0
        for document, row_size in islice(self._stored.scan(kind, unbuilt[kind]), BUILD_RECORDS):
            documents.append(document)
            if (size := size + row_size) > _BUILD_BYTES:
                break
        if documents:
            keys = keys_of(document.id for document in documents)
            self._index(building, kind, keys, self._stored.joined(kind, documents))
            unbuilt[kind] = documents[-1].id
        else:
            del unbuilt[kind]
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
        table = postings_table(self._tables, number)
        rows = [row for row, _ in islice(table.scan(prefix, after), _SWEEP_ROWS)]
        for row in rows:
            table.delete(row)
        if rows:
            self._state.garbage.append((number, prefix, rows[-1]))
        return True


def _rating_values(ratings: Iterable[tuple[str, Rating | ClusterRating | None]]) -> tuple[Array, Array]:
    """The objects' keys, and for each a row of RATING_SOURCES."""
    heads, rows = [], []
    for head, own in ratings:
        heads.append(head)
        rows.append((own.reviews or 0, own.count, own.average or 0, own.score or 0) if own else (0, 0, 0, 0))
    return keys_of(heads), np.array(rows, np.float64).reshape(-1, len(RATING_SOURCES))
