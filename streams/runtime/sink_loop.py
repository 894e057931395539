"""The poll loop of one sink. It reads every partition of the sink's topics, from the offsets in the sink's store."""

import logging
import time
from contextlib import closing

from processors.state.settings import StorageSettings
from sinks.sink import make_sink, open_store, sink_type
from streams.monitoring import metrics
from streams.recovery.truncation import Fingerprint, fingerprints_after, resume_points
from streams.runtime import changelog
from streams.runtime.consumer import IDLE_SECONDS, Batch, BatchConsumer, PositionInDoubt
from streams.runtime.error_limit import ErrorLimit, TooManyErrors
from streams.runtime.pacing import pacing
from streams.runtime.reader import Reader
from streams.runtime.sink_task import apply_batch
from streams.runtime.turns import turn
from streams.settings import WorkerSettings
from topics.errors import Damaged, Unavailable
from topics.graph import Node
from topics.kafka import clients
from topics.kafka.notices import report_losses
from topics.kafka.publisher import Offsets, Publisher
from topics.kafka.settling import reached
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

# RocksDB writes hold the GIL, and queries wait meanwhile.
_BATCH_MESSAGES, _BATCH_BYTES = 4000, 4 * 2**20
_RETRY_SECONDS = 10


class SinkLoop:
    """One thread polls and runs; others may read `positions`, `caught_up` and `problem`."""

    group = None

    def __init__(self, node: Node, settings: Settings, topic_ids: dict[str, str], publisher: Publisher) -> None:
        self.node, self._publisher = node, publisher
        self._kafka, store = settings.get(KafkaSettings), open_store(node.name, settings)
        self._identity = ",".join(topic_ids[topic.name] for topic in node.reads)
        self._limit = ErrorLimit(settings.get(WorkerSettings).max_error_share)
        self.problem: str | None = None  # why it waits
        with closing(Reader(self._kafka)) as reader:
            self._backlog = {tp: span.stop for tp, span in reader.spans(t.name for t in node.reads).items()}
            checkpoint = store.checkpoint
            self.positions: Offsets = {(topic, p): at for topic, p, at in checkpoint.get("positions", [])}
            self._fingerprints = {
                (topic, p): Fingerprint(*read) for topic, p, read in checkpoint.get("fingerprints", [])
            }
            reason = changelog.why_unusable(checkpoint, self._identity, behind=not self.caught_up)
            if checkpoint and checkpoint.get("layout", 1) != sink_type(node.name).layout:
                reason = "this release stores its rows in another way"
            if reason:
                log.warning("Wiping %s: %s.", store.path, reason)
                store.wipe()
                self.positions, self._fingerprints = {}, {}
            self.stored_at: float = store.checkpoint.get("time", time.time())  # its last write before this start
            self.sink = make_sink(node.name, store, settings)
            batch_bytes = min(_BATCH_BYTES, settings.get(StorageSettings).batch_bytes)
            self._batches = BatchConsumer(
                clients.consumer(self._kafka, "serve"), self._kafka, _BATCH_MESSAGES, batch_bytes
            )
            self._resume(reader)
        self._maintaining = True
        metrics.declare(node.name)

    @property
    def caught_up(self) -> bool:
        """Whether the sink has read all that Kafka held when this process started."""
        return reached(self.positions, self._backlog)

    @property
    def committed(self) -> Offsets:
        return self.positions

    async def shown(self, ends: Offsets) -> Offsets:
        return self.positions

    def poll(self) -> Batch | None:
        if damage := self.sink.store.damage:  # a query may have met it
            raise Damaged(f"{self.sink.store.path} is damaged: {damage}")
        if self._resume_at is not None and time.monotonic() >= self._resume_at:
            try:
                with closing(Reader(self._kafka, timeout=5)) as reader:
                    self._resume(reader)
            except (Unavailable, PositionInDoubt):
                self._pause(1)
        try:
            batch = self._batches.poll(0 if self._maintaining else IDLE_SECONDS, pacing.linger)
        except PositionInDoubt:
            self._pause(0)
            return None
        self._maintaining = self.sink.maintain()
        return None if reached(self.positions, batch.ends) else batch

    def run(self, batch: Batch) -> None:
        positions, fingerprints = self.positions | batch.ends, fingerprints_after(self._fingerprints, batch.messages)
        checkpoint = self._checkpoint(positions, fingerprints)
        try:
            with (
                turn(batch.messages),
                pacing.running(),
                metrics.BATCH_SECONDS.labels(self.node.name).time(),
            ):
                apply_batch(self.node, self.sink, batch.messages, checkpoint, self._publisher.send, self._limit)
        except TooManyErrors as error:
            log.error("%s waits. %s", self.node.name, error)
            self._pause(_RETRY_SECONDS)
            self.problem = str(error)
        else:
            self.positions, self._fingerprints, self.problem = positions, fingerprints, None
        metrics.FAILING.labels(self.node.name).set(self.problem is not None)

    def close(self) -> None:
        self._batches.consumer.close()
        self.sink.close()

    def _pause(self, seconds: float) -> None:
        self._batches.seek([])
        self._resume_at: float | None = time.monotonic() + seconds

    def _resume(self, reader: Reader) -> None:
        """Seek to the stored offsets, or to the cut in a truncated log. The rows stay, as they may be the last copy."""
        positions, fingerprints, losses, epochs = resume_points(
            reader, self.node.reads, self._backlog, self.positions, self._fingerprints
        )
        if losses:
            spans, cut = (
                reader.spans((loss.topic for loss in losses), committed=True),
                [(x.topic, x.partition) for x in losses],
            )
            self._backlog = self._backlog | {tp: min(spans[tp].stop, self._backlog[tp]) for tp in cut}
            report_losses(self._kafka, losses)
            self.sink.commit(self._checkpoint(positions, fingerprints))
        self.positions, self._fingerprints, self._resume_at = positions, fingerprints, None
        self._batches.seek(positions.items(), epochs)

    def _checkpoint(self, positions: Offsets, fingerprints: dict[tuple[str, int], Fingerprint]) -> dict[str, object]:
        return {
            "log": self._identity,
            "layout": self.sink.layout,
            "positions": [(*tp, at) for tp, at in positions.items()],
            "fingerprints": [(*tp, tuple(read)) for tp, read in fingerprints.items()],
            "time": time.time(),
        }
