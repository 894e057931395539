"""Watching the flow from outside the workers, so that lag keeps growing when they are down."""

import asyncio
import heapq
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice

from msgspec.structs import replace

from sinks.api.monitor import Filed, Member, Monitor, Step
from streams.monitoring import metrics
from streams.monitoring.loss_watch import LossWatch
from streams.monitoring.members import Membership
from streams.recovery.replay import letter_messages
from streams.runtime.reader import Reader, TopicPartitionId
from streams.sink_view import SinkView
from topics.catalogue import DEAD_LETTERS, INPUTS
from topics.dead_letters import DeadLetter
from topics.errors import Refused, Unavailable
from topics.graph import JOBS, SINKS, STAGES
from topics.kafka.notices import Loss, read_problems
from topics.kafka.progress import Progress
from topics.kafka.publisher import Offsets, Publisher
from topics.kafka.settling import Settler, reached, within
from topics.settings import KafkaSettings
from topics.topic import Message

_STALL_SECONDS = 60


class Backlog:
    """Dates the messages that wait for a reader by when the ends of its topics were first seen beyond them."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, Offsets]] = deque()
        self._standing: dict[
            TopicPartitionId, tuple[int, float]
        ] = {}  # the position of a partition that waits, and since when

    def stalled(self, now: float, ends: Offsets, positions: Offsets) -> str | None:
        """Name a partition that has work waiting, and whose reader has not moved for a minute."""
        waiting = {tp: at for tp, end in ends.items() if (at := positions.get(tp, 0)) < end}
        before = {tp: since for tp, (at, since) in self._standing.items() if waiting.get(tp) == at}
        self._standing = {tp: (at, before.get(tp, now)) for tp, at in waiting.items()}
        for (topic, partition), (at, since) in self._standing.items():
            if now - since >= _STALL_SECONDS:
                return f"It has stood at offset {at} of {topic}/{partition} for {now - since:.0f} seconds."
        return None

    def measure(self, now: float, ends: Offsets, positions: Offsets) -> tuple[int, float]:
        """The lag in messages and in seconds."""
        if not self._seen or self._seen[-1][1] != ends:
            self._seen.append((now, ends))
        while self._seen and reached(positions, self._seen[0][1]):
            self._seen.popleft()
        if len(self._seen) > 1000:  # a long outage costs precision, not memory
            self._seen = deque(islice(self._seen, 0, None, 2))
        waiting = sum(max(0, end - positions.get(tp, 0)) for tp, end in ends.items())
        return waiting, now - self._seen[0][0] if self._seen else 0


class KafkaMonitor(Monitor):
    def __init__(
        self,
        kafka: KafkaSettings,
        sinks: Mapping[str, SinkView],
        publisher: Publisher,
        progress: Progress,
        watch: LossWatch,
    ) -> None:
        self._watch = watch
        self._kafka, self._sinks, self._publisher = kafka, sinks, publisher
        self._progress, self._membership = progress, Membership(kafka, self._groups)
        # A settler of its own, or a reader with `after` would first wait out a walk that began too early for it.
        self._settler = Settler(self._progress, lambda name, ends: sinks[name].shown(ends), pause=0.04)
        watch.on_truncation.append(self._settler.forget)
        self._backlogs: dict[str, Backlog] = defaultdict(Backlog)
        self._steps = {node.name: Step(node.name, "stage" if node in STAGES else "sink") for node in (*STAGES, *SINKS)}
        self._as_of = min(sink.stored_at for sink in sinks.values())
        self._walk: asyncio.Task[None] | None = None
        self._timed, self._ends = 0.0, Offsets()
        self._reading = threading.Lock()

    @property
    def age(self) -> float:
        return max(0, time.time() - self._as_of)

    async def steps(self) -> list[Step]:
        owners: dict[str, list[Member]] = {}
        problems, groups = dict[str, str](), {name: sink.group for name, sink in self._sinks.items()}
        if await self.measure():
            if self._walk:
                await asyncio.wait([self._walk], timeout=0.3)
            with suppress(Unavailable):
                found = await self._membership.members()
                owners = {name: [Member(*member) for member in members] for name, members in found.items()}
            with suppress(Unavailable):
                problems = await asyncio.to_thread(read_problems, self._kafka)
        for name, sink in self._sinks.items():  # a notice may be left from when the workers ran a sink
            problems[name] = sink.problem or (problems.get(name, "") if sink.group else "")
        steps = [
            replace(
                step,
                owners=owners.get(groups.get(name) or name, []),
                problem=problems.get(name) or step.problem,
                group=groups.get(name) and self._kafka.name(groups[name] or ""),
            )
            for name, step in self._steps.items()
        ]
        return [
            self._with_unowned(step, self._kafka.partitions * (step.role == "stage" or bool(step.group)))
            for step in steps
        ]

    def _with_unowned(self, step: Step, partitions: int) -> Step:
        owned = {partition for owner in step.owners for partition in owner.partitions}
        return replace(step, unowned=[p for p in range(partitions) if self.connected and p not in owned])

    def _groups(self) -> list[str]:
        return [*(node.name for node in (*STAGES, *JOBS)), *filter(None, (sink.group for sink in self._sinks.values()))]

    async def jobs(self) -> list[Step]:
        steps = await super().jobs()
        with suppress(Unavailable):
            for job, step in zip(JOBS, steps, strict=True) if self.connected else ():
                done, step.problem = await self._progress.outcome(job)
                step.lag = max(0, self._ends.get((job.requests.name, 0), 0) - done)
                members = (await self._membership.members())[job.name]
                step.owners = [Member(name, host, [0]) for name, host, partitions in members if 0 in partitions]
        return [self._with_unowned(step, 1) for step in steps]

    async def losses(self) -> list[Loss]:
        if self.connected:
            await self._watch.refresh()
        return self._watch.losses

    async def measure(self) -> bool:
        """Bring lags and age up to date, and say whether Kafka answered."""
        began = time.time()
        try:
            ends = await self._watch.ends()
            idle = ends == self._ends and not any(step.lag or step.rescanning for step in self._steps.values())
            stages = [] if idle else await asyncio.gather(*map(self._progress.positions, STAGES))
        except Unavailable:
            self.connected = False
        else:
            self.connected, self._ends = True, ends
            if idle:
                self._as_of = began
            else:
                self._note(began, ends, stages)
        metrics.KAFKA_UP.labels(self._kafka.prefix).set(self.connected)
        metrics.AGE.labels(self._kafka.prefix).set(self.age)
        return self.connected

    def _note(self, began: float, ends: Offsets, stages: Sequence[tuple[Offsets, set[str]]]) -> None:
        sinks = [(self._sinks[node.name].committed, set[str]()) for node in SINKS]
        for node, (positions, notes) in zip((*STAGES, *SINKS), (*stages, *sinks), strict=True):
            step = self._steps[node.name]
            step.lag, seconds = self._backlogs[node.name].measure(began, within(ends, node.reads), positions)
            step.problem = self._backlogs[node.name].stalled(began, within(ends, node.reads), positions)
            step.lag_seconds, step.rescanning = round(seconds, 1), any(notes)
            metrics.LAG.labels(node.name).set(step.lag)
            metrics.LAG_SECONDS.labels(node.name).set(seconds)
        inputs = within(ends, INPUTS.values())
        if self._settler.covers(inputs):
            self._as_of = max(self._as_of, began)
        else:
            unread = {tp: at for positions, _ in stages for tp, at in positions.items() if tp in inputs}
            self._follow(began, timed=not reached(unread, inputs))

    def note_write(self, began: float) -> None:
        """Time a write's way to the sinks, every few seconds at most."""
        if began - self._timed > 3:
            self._follow(began, timed=True)

    def _follow(self, began: float, *, timed: bool) -> None:
        async def walk() -> None:
            await self._settler.settle()
            self._as_of = max(self._as_of, began)
            if timed:
                self._timed = began
                metrics.SEARCHABLE_SECONDS.observe(time.time() - began)

        if not self._walk or self._walk.done():
            self._walk = asyncio.create_task(walk())

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._kafka, timeout=5)

    def letters(self, before: dict[int, int]) -> Iterator[Filed]:
        with self._reading:
            spans = self._reader.spans([DEAD_LETTERS.name], committed=True)
        newest = [
            self._reader.backwards(tp, range(span.start, min(span.stop, before.get(tp[1], span.stop))))
            for tp, span in spans.items()
        ]
        merged = heapq.merge(*newest, key=lambda message: -message.timestamp)
        while True:
            with self._reading:
                message = next(merged, None)
            if message is None:
                return
            if filed := _filed(message):
                yield filed

    def letter(self, partition: int, offset: int) -> Filed | None:
        tp = (DEAD_LETTERS.name, partition)
        with self._reading:
            if offset not in self._reader.spans([DEAD_LETTERS.name], committed=True).get(tp, ()):
                return None
            found = list(chain.from_iterable(self._reader.read(tp, range(offset, offset + 1))))
        return _filed(found[0]) if found else None

    def replay(self, letters: Sequence[DeadLetter]) -> list[str | None]:
        def since(topic: str, partition: int, offset: int) -> Iterator[Message]:
            span = self._reader.spans([topic])[topic, partition]
            return chain.from_iterable(self._reader.read((topic, partition), range(max(offset, span.start), span.stop)))

        with self._reading:
            messages, reasons = letter_messages(letters, self._kafka, since)
        self._publisher.send(messages)
        return reasons

    def close(self) -> None:
        self._membership.close()
        if self._walk:
            self._walk.cancel()


def _filed(message: Message) -> Filed | None:
    with suppress(Refused):  # someone else wrote to the topic
        for letter in DEAD_LETTERS.decode(message):
            return Filed(message.partition, message.offset, message.timestamp, letter)
    return None
