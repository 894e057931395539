"""One stage on Kafka: its place in the consumer group, and a stream task for each partition that it is given."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from processors.state.settings import StorageSettings
from streams.fetcher.fetcher import Fetcher
from streams.monitoring import metrics
from streams.monitoring.stage_health import StageHealth
from streams.runtime.consumer import IDLE_SECONDS, Batch, BatchConsumer, PositionInDoubt
from streams.runtime.error_limit import ErrorLimit, TooManyErrors
from streams.runtime.pacing import pacing
from streams.runtime.takeover import InputExpired
from streams.runtime.transaction import StreamTask
from streams.settings import WorkerSettings
from topics.errors import MolvaError, Unavailable
from topics.graph import Node
from topics.kafka import clients
from topics.kafka.acls import denied
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

_BLOCKED_SECONDS, _REJOIN_SECONDS = 10, 30
_MOST_BATCHES = 12


class StageLoop:
    """All calls come from one thread."""

    def __init__(
        self, node: Node, settings: Settings, topic_ids: dict[str, str], fetcher: Fetcher | None = None
    ) -> None:
        self.node, self._settings, self._topic_ids, self._fetcher = node, settings, topic_ids, fetcher
        self._kafka, self._about = settings.get(KafkaSettings), {"stage": node.name}
        self._blocked_until, self._replaced_at = 0.0, -math.inf
        self._health = StageHealth(node.name, self._kafka)
        self._limit = ErrorLimit(settings.get(WorkerSettings).max_error_share)
        self._assigned: set[int] = set()
        self._tasks: dict[int, StreamTask] = {}
        self._join()
        metrics.declare(node.name)

    def poll(self) -> Batch | None:
        """The next batch, if there is anything to commit."""
        commit_needed = any(task.commit_needed for task in self._tasks.values())
        # Polling comes first, so that a worker that has lost its partitions learns it before it fences their new task.
        try:
            batch = self._batches.poll(0 if commit_needed else IDLE_SECONDS if self._tasks else 0.2, pacing.linger)
        except PositionInDoubt as cause:
            log.info("%s: checking its offsets again. %s", self.node.name, cause, extra=self._about)
            self._release()
            return None
        except Unavailable as failure:
            self._rejoin(failure)
            return None
        if self._assigned and not self._tasks:
            try:
                if time.monotonic() >= self._blocked_until:
                    self._take_over()
            except InputExpired as expired:
                self._block(expired)
            except (KafkaException, Unavailable, PositionInDoubt) as error:
                self._start_over(error)
            return None
        moved = any(p in self._tasks and end > self._tasks[p].positions[t] for (t, p), end in batch.ends.items())
        return batch if moved or commit_needed else None

    def run(self, batch: Batch) -> None:
        """One partition commits while the next is computed."""
        try:
            timed = metrics.BATCH_SECONDS.labels(self.node.name).time()
            with timed, pacing.running(len(self._tasks)), ExitStack() as committing:
                for partition, task in self._tasks.items():
                    positions = {t: max(at, batch.ends.get((t, partition), 0)) for t, at in task.positions.items()}
                    if positions != task.positions or task.commit_needed:
                        messages = [message for message in batch.messages if message.partition == partition]
                        group = self._batches.consumer.consumer_group_metadata()
                        committing.callback(task.start(messages, positions, group, self._limit))
        except TooManyErrors as errors:
            self._block(errors)
        except (KafkaException, Unavailable) as error:
            metrics.ABORTS.labels(self.node.name).inc()
            self._start_over(error)
        else:
            self._health.committed(self._assigned, records=bool(batch.messages))

    def close(self) -> None:
        self._release()
        self._batches.consumer.close()

    def _join(self) -> None:
        kafka, worker = self._kafka, self._settings.get(WorkerSettings)
        consumer = clients.consumer(kafka, self.node.name, clients.range_membership(worker.member))
        affordable = self._settings.get(StorageSettings).batch_bytes // self.node.weight
        # Partitions are computed one after another, so each may have a whole batch waiting.
        batch_bytes, shares = min(worker.batch_bytes, affordable), min(kafka.partitions, _MOST_BATCHES)
        self._batches = BatchConsumer(consumer, kafka, worker.batch_messages, batch_bytes, shares)
        names = [kafka.name(topic.name) for topic in self.node.reads]
        consumer.subscribe(names, on_assign=self._on_assign, on_revoke=self._on_revoke, on_lost=self._on_revoke)

    def _rejoin(self, failure: Unavailable) -> None:
        """A named member whose session ends while its coordinator moves is fenced, as if it had a namesake."""
        if time.monotonic() - self._replaced_at < _REJOIN_SECONDS:
            raise MolvaError(f"{self.node.name}: {failure}. Does another worker have the same worker.member?")
        log.warning("%s: joining its group again. %s", self.node.name, failure, extra=self._about)
        self.close()
        self._assigned, self._replaced_at = set(), time.monotonic()
        self._join()

    def _take_over(self) -> None:
        if max(self._assigned) >= self._kafka.partitions:
            raise MolvaError(
                f"A topic that {self.node.name} reads was given more than {self._kafka.partitions} partitions, and "
                "state is tied to its partition: resize with `molva rebuild --partitions`."
            )
        with ThreadPoolExecutor(8) as pool:
            opening = {
                p: pool.submit(StreamTask, self.node, p, self._settings, self._topic_ids, self._fetcher)
                for p in self._assigned
            }
        self._tasks = {p: future.result() for p, future in opening.items() if not future.exception()}
        for future in opening.values():
            future.result()
        positions = {(t, p): at for p, task in self._tasks.items() for t, at in task.positions.items()}
        self._batches.seek(positions.items(), {k: e for task in self._tasks.values() for k, e in task.epochs.items()})
        log.info("%s: running partitions %s", self.node.name, sorted(self._tasks), extra=self._about)

    def _block(self, cause: InputExpired | TooManyErrors) -> None:
        """Only a person may accept a loss. The worker stays up meanwhile, for the sake of its other stages."""
        self._release()
        self._health.waits(cause, self._assigned)
        self._blocked_until = time.monotonic() + _BLOCKED_SECONDS

    def _start_over(self, error: Exception) -> None:
        code = error.args[0].code() if isinstance(error, KafkaException) else None
        if code == KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
            raise denied("Write", "transactional id", self._kafka.name(f"{self.node.name}-{min(self._assigned)}"))
        if code == KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise denied("Read", "group", self._kafka.name(self.node.name))
        self._release()
        self._health.failed(error, self._assigned)
        time.sleep(1)

    def _release(self) -> None:
        self._batches.seek([])
        self._close_tasks()

    def _close_tasks(self) -> None:
        while self._tasks:
            with suppress(Unavailable):
                self._tasks.popitem()[1].close()

    def _on_assign(self, _: object, tps: list[TopicPartition]) -> None:
        # Nothing is fetched until the changelog has said where to start, and that is read outside this callback.
        self._release()
        self._assigned = {tp.partition for tp in tps}
        self._health.reset()

    def _on_revoke(self, _: object, tps: list[TopicPartition]) -> None:
        self._close_tasks()
        self._assigned = set()
        self._batches.leave()
