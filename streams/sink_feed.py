"""One sink on Kafka: every partition of its topics, from the offsets that it stored itself."""

import logging
import time
from contextlib import closing

from sinks.settings import StorageSettings
from sinks.sink import make_sink, open_store
from streams import changelog, metrics
from streams.error_limit import ErrorLimit, TooManyErrors
from streams.intake import IDLE_SECONDS, LINGER_SECONDS, Batch, Intake, PositionInDoubt
from streams.isolation import Decode
from streams.reader import Reader
from streams.settings import WorkerSettings
from streams.sink_task import apply_batch
from streams.truncation import Fingerprint, find_truncation, fingerprints_after
from streams.turns import turn
from topics import clients
from topics.errors import Damaged, Unavailable
from topics.graph import Node
from topics.notices import report_losses
from topics.publisher import Offsets, Publisher
from topics.settings import KafkaSettings, Settings
from topics.settling import reached
from topics.topic import Topic

log = logging.getLogger(__name__)

# RocksDB writes hold the GIL, and queries wait meanwhile.
_BATCH_MESSAGES, _BATCH_BYTES = 2000, 2 * 2**20
_RETRY_SECONDS = 10


class SinkFeed:
    """One thread polls and runs; others may read `positions`, `caught_up` and `problem`."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        topic_ids: dict[str, str],
        publisher: Publisher,
        decode: Decode = Topic.decode,
    ) -> None:
        self.node, self._publisher, self._decode = node, publisher, decode
        self._kafka, store = settings.get(KafkaSettings), open_store(node.name, settings)
        self._identity = ",".join(topic_ids[topic.name] for topic in node.reads)
        self._limit = ErrorLimit(settings.get(WorkerSettings).max_error_share)
        self.problem: str | None = None  # why it waits
        with closing(Reader(self._kafka)) as reader:
            self._backlog = {place: span.stop for place, span in reader.spans(t.name for t in node.reads).items()}
            mark = store.mark
            self.positions: Offsets = {(topic, p): at for topic, p, at in mark.get("positions", [])}
            self._fingerprints = {(topic, p): Fingerprint(*read) for topic, p, read in mark.get("fingerprints", [])}
            if reason := changelog.why_unusable(mark, self._identity, behind=not self.caught_up):
                log.warning("Wiping %s: %s.", store.path, reason)
                store.wipe()
                self.positions, self._fingerprints = {}, {}
            self.stored_at: float = store.mark.get("time", time.time())  # when its tables last moved before this start
            self.sink = make_sink(node.name, store, settings)
            batch_bytes = min(_BATCH_BYTES, settings.get(StorageSettings).batch_bytes)
            self._intake = Intake(clients.consumer(self._kafka, "serve"), self._kafka, _BATCH_MESSAGES, batch_bytes)
            self._resume(reader)
        self._restless = True
        metrics.declare(node.name)

    @property
    def caught_up(self) -> bool:
        """It holds all that Kafka held when it started."""
        return reached(self.positions, self._backlog)

    def poll(self) -> Batch | None:
        if damage := self.sink.store.damage:  # a query may have met it
            raise Damaged(f"{self.sink.store.path} is damaged: {damage}")
        if self._resume_at is not None and time.monotonic() >= self._resume_at:
            try:
                with closing(Reader(self._kafka, patience=5)) as reader:
                    self._resume(reader)
            except (Unavailable, PositionInDoubt):
                self._pause(1)
        try:
            batch = self._intake.poll(0 if self._restless else IDLE_SECONDS, LINGER_SECONDS)
        except PositionInDoubt:
            self._pause(0)
            return None
        self._restless = self.sink.maintain()
        return None if reached(self.positions, batch.ends) else batch

    def run(self, batch: Batch) -> None:
        positions, fingerprints = self.positions | batch.ends, fingerprints_after(self._fingerprints, batch.messages)
        mark = self._mark(positions, fingerprints)
        try:
            with turn(batch.messages), metrics.BATCH_SECONDS.labels(self.node.name).time():
                apply_batch(self.node, self.sink, batch.messages, mark, self._publisher.send, self._decode, self._limit)
        except TooManyErrors as error:
            log.error("%s waits. %s", self.node.name, error)
            self._pause(_RETRY_SECONDS)
            self.problem = str(error)
        else:
            self.positions, self._fingerprints, self.problem = positions, fingerprints, None
        metrics.FAILING.labels(self.node.name).set(self.problem is not None)

    def close(self) -> None:
        self._intake.consumer.close()
        self.sink.close()

    def _pause(self, seconds: float) -> None:
        self._intake.seek([])
        self._resume_at: float | None = time.monotonic() + seconds

    def _resume(self, reader: Reader) -> None:
        """Where a log has lost its end, go back to the cut, and keep the rows: they may be the last copy."""
        names = [topic.name for topic in self.node.reads]
        epochs, spans = reader.leader_epochs(names), reader.spans(names, committed=True)
        positions, fingerprints, losses = Offsets(), dict(self._fingerprints), []
        for topic in self.node.reads:
            for partition in range(self._kafka.partitions):
                span, position = spans[place := (topic.name, partition)], self.positions.get(place, 0)
                read = fingerprints.get(place) if position else fingerprints.setdefault(place, Fingerprint())
                if truncation := find_truncation(reader, topic, partition, span, position, read):
                    position, fingerprints[place] = truncation.resume, truncation.fingerprint
                    losses.append(truncation.loss)
                    self._backlog = self._backlog | {place: min(span.stop, self._backlog[place])}
                positions[place] = max(position, span.start)
        if losses:
            report_losses(self._kafka, losses)
            self.sink.commit(self._mark(positions, fingerprints))
        self.positions, self._fingerprints, self._resume_at = positions, fingerprints, None
        self._intake.seek(positions.items(), epochs)

    def _mark(self, positions: Offsets, fingerprints: dict[tuple[str, int], Fingerprint]) -> dict[str, object]:
        return {
            "log": self._identity,
            "positions": [(*place, at) for place, at in positions.items()],
            "fingerprints": [(*place, tuple(read)) for place, read in fingerprints.items()],
            "time": time.time(),
        }
