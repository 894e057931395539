"""A worker's place in the consumer group of one generation."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import msgspec
from confluent_kafka import KafkaException, TopicPartition

from sinks.opensearch.generations import Generation, Generations
from streams.monitoring import metrics
from streams.opensearch.task import FeedTask
from streams.recovery.truncation import Fingerprint, fingerprints_after, resume_points
from streams.runtime.consumer import Batch, BatchConsumer, PositionInDoubt
from streams.runtime.error_limit import ErrorLimit, TooManyErrors
from streams.runtime.pacing import pacing
from streams.runtime.reader import Reader, TopicPartitionId
from streams.settings import WorkerSettings
from topics.errors import Unavailable
from topics.graph import Node
from topics.kafka import clients
from topics.kafka.notices import report_losses
from topics.kafka.publisher import Offsets
from topics.kafka.settling import reached
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 10

_Checkpoint = tuple[Offsets, dict[TopicPartitionId, Fingerprint]]


class GroupMember:
    """It commits offsets once OpenSearch has acknowledged all before them, and goes back to those after a failure."""

    def __init__(
        self,
        node: Node,
        generations: Generations,
        generation: Generation,
        settings: Settings,
        send: Callable[[list[Message]], object],
    ) -> None:
        self._node, self._connection, self._indexes = node, generations.connection, generations.indexes(generation)
        self._kafka, self._worker, self._send = settings.get(KafkaSettings), settings.get(WorkerSettings), send
        self._group, self._limit = generations.group(generation), ErrorLimit(self._worker.max_error_share)
        self.assigned: set[TopicPartitionId] = set()
        self.problem: Exception | None = None  # the last failure, until a batch is committed again
        self._task: FeedTask[_Checkpoint] | None = None
        self._positions, self._fingerprints = Offsets(), dict[TopicPartitionId, Fingerprint]()
        self._resume_at, self._pause = 0.0, 0.0
        self._join()

    def poll(self, timeout: float) -> Batch | None:
        busy = self._task is not None and self._task.busy
        try:
            batch = self._batches.poll(0 if busy else timeout if self._task else min(timeout, 0.2), pacing.linger)
        except PositionInDoubt:
            self._release()
            return None
        except Unavailable as failure:  # as when a named member is fenced
            log.warning("%s: joining its group again. %s", self._group, failure)
            self.close()
            self._join()
            return None
        if self._task and not reached(self._positions, batch.ends):
            return batch
        with self._starting_over_on_failure():
            if self._task:
                self._commit(self._task.acknowledged())
            elif self.assigned and time.monotonic() >= self._resume_at:
                self._resume()
        return None

    def run(self, batch: Batch) -> None:
        """OpenSearch indexes one batch while the next is read."""
        if not (task := self._task):
            return
        self._positions = self._positions | batch.ends
        self._fingerprints = fingerprints_after(self._fingerprints, batch.messages)
        with self._starting_over_on_failure(), metrics.BATCH_SECONDS.labels(self._node.name).time():
            task.start(batch.messages, (self._positions, self._fingerprints))
            self._commit(task.acknowledged(leaving=1))

    def close(self) -> None:
        self._release()
        self._batches.consumer.close()

    def _join(self) -> None:
        self.assigned, worker = set(), self._worker
        consumer = clients.consumer(self._kafka, self._group, clients.range_membership(worker.member))
        self._batches = BatchConsumer(consumer, self._kafka, worker.batch_messages, worker.batch_bytes)
        names = [self._kafka.name(topic.name) for topic in self._node.reads]
        consumer.subscribe(names, on_assign=self._on_assign, on_revoke=self._on_revoke, on_lost=self._on_revoke)

    def _resume(self) -> None:
        tps = list(self.assigned)
        stored = self._batches.consumer.committed([TopicPartition(self._kafka.name(t), p) for t, p in tps], 30)
        if failure := next((one.error for one in stored if one.error), None):
            raise KafkaException(failure)
        committed = {tp: one for tp, one in zip(tps, stored, strict=True) if one.offset >= 0}
        positions = {tp: one.offset for tp, one in committed.items()}
        read = {
            tp: msgspec.json.decode(one.metadata, type=Fingerprint) for tp, one in committed.items() if one.metadata
        }
        with closing(Reader(self._kafka, timeout=5)) as reader:
            resumed = resume_points(reader, self._node.reads, self.assigned, positions, read)
        report_losses(self._kafka, resumed.losses)
        self._positions, self._fingerprints = resumed.positions, resumed.fingerprints
        if any(at != positions.get(tp, 0) for tp, at in self._positions.items()):
            self._commit(iter([(self._positions, self._fingerprints)]))
        self._batches.seek(self._positions.items(), resumed.epochs)
        self._task = FeedTask(self._node, self._connection, self._indexes, self._send, self._limit)

    def _commit(self, checkpoints: Iterator[_Checkpoint]) -> None:
        for positions, fingerprints in checkpoints:
            notes = {tp: msgspec.json.encode(fingerprint).decode() for tp, fingerprint in fingerprints.items()}
            offsets = [
                TopicPartition(self._kafka.name(t), p, at, notes.get((t, p), "")) for (t, p), at in positions.items()
            ]
            answers = self._batches.consumer.commit(offsets=offsets, asynchronous=False)
            if failure := next((one.error for one in answers if one.error), None):
                raise KafkaException(failure)
            self.problem, self._pause = None, 0

    @contextmanager
    def _starting_over_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (KafkaException, PositionInDoubt) as error:  # mostly a rebalance
            log.info("%s: going back to its committed offsets. %s", self._group, error)
            self._wait()
        except (Unavailable, TooManyErrors) as error:
            if str(error) != str(self.problem):
                log.error("%s waits. %s", self._node.name, error, extra={"stage": self._node.name})
            self.problem = error.with_traceback(None)
            self._wait()

    def _wait(self) -> None:
        metrics.ABORTS.labels(self._node.name).inc()
        self._release()
        self._pause = min(2 * self._pause or 0.5, _LONGEST_PAUSE)
        self._resume_at = time.monotonic() + self._pause

    def _release(self) -> None:
        self._batches.seek([])
        self._close_task()

    def _close_task(self) -> None:
        if self._task:
            self._task.close()
        self._task = None

    def _on_assign(self, _: Any, tps: list[TopicPartition]) -> None:
        self._release()
        self.assigned, self._resume_at = {(tp.topic.removeprefix(self._kafka.name("")), tp.partition) for tp in tps}, 0

    def _on_revoke(self, _: Any, tps: list[TopicPartition]) -> None:
        self._close_task()
        self.assigned, self.problem = set(), None
        self._batches.leave()
