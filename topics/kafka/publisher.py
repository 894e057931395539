"""Validating events and writing them to the input topics."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec
from confluent_kafka import KafkaError, KafkaException, Producer

from topics.catalogue import INPUTS
from topics.errors import Refused, Unavailable
from topics.events import Change, Kind, parse_json, read_event
from topics.kafka import clients
from topics.packing import pack
from topics.settings import KafkaSettings
from topics.topic import Message
from topics.validation.json_values import to_json

_LOST_SEQUENCE = (KafkaError._FATAL, KafkaError.OUT_OF_ORDER_SEQUENCE_NUMBER)

Offsets = dict[tuple[str, int], int]
"""The next offset, by topic and partition."""

_GROWTH = 5  # the stages store an event at most this many times as large: `1e15` becomes `1000000000000000.0`


class Rejection(NamedTuple):
    line: int
    reason: str


def to_message(
    kind: Kind, event: object, kafka: KafkaSettings, check: Callable[[Change], None] | None = None
) -> Message:
    """The message for an event, parsed or as JSON bytes. Raises Refused if the first stage would refuse it."""
    value = event if isinstance(event, bytes) else to_json(event)
    _check_size(len(value), "", kafka)
    change = read_event(kind, parse_json(value), int(time.time() * 1000))
    if len(value) * _GROWTH > kafka.event_bytes:
        _check_size(
            max(len(pack(change)), len(msgspec.json.encode(change))), " once its numbers are written out", kafka
        )
    if check:
        check(change)
    return Message(INPUTS[kind].name, clients.partition_of(change.id, kafka.partitions), change.id.encode(), value)


def _check_size(size: int, when: str, kafka: KafkaSettings) -> None:
    if size > kafka.event_bytes:
        raise Refused("too_large", f"the event has {size} bytes{when} and the limit is {kafka.event_bytes}")


def prepare(
    kind: Kind, events: Iterable[tuple[int, object]], kafka: KafkaSettings, *, strict: bool = False
) -> tuple[list[Message], list[Rejection]]:
    """Turn numbered events into messages. A bad one is rejected alone, unless strict."""
    messages, rejected = [], []
    for line, event in events:
        try:
            messages.append(to_message(kind, event, kafka))
        except Refused as refusal:
            if strict:
                raise
            rejected.append(Rejection(line, refusal.detail))
    return messages, rejected


def produce(producer: Producer, topic: str, message: Message, on_delivery: Any = None) -> None:
    """Queue a message, waiting for room if need be."""
    while True:
        try:
            return producer.produce(topic, message.value, message.key, message.partition, on_delivery=on_delivery)
        except BufferError:
            with clients.serving_callbacks():
                producer.poll(0.05)


class Publisher:
    """Safe to share between threads."""

    def __init__(self, kafka: KafkaSettings, timeout: float = 20) -> None:
        self._kafka = kafka
        self._connect = partial(clients.producer, kafka, {"message.timeout.ms": int(timeout * 1000), "linger.ms": 2})
        self._producer = self._connect()

    def send(self, messages: Sequence[Message]) -> Offsets:
        """Return once Kafka has every message, or raise Unavailable. Sending an event again does no harm."""
        for _ in range(2):
            producer = self._producer
            try:
                return self._send(producer, messages)
            except KafkaException as error:
                failure: KafkaError = error.args[0]
            # An idempotent producer fails for good when a broker has lost messages that it had acknowledged.
            if not (failure.fatal() or failure.code() in _LOST_SEQUENCE):
                break
            if self._producer is producer:
                self._producer = self._connect()
        raise Unavailable(f"Kafka did not take the events: {failure.str()}")

    def _send(self, producer: Producer, messages: Sequence[Message]) -> Offsets:
        reports: list[tuple[Any, str, int, int]] = []

        def report(error: Any, sent: Any) -> None:
            reports.append((error, sent.topic(), sent.partition(), sent.offset()))

        for message in messages:
            produce(producer, self._kafka.name(message.topic), message, report)
        with clients.serving_callbacks():
            while len(reports) < len(messages):
                if producer is not self._producer:  # another thread has met its failure, which may have cost a report
                    raise KafkaException(KafkaError(KafkaError._FATAL))
                producer.poll(0.005)
        offsets: Offsets = {}
        for failure, topic, partition, offset in reports:
            if failure:
                raise KafkaException(failure)
            tp = (topic.removeprefix(self._kafka.name("")), partition)
            offsets[tp] = max(offsets.get(tp, 0), (offset or 0) + 1)
        return offsets

    def close(self) -> None:
        """Fail the sends that still wait, so that they do not hold up the end of the process."""
        self._producer.purge()
