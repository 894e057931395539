"""The batch transaction: outputs, changelog and input offsets commit together, and only then does the store change."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from confluent_kafka import TopicPartition

from sinks.settings import StorageSettings
from sinks.store import Store
from streams import changelog
from streams.calls import TIMEOUT, Calls
from streams.task import Task
from streams.turns import turn
from topics import catalogue, clients
from topics.graph import Node
from topics.progress import BUSY
from topics.publisher import produce
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

log = logging.getLogger(__name__)

_TURN_SECONDS = 1


class Owner:
    """The one writer of a stage partition. After any failure it is closed, and a new one restores."""

    def __init__(self, node: Node, partition: int, settings: Settings, topic_ids: dict[str, str]) -> None:
        self._node, self._partition, self._kafka = node, partition, settings.get(KafkaSettings)
        self._log = catalogue.changelog(node.name).name
        self._identity = topic_ids[self._log]
        storage = settings.get(StorageSettings)
        self._store = Store(Path(storage.data) / "stages" / f"{node.name}-{partition}", storage.tables_mb)
        try:
            self._take_over(settings)
        except BaseException:
            self.close()
            raise
        self._announced = False

    def _take_over(self, settings: Settings) -> None:
        kafka, partition = self._kafka, self._partition
        self._producer = clients.producer(kafka, {"transactional.id": kafka.name(f"{self._node.name}-{partition}")})
        self._producer.list_topics(kafka.name(self._log), TIMEOUT)  # connecting first spares a back-off of seconds
        # This fences the last owner, and ends its transaction.
        Calls(lambda: self._producer.init_transactions(TIMEOUT)).finish()
        end = changelog.end_offsets(kafka, [(self._log, partition)])[self._log, partition]
        mark = self._store.mark
        stored = mark.get("offset", 0)
        if reason := changelog.why_unusable(mark, self._identity, stored > end, end - stored > 1):
            log.warning("Wiping %s: %s.", self._store.path, reason)
            self._store.wipe()
        self._task = Task(self._node, partition, self._store, settings)
        logged = changelog.restore(self._task, settings, self._log, partition, self._identity, end)
        self.positions = {topic.name: logged.get(topic.name, 0) for topic in self._node.reads}

    @property
    def restless(self) -> bool:
        """It has something to commit even with no input: a rescan, or offsets that its group may have forgotten."""
        return not self._announced or self._task.busy

    def start(self, messages: Sequence[Message], positions: dict[str, int], group: Any) -> Callable[[], None]:
        """Compute a batch and begin to commit it. What is returned waits for that, and then stores the batch."""
        with turn(messages, _TURN_SECONDS):
            outputs = self._task.compute(messages)
            self._producer.begin_transaction()
            delivered = self._produce(outputs, positions)
        note = BUSY if self._task.busy else ""
        offsets = [TopicPartition(self._kafka.name(t), self._partition, at, note) for t, at in positions.items()]
        committing = Calls(lambda: self._producer.send_offsets_to_transaction(offsets, group, TIMEOUT), self._commit)

        def finish() -> None:
            committing.finish()
            self._task.commit(changelog.make_mark(self._identity, delivered[0] + 1, positions))
            self.positions, self._announced = positions, True

        return finish

    def _produce(self, outputs: Sequence[Message], positions: dict[str, int]) -> list[int]:
        """Returns a list that holds the changelog's last offset once the transaction has committed."""
        producer, topic, partition = self._producer, self._kafka.name(self._log), self._partition
        names = {name: self._kafka.name(name) for name in {message.topic for message in outputs}}
        for message in outputs:
            produce(producer, names[message.topic], message)
        for key, value in self._task.tables.logged_rows():
            try:
                producer.produce(topic, value, key, partition)
            except BufferError:
                produce(producer, topic, Message(topic, partition, key, value))
        delivered: list[int] = []
        last = Message(topic, partition, changelog.POSITIONS, changelog.positions_value(positions))
        produce(producer, topic, last, lambda error, sent: delivered.append(sent.offset() or 0))
        return delivered

    def _commit(self) -> None:
        self._producer.commit_transaction(TIMEOUT)

    def close(self) -> None:
        """An open transaction is left for the next owner to abort."""
        if producer := self.__dict__.pop("_producer", None):
            producer.purge()
        self._store.close()
