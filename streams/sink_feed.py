"""One sink on Kafka: every partition of its topics, from the offsets that it stored itself."""

import logging
import time

from confluent_kafka import OFFSET_BEGINNING

from sinks.settings import StorageSettings
from sinks.sink import make_sink, open_store
from streams import changelog, metrics
from streams.intake import IDLE_SECONDS, LINGER_SECONDS, Batch, Intake
from streams.isolation import Decode
from streams.sink_task import apply_batch
from streams.turns import turn
from topics import clients
from topics.errors import Damaged
from topics.graph import Node
from topics.publisher import Offsets, Publisher
from topics.settings import KafkaSettings, Settings
from topics.settling import reached
from topics.topic import Topic

log = logging.getLogger(__name__)

# RocksDB writes hold the GIL, and queries wait meanwhile.
_BATCH_MESSAGES, _BATCH_BYTES = 2000, 2 * 2**20


class SinkFeed:
    """One thread polls and runs; others may read `positions` and `caught_up`."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        topic_ids: dict[str, str],
        publisher: Publisher,
        decode: Decode = Topic.decode,
    ) -> None:
        self.node, self._publisher, self._decode = node, publisher, decode
        kafka, store = settings.get(KafkaSettings), open_store(node.name, settings)
        self._identity = ",".join(topic_ids[topic.name] for topic in node.reads)
        self._backlog = changelog.end_offsets(kafka, [(t.name, p) for t in node.reads for p in range(kafka.partitions)])
        mark = store.mark
        self.positions: Offsets = {(topic, p): at for topic, p, at in mark.get("positions", [])}
        ahead, behind = not reached(self._backlog, self.positions), not self.caught_up
        if reason := changelog.why_unusable(mark, self._identity, ahead, behind):
            log.warning("Wiping %s: %s.", store.path, reason)
            store.wipe()
            self.positions = {}
        self.stored_at: float = store.mark.get("time", time.time())  # when its tables last moved before this start
        self.sink = make_sink(node.name, store, settings)
        batch_bytes = min(_BATCH_BYTES, settings.get(StorageSettings).batch_bytes)
        self._intake = Intake(clients.consumer(kafka, "serve"), kafka, _BATCH_MESSAGES, batch_bytes)
        self._intake.seek((place, self.positions.get(place, _start(end))) for place, end in self._backlog.items())
        self._restless = True
        metrics.declare(node.name)

    @property
    def caught_up(self) -> bool:
        """It holds all that Kafka held when it started."""
        return reached(self.positions, self._backlog)

    def poll(self) -> Batch | None:
        if damage := self.sink.store.damage:  # a query may have met it
            raise Damaged(f"{self.sink.store.path} is damaged: {damage}")
        batch = self._intake.poll(0 if self._restless else IDLE_SECONDS, LINGER_SECONDS)
        self._restless = self.sink.maintain()
        return None if reached(self.positions, batch.ends) else batch

    def run(self, batch: Batch) -> None:
        positions = self.positions | batch.ends
        mark = {"log": self._identity, "positions": [(*p, at) for p, at in positions.items()], "time": time.time()}
        with turn(batch.messages), metrics.BATCH_SECONDS.labels(self.node.name).time():
            apply_batch(self.node, self.sink, batch.messages, mark, self._publisher.send, self._decode)
        self.positions = positions

    def close(self) -> None:
        self._intake.consumer.close()
        self.sink.close()


def _start(end: int) -> int:
    """Asking the broker where an empty partition begins would wait behind the first fetch."""
    return OFFSET_BEGINNING if end else 0
