"""A query replica and workers that run only the OpenSearch sinks, all children of this process."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from confluent_kafka import TopicPartition

from ops.bench import Options
from ops.client import Client
from ops.local.claims import free_port
from ops.local.opensearch import LocalCluster
from ops.local.supervisor import Child, stop_children
from ops.settings import HANDOVER
from sinks.opensearch.generations import Generation, Generations, drop_installation, installation_name
from topics.catalogue import DOCUMENTS
from topics.errors import MolvaError
from topics.kafka import clients
from topics.kafka.provision import ensure_topics
from topics.kafka.publisher import produce
from topics.reviews import ReviewDocument
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

_START_SECONDS, _LOAD_SECONDS = 240, 3600
_RESTING_CORES = 0.1


class Role(Child):
    """A `molva serve` or a `molva worker`, with a port and a data directory of its own."""

    def __init__(self, name: str, command: str, settings: Settings, folder: Path) -> None:
        port, self.data = free_port(), folder / name
        own = settings.overlay(
            storage={"data": str(self.data)},
            worker={"member": name, "metrics_port": port, "stages": ["opensearch"]},
            service={"port": port},
        )
        arguments = [sys.executable, "-P", "-m", "ops", command]
        super().__init__(name, arguments, {HANDOVER: json.dumps(own.values)}, folder / f"{name}.log", folder)
        self.client = Client(f"127.0.0.1:{port}", timeout=120)


def process_of(child: Child) -> psutil.Process:
    assert child.process
    return psutil.Process(child.process.pid)


def cpu_seconds(*children: Child) -> float:
    return sum(sum(process_of(child).cpu_times()[:2]) for child in children)


def message_of(review: ReviewDocument, partitions: int) -> Message:
    key = f"review:{review.id}"
    return Message(DOCUMENTS.name, clients.partition_of(key, partitions), key.encode(), DOCUMENTS.encode(review))


class Installation:
    def __init__(self, settings: Settings, folder: Path, cluster: LocalCluster, sinks: int) -> None:
        self.settings, self.folder, self.cluster, self.kafka = settings, folder, cluster, settings.get(KafkaSettings)
        self.name = installation_name(self.kafka, ensure_topics(self.kafka, _START_SECONDS))
        self.generations = Generations(cluster.connection, self.name, "documents")
        self.replica = Role("replica", "serve", settings, folder)
        self.sinks = [Role(f"sink-{n}", "worker", settings, folder) for n in range(sinks)]
        self.children = [self.replica, *self.sinks]
        self._producer = clients.producer(self.kafka, {"transactional.id": self.kafka.name("benchmark")})
        self._producer.init_transactions(_START_SECONDS)
        self._ends = dict[int, int]()

    @property
    def generation(self) -> Generation:
        generation = self.generations.read()[0].serving
        assert generation
        return generation

    def start(self) -> None:
        for child in self.children:
            child.start()
        self.until(lambda: self.replica.client.get("/readyz"), "the replica")
        self.until(lambda: len(self.partitions_by_sink()) == len(self.sinks), "every sink to get partitions")

    def partitions_by_sink(self) -> dict[str, int]:
        (step,) = (one for one in self.replica.client.get("/v1/status")["stages"] if one["name"] == "documents")
        return {owner["name"]: len(owner["partitions"]) for owner in step["owners"] if owner["partitions"]}

    @contextmanager
    def publishing(self, messages: Iterable[Message]) -> Iterator[None]:
        """Kafka has the messages within the block, in a transaction. The sinks see them from its end on."""

        def note(error: object, sent: Any) -> None:
            self._ends[sent.partition()] = sent.offset() + 1

        self._producer.begin_transaction()
        for message in messages:
            produce(self._producer, self.kafka.name(message.topic), message, note)
        self._producer.flush()
        yield
        self._producer.commit_transaction(_START_SECONDS)

    @contextmanager
    def waiting_for_sinks(self) -> Iterator[Callable[[], None]]:
        """Gives a function that waits until the sinks have committed the offsets of all that was published."""
        topic = self.kafka.name(DOCUMENTS.name)
        with closing(clients.group_observer(self.kafka, self.generations.group(self.generation))) as observer:

            def committed() -> bool:
                stored = observer.committed([TopicPartition(topic, partition) for partition in self._ends], 30)
                return all(one.offset >= self._ends[one.partition] for one in stored)

            yield lambda: self.until(committed, "the sinks", _LOAD_SECONDS)

    def rest(self, most_seconds: int = 120) -> None:
        """Wait for OpenSearch's refreshes, merges and compilations to end."""
        for _ in range(most_seconds):
            before = cpu_seconds(*self.cluster.nodes)
            time.sleep(1.1)
            if cpu_seconds(*self.cluster.nodes) - before < _RESTING_CORES:
                return

    def until(self, condition: Callable[[], object], what: str, seconds: float = _START_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while True:
            with suppress(MolvaError):
                if condition():
                    return
            if ended := next((child for child in (*self.children, *self.cluster.nodes) if not child.running), None):
                raise MolvaError(f"{ended.name} ended with {ended.status}:\n{ended.last_words()}")
            if time.monotonic() > deadline:
                raise MolvaError(f"Waited {seconds} seconds in vain for {what}.")
            time.sleep(0.05)


@contextmanager
def installation(
    options: Options, prefix: str, brokers: str, cluster: LocalCluster, sinks: int
) -> Iterator[Installation]:
    kafka = {"brokers": brokers, "prefix": prefix, "partitions": options.partitions}
    (folder := options.scratch / prefix).mkdir()
    own = Installation(Settings({"kafka": kafka, "opensearch": {"url": cluster.url}}), folder, cluster, sinks)
    try:
        own.start()
        yield own
    finally:
        stop_children([*own.children], timeout=None)
    drop_installation(cluster.connection, own.name)
