"""The query service's way to Kafka."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from processors.state.settings import StorageSettings
from streams.monitoring.loss_watch import LossWatch
from streams.monitoring.monitor import KafkaMonitor
from streams.runtime.sink_loop import SinkLoop
from streams.sink_view import SinkView
from topics.catalogue import INPUTS, REVIEWS
from topics.errors import Unavailable
from topics.graph import SINKS, Job
from topics.kafka.progress import Progress
from topics.kafka.provision import retired_topics
from topics.kafka.publisher import Offsets, Publisher
from topics.kafka.settling import Settler
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

_INPUTS = {topic.name for topic in INPUTS.values()}


class KafkaGateway:
    def __init__(
        self, settings: Settings, topic_ids: dict[str, str], progress: Progress, remote: Mapping[str, SinkView]
    ) -> None:
        """`remote` are the sinks that the workers run. It makes a poll loop for each of the others."""
        kafka = settings.get(KafkaSettings)
        self._publisher = Publisher(kafka)
        self.progress = progress
        own = (node for node in SINKS if node.name not in remote)
        self.loops = {node.name: SinkLoop(node, settings, topic_ids, self._publisher) for node in own}
        self.sinks: dict[str, SinkView] = {**self.loops, **remote}
        marks = Path(settings.get(StorageSettings).data) / "log-ends.json"
        self._watch = LossWatch(kafka, self.progress, marks, topic_ids)
        self.monitor = KafkaMonitor(kafka, self.sinks, self._publisher, self.progress, self._watch)
        self._settler = Settler(self.progress, lambda name, ends: self.sinks[name].shown(ends))
        self._watch.on_truncation.append(self._settler.forget)
        self._upgrading = bool(retired_topics(kafka))
        self._senders = ThreadPoolExecutor(16, "send")  # writes that wait for Kafka must not take the readers' threads

    async def send(self, messages: Sequence[Message]) -> Offsets:
        began = time.time()
        if not self.monitor.connected:  # fails within seconds, where the producer would keep trying
            await self.progress.ends([REVIEWS])
        known = self._watch.known
        offsets = await asyncio.get_running_loop().run_in_executor(self._senders, self._publisher.send, messages)
        self._watch.note_write(known, offsets)
        if messages and messages[0].topic in _INPUTS:
            self.monitor.note_write(began)
        return offsets

    async def settle(self, write: Offsets | None, timeout: float, *, recomputing: bool = False) -> None:
        try:
            await asyncio.wait_for(self._settler.settle_all() if recomputing else self._settler.settle(write), timeout)
        except TimeoutError:
            late = self._settler.waiting_for if self.monitor.connected else "Kafka does not answer, and the flow"
            raise TimeoutError(f"{late or 'The flow'} has not caught up after {timeout:g} seconds") from None

    async def settle_hop(self, stage: str, sink: str, timeout: float) -> None:
        try:
            await asyncio.wait_for(self._settler.settle_hop(stage, sink), timeout)
        except TimeoutError:
            raise TimeoutError(f"{stage} and {sink} have not caught up after {timeout:g} seconds") from None

    async def request(self, job: Job, request: object, *, wait: bool) -> None:
        (end,) = (await self.send([Message(job.requests.name, 0, None, job.requests.encode(request))])).values()
        done, problem, pause = 0, None, 0.05
        while wait and done < end:
            await asyncio.sleep(pause := min(1.1 * pause, 2))
            with suppress(Unavailable):
                done, problem = await self.progress.outcome(job)
        if problem:
            raise Unavailable(problem)

    async def check(self, writes: bool) -> None:
        if self._upgrading and not self._settler.has_settled:  # the ratings are not counted yet
            try:
                await self.settle(None, 1)
            except TimeoutError:
                raise Unavailable(f"Upgrading from format 1: waiting for {self._settler.waiting_for}.") from None
        if behind := [name for name, sink in self.sinks.items() if not sink.caught_up]:
            problem = next(filter(None, (self.sinks[name].problem for name in behind)), None)
            raise Unavailable(problem or f"Still catching up: {', '.join(behind)}.")
        if writes:
            await self.progress.ends([REVIEWS])

    def close(self) -> None:
        self.monitor.close()
        self._watch.save()
        self._senders.shutdown(wait=False, cancel_futures=True)
        self._publisher.close()
        self.progress.close()
