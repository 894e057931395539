"""The in-process runner: the same stages and sinks, with queues in place of Kafka."""

import asyncio
import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from processors.state.settings import StorageSettings
from processors.state.store import Store
from sinks.job import Flow, run_job
from sinks.sink import make_sink, open_store
from streams.runtime.partition import StagePartition
from streams.runtime.sink_task import apply_batch
from topics.catalogue import DEAD_LETTERS
from topics.dead_letters import DeadLetter
from topics.events import Kind
from topics.graph import JOBS, SINKS, STAGES, Job, Node
from topics.kafka.publisher import Offsets, Rejection, prepare
from topics.settings import KafkaSettings, Settings
from topics.topic import Message


class LocalRunner:
    """Keeps its tables under `storage.data`, and its messages only until they are read."""

    def __init__(
        self,
        settings: Settings,
        *,
        stages: Sequence[Node] = STAGES,
        sinks: Sequence[Node] = SINKS,
        jobs: Sequence[Job] = JOBS,
        batch_messages: int = 5000,
    ) -> None:
        self.settings, self._kafka, self._batch_messages = settings, settings.get(KafkaSettings), batch_messages
        storage = settings.get(StorageSettings)
        folder = Path(storage.data, "stages")
        self.tasks = {
            (node.name, p): StagePartition(node, p, Store(folder / f"{node.name}-{p}", storage.tables_mb), settings)
            for node in stages
            for p in range(self._kafka.partitions)
        }
        self.sinks = {node.name: make_sink(node.name, open_store(node.name, settings), settings) for node in sinks}
        self.job_sinks = {job.name: make_sink(job.name, open_store(job.name, settings), settings) for job in jobs}
        self._job_threads = {job.name: ThreadPoolExecutor(1, job.name) for job in jobs}
        self.dead_letters: list[DeadLetter] = []
        self._nodes = [*stages, *sinks, *jobs]
        self._queues: dict[tuple[str, str, int], deque[Message]] = defaultdict(deque)
        self._ends: Offsets = defaultdict(int)
        self._lock = threading.RLock()

    def publish(self, kind: Kind, events: Iterable[object]) -> list[Rejection]:
        messages, rejected = prepare(kind, enumerate(events, 1), self._kafka)
        self.send(messages)
        return rejected

    def send(self, messages: Iterable[Message]) -> Offsets:
        now, written = int(time.time() * 1000), {}
        with self._lock:
            for message in messages:
                tp = (message.topic, message.partition)
                stamped = replace(message, offset=self._ends[tp], timestamp=message.timestamp or now)
                written[tp] = self._ends[tp] = stamped.offset + 1
                if message.topic == DEAD_LETTERS.name:
                    self.dead_letters += DEAD_LETTERS.decode(stamped)
                for node in self._nodes:
                    if any(topic.name == message.topic for topic in node.reads):
                        self._queues[node.name, *tp].append(stamped)
        return written

    def step(self, rng: random.Random | None = None) -> bool:
        """Run one batch, the furthest upstream or else a random one of random size. False when all has settled."""
        with self._lock:
            waiting = [
                (node, topic.name, p)
                for node in self._nodes
                for topic in node.reads
                for p in range(self._kafka.partitions)
                if self._queues[node.name, topic.name, p]
                or ((node.name, p) in self.tasks and self.tasks[node.name, p].busy)
            ]
            if not waiting:
                return False
            node, name, partition = rng.choice(waiting) if rng else waiting[0]
            queue = self._queues[node.name, name, partition]
            size = rng.choice((1, 2, 7, self._batch_messages)) if rng else self._batch_messages
            messages = [queue.popleft() for _ in range(min(size, len(queue)))]
            if sink := self.sinks.get(node.name) or self.job_sinks.get(node.name):
                apply_batch(node, sink, messages, None, self.send)
                sink.maintain()
            else:
                task = self.tasks[node.name, partition]
                self.send(task.compute(messages))
                task.commit()
            return True

    def settle(self, rng: random.Random | None = None) -> None:
        while self.step(rng):
            pass

    def submit(self, job: Job, request: object) -> Future[None]:
        """Run a long job in its own thread, after the requests before this one."""
        sink, flow = self.job_sinks[job.name], Flow(self.send, self.settle, self.settle)
        return self._job_threads[job.name].submit(run_job, job.name, sink, request, flow)

    def close(self) -> None:
        for thread in self._job_threads.values():
            thread.shutdown(cancel_futures=True)
        for task in self.tasks.values():
            task.store.close()
        for sink in (*self.sinks.values(), *self.job_sinks.values()):
            sink.close()


class LocalGateway:
    """Lets the query service run on a LocalRunner. Nothing moves until someone waits for it."""

    def __init__(self, runner: LocalRunner) -> None:
        self._runner = runner

    async def send(self, messages: Sequence[Message]) -> Offsets:
        return self._runner.send(messages)

    async def settle(self, write: Offsets | None, timeout: float, *, recomputing: bool = False) -> None:
        self._runner.settle()

    async def settle_hop(self, stage: str, sink: str, timeout: float) -> None:
        self._runner.settle()

    async def request(self, job: Job, request: object, *, wait: bool) -> None:
        done = self._runner.submit(job, request)
        if wait:
            await asyncio.wrap_future(done)

    async def check(self, writes: bool) -> None:
        """There is nothing that could be down."""
