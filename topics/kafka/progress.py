"""How far the topics reach and how far the stages have come, as Kafka tells it."""

import asyncio
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from confluent_kafka import Consumer, IsolationLevel, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, ListOffsetsResultInfo, OffsetSpec

from topics.errors import Unavailable
from topics.graph import Job, Node
from topics.kafka import clients
from topics.kafka.publisher import Offsets
from topics.settings import KafkaSettings
from topics.topic import Topic

BUSY, RECOMPUTING = "busy", "recomputing"
"""The metadata of a stage's committed offsets during a rescan, which is work that no message stands for.

A write may have caused the first. The second is for a new release or a clustering run, and no write waits for it.
"""


def answered(answer: ListOffsetsResultInfo) -> ListOffsetsResultInfo:
    """When a broker hangs, the admin client reports success with a negative offset in place of a timeout."""
    if answer.offset < 0:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
    return answer


class Progress:
    def __init__(self, kafka: KafkaSettings, timeout: float = 5) -> None:
        self._kafka, self._timeout = kafka, timeout
        self._admin = clients.admin(kafka)
        self._consumers: dict[str, Consumer] = {}
        self._threads, self._opening = ThreadPoolExecutor(8, "progress"), threading.Lock()

    async def ends(self, topics: Iterable[Topic[Any]]) -> Offsets:
        """The high watermarks, open transactions included."""
        wanted = {tp: OffsetSpec.latest() for tp in self._tps(topics)}
        admin = self._admin
        futures = admin.list_offsets(
            wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=self._timeout
        )
        try:
            found = await self._results(admin, futures.values())
            return {self._short(tp): answered(end).offset for tp, end in zip(futures, found, strict=True)}
        except KafkaException as error:
            if admin is self._admin:  # it would go on asking the old leader, under the old epoch
                self._admin = clients.admin(self._kafka)
            raise self._silence(error) from None

    async def positions(self, stage: Node) -> tuple[Offsets, set[str]]:
        """A stage's committed offsets, and their metadata."""
        tps = await asyncio.get_running_loop().run_in_executor(self._threads, self._committed, stage)
        return {self._short(p): max(p.offset, 0) for p in tps}, {p.metadata or "" for p in tps}

    async def outcome(self, job: Job) -> tuple[int, str | None]:
        """The offset up to which a job's requests are done, and why the last of them was given up, if it was."""
        group = Node(job.name, (job.requests,))
        first, *_ = await asyncio.get_running_loop().run_in_executor(self._threads, self._committed, group)
        return max(first.offset, 0), first.metadata or None

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for consumer in self._consumers.values():
            consumer.close()

    def _committed(self, stage: Node) -> list[TopicPartition]:
        with self._opening:
            if stage.name not in self._consumers:
                self._consumers[stage.name] = clients.group_observer(self._kafka, stage.name)
        consumer = self._consumers[stage.name]
        try:
            tps: list[TopicPartition] = consumer.committed(self._tps(stage.reads), self._timeout)
            if failure := next((tp.error for tp in tps if tp.error), None):
                raise KafkaException(failure)
        except KafkaException as error:
            raise self._silence(error) from None
        finally:
            consumer.consume(100, 0)  # its reports of lost connections would pile up
        return tps

    def _silence(self, error: KafkaException) -> Unavailable:
        return Unavailable(f"Kafka at {self._kafka.brokers} does not answer: {error.args[0].str()}")

    async def _results(self, admin: AdminClient, futures: Iterable[Any]) -> list[Any]:
        # The client completes its futures from C and cannot cope with one that was cancelled, hence the shield.
        answers = asyncio.gather(*map(asyncio.wrap_future, futures), return_exceptions=True)
        answers.add_done_callback(lambda _: admin.poll(0))
        results = await asyncio.shield(answers)
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return results

    def _tps(self, topics: Iterable[Topic[Any]]) -> list[TopicPartition]:
        return [TopicPartition(self._kafka.name(t.name), p) for t in topics for p in range(self._kafka.partitions)]

    def _short(self, tp: TopicPartition) -> tuple[str, int]:
        return tp.topic.removeprefix(self._kafka.name("")), tp.partition
