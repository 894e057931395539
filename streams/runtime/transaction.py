"""The batch transaction: outputs, changelog and input offsets commit together, and only then does the store change."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from processors.state.settings import StorageSettings
from processors.state.store import Store
from streams.fetcher.fetcher import Fetcher
from streams.recovery.truncation import Fingerprint, fingerprints_after
from streams.runtime import changelog
from streams.runtime.calls import TIMEOUT, Calls
from streams.runtime.changelog import InputOffsets
from streams.runtime.dead_letters import dead_letter, letter_message
from streams.runtime.error_limit import ErrorLimit
from streams.runtime.hanging import HangingTransactions
from streams.runtime.partition import StagePartition
from streams.runtime.reader import Reader
from streams.runtime.takeover import check_inputs, check_store
from streams.runtime.turns import turn
from streams.upgrade.conversion import upgrade_steps
from topics import catalogue
from topics.catalogue import DEAD_LETTERS
from topics.errors import Refused, Unavailable
from topics.graph import Node
from topics.kafka import clients
from topics.kafka.progress import BUSY, RECOMPUTING
from topics.kafka.publisher import produce
from topics.settings import KafkaSettings, Settings
from topics.topic import PADDING_KEY, Message

_TURN_SECONDS = 1
_IDLE_SECONDS = 24 * 3600  # an idle store commits this often, or the next start would take it for too old to catch up


class StreamTask:
    """The one writer of a stage partition. After any failure it is closed, and a new one restores."""

    def __init__(
        self, node: Node, partition: int, settings: Settings, topic_ids: dict[str, str], fetcher: Fetcher | None
    ) -> None:
        self._node, self._partition, self._kafka = node, partition, settings.get(KafkaSettings)
        self._log = catalogue.changelog(node.name).name
        storage = settings.get(StorageSettings)
        self._store = Store(Path(storage.data) / "stages" / f"{node.name}-{partition}", storage.tables_mb)
        try:
            with closing(Reader(self._kafka)) as reader:
                self._fence(reader)
                self._restore(reader, settings, topic_ids[self._log], fetcher)
        except BaseException:
            self.close()
            raise
        self._announced = False

    def _fence(self, reader: Reader) -> None:
        """Shut the partition's last task out, and end its transaction."""
        kafka, partition = self._kafka, self._partition
        self._producer = clients.producer(kafka, {"transactional.id": kafka.name(f"{self._node.name}-{partition}")})
        self._producer.list_topics(kafka.name(self._log), TIMEOUT)  # connecting first spares a back-off of seconds
        Calls(partial(self._producer.init_transactions, TIMEOUT)).finish()
        if (self._log, partition) in reader.open_transactions([self._log]):
            # It has lost its marker and maybe its last rows. Aborting one more makes the stage run that batch again.
            self._producer.begin_transaction()
            self._producer.produce(kafka.name(self._log), None, PADDING_KEY, partition)
            Calls(self._flush, partial(self._producer.abort_transaction, TIMEOUT)).finish()

    def _restore(self, reader: Reader, settings: Settings, identity: str, fetcher: Fetcher | None) -> None:
        node, partition = self._node, self._partition
        self._checkpoint = check_store(reader, node, partition, self._store, identity)
        self._stage = StagePartition(node, partition, self._store, settings, fetcher)
        strays = self._catch_up(reader, settings)
        if self._commit_each(upgrade_steps(node, partition, self._store, self._checkpoint, reader, settings)):
            self._catch_up(reader, settings)
        refusal = Refused("unreadable", f"not a message of {self._log}")
        letters = (dead_letter(node.name, stray, stray.value or b"", refusal) for stray in strays)
        self._unsent = [letter_message(letter, partition) for letter in letters]
        epochs = reader.leader_epochs(topic.name for topic in node.reads)
        self.epochs = {read: epoch for read, epoch in epochs.items() if read[1] == partition}  # as of the next check
        self._inputs = check_inputs(reader, node, partition, self._checkpoint.inputs)
        self._hanging = HangingTransactions(reader, (*node.writes, DEAD_LETTERS))

    def _commit_each(self, transactions: Iterable[list[Message]]) -> bool:
        """Returns whether there were any."""
        producer, committed = self._producer, False
        for messages in transactions:
            producer.begin_transaction()
            for message in messages:
                produce(producer, self._kafka.name(message.topic), message)
            Calls(self._flush, partial(producer.commit_transaction, TIMEOUT)).finish()
            committed = True
        return committed

    def _catch_up(self, reader: Reader, settings: Settings) -> list[Message]:
        """Bring the store up to the changelog. Returns the messages there that no stage can have written."""
        end = reader.spans([self._log])[self._log, self._partition].stop
        self._checkpoint, strays = changelog.restore(
            self._node.name, self._stage.restore, settings, self._partition, self._checkpoint, end
        )
        return strays

    @property
    def positions(self) -> dict[str, int]:
        return self._inputs.positions

    @property
    def commit_needed(self) -> bool:
        """It has something to commit even with no input: a rescan, or offsets that its group may have forgotten."""
        idle = time.time() - self._checkpoint.time > _IDLE_SECONDS
        return not self._announced or self._stage.busy or self._hanging.due or idle

    def start(
        self, messages: Sequence[Message], positions: dict[str, int], group: Any, limit: ErrorLimit
    ) -> Callable[[], None]:
        """Compute a batch and begin to commit it. What is returned waits for that, and then stores the batch."""
        before = {(topic, self._partition): read for topic, read in self._inputs.fingerprints.items()}
        fingerprints = {topic: read for (topic, _), read in fingerprints_after(before, messages).items()}
        inputs = InputOffsets(positions=positions, fingerprints=fingerprints)
        extra, self._unsent = [*self._unsent, *self._hanging.padding()], []
        with turn(messages, _TURN_SECONDS):
            outputs = self._stage.compute(messages, limit)
            self._producer.begin_transaction()
            self._produce([*outputs, *extra], inputs)
        note = (RECOMPUTING if self._stage.in_background else BUSY) if self._stage.busy else ""
        offsets = [TopicPartition(self._kafka.name(t), self._partition, at, note) for t, at in positions.items()]
        send_offsets = partial(self._producer.send_offsets_to_transaction, offsets, group, TIMEOUT)
        committing = Calls(send_offsets, self._flush, self._commit)

        def finish() -> None:
            committing.finish()
            assert self._logged
            checkpoint = self._checkpoint.moved(self._logged.offset + 1, self._logged, inputs)
            self._stage.commit(msgspec.to_builtins(checkpoint))
            self._checkpoint, self._inputs, self._announced = checkpoint, inputs, True

        return finish

    def _produce(self, outputs: Sequence[Message], inputs: InputOffsets) -> None:
        producer, topic, partition = self._producer, self._kafka.name(self._log), self._partition
        names = {name: self._kafka.name(name) for name in {message.topic for message in outputs}}
        for message in outputs:
            produce(producer, names[message.topic], message)
        self._least_offset = self._checkpoint.offset  # at which the checkpoint can land
        for key, value in self._stage.tables.logged_rows():
            self._least_offset += 1
            try:
                producer.produce(topic, value, key, partition)
            except BufferError:
                produce(producer, topic, Message(topic, partition, key, value))
        self._logged: Fingerprint | None = None  # of the changelog, once the checkpoint is delivered
        last = Message(topic, partition, changelog.POSITIONS, msgspec.json.encode(inputs))
        produce(producer, topic, last, self._note_delivery)

    def _note_delivery(self, error: KafkaError | None, sent: Any) -> None:
        if not error:
            # A broker that stamps messages itself may not tell the time, and the worker's clock may have gone back.
            times = (
                sent.timestamp()[1],
                int(time.time() * 1000),
                (self._checkpoint.fingerprint or Fingerprint()).timestamp,
            )
            self._logged = Fingerprint(sent.offset(), timestamp=max(times))

    def _flush(self) -> None:
        if self._producer.flush(TIMEOUT):
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, retriable=True))

    def _commit(self) -> None:
        if self._logged and self._logged.offset < self._least_offset:  # a commit would seal the gap for good
            raise Unavailable(f"{self._kafka.name(self._log)}/{self._partition} has lost its end.")
        self._producer.commit_transaction(TIMEOUT)

    def close(self) -> None:
        """An open transaction is left for the next task to abort."""
        if producer := self.__dict__.pop("_producer", None):
            producer.purge()
        self._store.close()
