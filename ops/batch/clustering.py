"""Clustering a file on every core. Catalogs share nothing, so each goes to one worker while the file is being read."""

import gc
import multiprocessing
import os
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from ops.batch.matching import of_kind
from ops.batch.records import read_changes
from ops.files.progress import activity
from ops.files.reader import Rejections
from processors.matching.batch import Batch, no_collection
from processors.matching.catalog import Matchers, catalog_of, with_country
from processors.records.conflicts import merge
from processors.rules import RuleSet
from topics.events import Change
from topics.objects import Object
from topics.packing import pack, unpack

_WORTH_PROCESSES = 30_000  # records
_CHUNK = 2000


class _Worker:
    """Holds the latest record that it was given for each catalog and id, already read."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules, self._matchers = rules, Matchers(rules)
        self._held: dict[str, dict[str, tuple[Object, Any]]] = defaultdict(dict)

    def take(self, catalog: str, packed: bytes) -> None:
        read = self._matchers[catalog].read
        self._held[catalog].update((record.id, (record, read(record))) for record in unpack(packed, list[Object]))

    def heads(self, catalog: str, ids: list[str]) -> dict[str, str]:
        """Of those among these records that are not their own."""
        held = self._held.pop(catalog)
        batch = Batch((held[key][0] for key in ids), self._rules, lambda record: held[record.id][1])
        return {key: head for key, head in batch.fit().heads().items() if key != head}


_worker = _Worker(RuleSet())


def _start(sections: dict[str, Any]) -> None:
    global _worker
    gc.disable()
    _worker = _Worker(RuleSet(sections))


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_worker, method)(*arguments)


class _Crew:
    """With no processes, the work is done here."""

    def __init__(self, rules: RuleSet, processes: int, stack: ExitStack) -> None:
        self._here, spawn = _Worker(rules), multiprocessing.get_context("spawn")
        self._pools = [ProcessPoolExecutor(1, spawn, _start, (rules.sections,)) for _ in range(processes)]
        for pool in self._pools:
            stack.callback(pool.shutdown, cancel_futures=True)
        self._tasks: dict[str, ProcessPoolExecutor] = {}
        self._sent = Counter(dict.fromkeys(self._pools, 0))

    def ask(self, method: str, catalog: str, argument: Any) -> Future[Any]:
        if self._pools:
            pool = self._tasks.setdefault(catalog, min(self._pools, key=self._sent.__getitem__))
            self._sent[pool] += 1
            return pool.submit(_call, method, catalog, argument)
        done: Future[Any] = Future()
        done.set_result(getattr(self._here, method)(catalog, argument))
        return done


def cluster_file(
    path: str, rules: RuleSet, rejections: Rejections, args: Namespace | None = None
) -> Iterator[dict[str, Any]]:
    """A row for the newest version of each record, with its head."""
    with no_collection(), ExitStack() as stack:
        changes = read_changes(path, "objects", rejections, args)
        first = list(islice(changes, _WORTH_PROCESSES))
        # More workers than cores, since no catalog's size is known when it is handed out. Each starts when first used.
        crew = _Crew(rules, 2 * (os.cpu_count() or 1) if len(first) == _WORTH_PROCESSES else 0, stack)
        catalogs = _hand_out(chain(first, changes), crew, rules, args)
        members = defaultdict(list)
        for key, catalog in catalogs.items():
            members[catalog].append(key)
        heads: dict[str, str] = {}
        with activity(lambda: f"clustering {len(catalogs):,} records"):
            for answer in [crew.ask("heads", catalog, ids) for catalog, ids in members.items()]:
                heads |= answer.result()
    return ({"id": key, "cluster": heads.get(key, key)} for key in catalogs)


def _hand_out(changes: Iterable[Change], crew: _Crew, rules: RuleSet, args: Namespace | None) -> dict[str, str]:
    """Returns the catalog of each record that stands, in the order of first appearance."""
    newest: dict[str, tuple[Change, str | None]] = {}  # the changes are kept without their records
    chunks, sent = defaultdict[str, list[Object]](list), []
    for change in changes:
        stored, catalog = newest.get(change.id, (None, None))
        merged = merge(stored, replace(change, record=None))
        if merged.arrival.received != change.arrival.received:
            newest[change.id] = merged, catalog
            continue
        catalog = None
        if isinstance(change.record, Object):
            record = with_country(of_kind(change.record, args), rules)
            chunks[catalog := catalog_of(record)].append(record)
            if len(chunks[catalog]) == _CHUNK:
                sent.append(crew.ask("take", catalog, pack(chunks.pop(catalog))))
        newest[change.id] = merged, catalog
    for answer in sent + [crew.ask("take", name, pack(chunk)) for name, chunk in chunks.items()]:
        answer.result()
    return {key: catalog for key, (_, catalog) in newest.items() if catalog}
