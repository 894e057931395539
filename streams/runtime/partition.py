"""One partition of one stage: a batch in, messages and table writes out. Both runners are built on it."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from processors.rules import RuleSet
from processors.state.store import Store
from processors.state.table import Tables
from streams.fetcher.fetcher import Fetcher
from streams.monitoring import metrics
from streams.runtime.dead_letters import NOT_THE_EVENTS_FAULT, Bisection
from streams.runtime.error_limit import ErrorLimit
from streams.runtime.revisions import revision_of
from streams.stage import IN_BACKGROUND, RESCAN_CURSOR, Context, RowChange, make_stage
from topics.catalogue import RULES
from topics.errors import Refused
from topics.graph import Node
from topics.internal.requests import BACKGROUND_RULES, Request
from topics.packing import unpack
from topics.settings import KafkaSettings, Settings
from topics.topic import Message, Topic, bundle

log = logging.getLogger(__name__)

ACTIVE_RULES, REVISION = b"active", b"revision"


class StagePartition:
    def __init__(
        self, node: Node, partition: int, store: Store, settings: Settings, fetcher: Fetcher | None = None
    ) -> None:
        kafka = settings.get(KafkaSettings)
        self.node, self.store, self.tables = node, store, Tables(store)
        self._kafka, self._limit = kafka, kafka.record_bytes
        self._context = Context(partition, kafka.partitions, self.tables, settings, fetcher)
        self._rules = self.tables.table("rules")
        self._bisection = Bisection(node)
        self._build()

    @property
    def busy(self) -> bool:
        """A rescan is under way or due, so a batch has work to do even with no messages."""
        return self._rules.get(RESCAN_CURSOR) is not None or (self._is_outdated() and not self.store.empty)

    @property
    def in_background(self) -> bool:
        """The rescan under way is for a new release or a clustering run, so writes need not wait for it."""
        return self._rules.get(IN_BACKGROUND) is not None

    def compute(self, messages: Sequence[Message], limit: ErrorLimit | None = None) -> list[Message]:
        """Run a batch in memory, and return what it sends. The tables hold its writes until commit()."""
        self._bisection = Bisection(self.node, limit, self._kafka)
        self._check_revision()
        self._bisection.run(messages, self._attempt, self._stage_failed)
        if (cursor := self._rules.get(RESCAN_CURSOR)) is not None:
            self._rescan(cursor)
        sent = [*self._bisection.messages(), *self._context.outputs]
        for (name, partition), records in self._context.shuffled.items():
            sent += [Message(name, partition, None, value) for value in bundle(records)]
        return sent

    def commit(self, checkpoint: dict[str, Any] | None = None) -> None:
        """Store the batch's writes, once its messages are safe."""
        self.store.write(self.tables.rows(), checkpoint)
        name, context = self.node.name, self._context
        metrics.EVENTS_IN.labels(name).inc(self._bisection.count)
        metrics.EVENTS_OUT.labels(name).inc(len(context.outputs) + sum(map(len, context.shuffled.values())))
        for letter in self._bisection.letters:
            metrics.DEAD_LETTERS.labels(name, letter.reason).inc()
        for callback in context.on_commit:
            callback()
        self.tables.rollback()
        context.outputs.clear()
        context.shuffled.clear()
        context.on_commit.clear()

    def restore(self, rows: Iterable[tuple[bytes, bytes | None]], checkpoint: dict[str, Any]) -> None:
        """Store rows of the changelog, with what the stage derives from them."""
        latest = dict(rows)
        changed = defaultdict(list)
        for (key, new), old in zip(latest.items(), self.store.get_many(list(latest)), strict=True):
            name, _, row = key.partition(b"\0")
            self.tables.table(name.decode()).writes[row] = new
            changed[name.decode()].append(RowChange(row, old, new))
        self._build()
        for table, changes in changed.items():
            self._stage.reindex(table, changes)
        self.store.write(self.tables.rows(), checkpoint)
        self.tables.rollback()
        self._build()

    def _build(self) -> None:
        active = self._rules.get(ACTIVE_RULES)
        sections = unpack(active, dict[str, Any]) if active else {}
        if sections != self._context.rules.sections:
            self._context.rules = RuleSet(sections)
        self._stage = make_stage(self.node.name, self._context)

    def _is_outdated(self) -> bool:
        return revision_of(self._stage) != self._rules.get(REVISION)

    def _check_revision(self) -> None:
        if not self._is_outdated():
            return
        self._rules.writes[REVISION] = revision_of(self._stage)
        if not self.store.empty:
            log.info("%s/%d: recomputing what an earlier release concluded", self.node.name, self._context.partition)
            self._start_in_background(self._stage.recompute)

    def _start_in_background(self, start_rescan: Callable[[], None]) -> None:
        """If it takes the place of a rescan that a write waits for, that write waits for this one."""
        is_awaited = self._rules.get(RESCAN_CURSOR) is not None and not self.in_background
        start_rescan()
        self._rules.writes[IN_BACKGROUND] = None if is_awaited else b""

    def _stage_failed(self, record: Any) -> None:
        self._stage.failed(record)

    def _attempt(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        with self._undone_on_failure():
            if topic is RULES:
                self._activate(records)
            else:
                self._stage.process(topic, records)

    def _rescan(self, cursor: bytes) -> None:
        """A slice that fails would fail at every restart, so its rescan is given up and the stream goes on."""
        try:
            with self._undone_on_failure():
                self._rules.writes[RESCAN_CURSOR] = self._stage.rescan(cursor)
        except NOT_THE_EVENTS_FAULT:
            raise
        except Exception as error:
            self._rules.writes[RESCAN_CURSOR] = None
            self._bisection.send_to_dead_letters(Message(RULES.name, self._context.partition, None, None), b"", error)

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        context = self._context
        saved, sent, counted = self.tables.save(), len(context.outputs), len(context.on_commit)
        shuffled = Counter({tp: len(records) for tp, records in context.shuffled.items()})
        try:
            yield
            self._check_sizes(sent, shuffled)
        except Exception:
            self.tables.rollback(saved)
            del context.outputs[sent:], context.on_commit[counted:]
            for tp, records in context.shuffled.items():
                del records[shuffled[tp] :]
            self._build()
            raise

    def _activate(self, requests: Sequence[Request]) -> None:
        before = self._context.rules.sections
        self._rules.writes[ACTIVE_RULES] = requests[-1].body
        self._build()
        if all(before.get(name) == self._context.rules.sections.get(name) for name in self._stage.subjects):
            return
        if all(request.role == BACKGROUND_RULES for request in requests):
            self._start_in_background(self._context.request_rescan)
        else:
            self._context.request_rescan()

    def _check_sizes(self, sent: int, shuffled: Counter[tuple[str, int]]) -> None:
        """Kafka would refuse an oversized message at every retry, so it must count as the event's fault."""
        outputs = self._context.outputs[sent:]
        largest = _largest([output.key or b"" for output in outputs], [output.value for output in outputs], self._limit)
        for tp, records in self._context.shuffled.items():
            largest = max(largest, max(map(len, records[shuffled[tp] :]), default=0))
        for table in self.tables.opened.values():
            if table.logged:
                largest = max(largest, _largest(table.writes, table.writes.values(), self._limit))
        if largest > self._limit:
            raise Refused("too_large", f"it leads to a message of {largest} bytes and the limit is {self._limit}")


def _largest(keys: Collection[bytes], values: Collection[bytes | None], limit: int) -> int:
    """The size of the largest key and value together, or a bound on it that is within the limit."""
    bound = max(map(len, keys), default=0) + max(map(len, filter(None, values)), default=0)
    return bound if bound <= limit else max(len(k) + len(v or b"") for k, v in zip(keys, values, strict=True))
