"""Keeping a bad record from stopping its batch."""

import logging
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from streams.runtime.error_limit import ErrorLimit
from topics.catalogue import DEAD_LETTERS
from topics.dead_letters import PAYLOAD_BYTES, DeadLetter
from topics.errors import MolvaError, Refused, Unavailable
from topics.graph import Node
from topics.kafka.registry import unframed
from topics.packing import digest
from topics.settings import KafkaSettings
from topics.topic import Form, Message, Topic

log = logging.getLogger(__name__)

NOT_THE_EVENTS_FAULT = (Unavailable, MolvaError, MemoryError, OSError, ImportError)


class Failure(NamedTuple):
    origin: Message
    payload: bytes | None
    error: Exception


class Bisection:
    """Decodes one batch and finds its bad records by halving."""

    def __init__(self, node: Node, limit: ErrorLimit | None = None, kafka: KafkaSettings | None = None) -> None:
        """`kafka` names the Schema Registry of a node that reads input topics."""
        self._node, self._limit, self._kafka = node, limit, kafka
        self.letters: list[DeadLetter] = []
        self.count = 0

    def run(
        self,
        messages: Sequence[Message],
        attempt: Callable[[Topic[Any], Sequence[Any]], None],
        on_failure: Callable[[Any], None] = lambda record: None,
    ) -> None:
        """Pass each topic's records to `attempt`, which must undo its own work when it raises."""
        by_topic = defaultdict(list)
        for message in messages:
            by_topic[message.topic].append(message)
        for topic in self._node.reads:
            records: list[Any] = []
            origins: list[Message] = []
            unread: list[Failure] = []
            for message in by_topic[topic.name]:
                try:
                    if topic.kind and self._kafka:
                        message = unframed(message, self._kafka)
                    decoded = topic.decode(message)
                except NOT_THE_EVENTS_FAULT:
                    raise
                except Exception as error:
                    unread.append(Failure(message, message.value, error))
                else:
                    records += decoded
                    origins += [message] * len(decoded)
            self.count += len(records)
            failures = dict(enumerate(unread))
            for index, cause in _bisect(records, partial(attempt, topic)):
                payload = topic.encode(records[index]) if topic.form is Form.SHUFFLE else origins[index].value
                failures[len(unread) + index] = Failure(origins[index], payload, cause)
                on_failure(records[index])
            if self._limit:
                check_failures(self._limit, topic.name, len(unread) + len(records), failures)
            for failure in failures.values():
                self.send_to_dead_letters(*failure)

    def messages(self) -> Iterator[Message]:
        return (letter_message(letter, letter.partition) for letter in self.letters)

    def send_to_dead_letters(self, origin: Message, payload: bytes | None, error: Exception) -> None:
        self.letters.append(dead_letter(self._node.name, origin, payload or b"", error))


def check_failures(limit: ErrorLimit, topic: str, count: int, failures: dict[int, Failure]) -> None:
    """Raise TooManyErrors if too many of a batch's failures, given by their index in it, are Molva's own fault."""
    faults = {index: failure for index, failure in failures.items() if not isinstance(failure.error, Refused)}
    digests = {index: digest(fault.payload or b"") for index, fault in faults.items()}
    limit.admit(topic, count, digests, next((_where(fault.error) for fault in faults.values()), ""))


def letter_message(letter: DeadLetter, partition: int) -> Message:
    return Message(DEAD_LETTERS.name, partition, None, DEAD_LETTERS.encode(letter))


def _bisect(records: list[Any], attempt: Callable[[Sequence[Any]], None]) -> Iterator[tuple[int, Exception]]:
    """Apply all the records that can be applied, in order, and give the index and error of each of the others."""
    spans = [(0, len(records))] if records else []
    while spans:
        start, end = spans.pop()
        try:
            attempt(records[start:end])
        except NOT_THE_EVENTS_FAULT:
            raise
        except Exception as error:
            if end - start > 1:
                spans += [((start + end) // 2, end), (start, (start + end) // 2)]
            else:
                traceback.clear_frames(error.__traceback__)  # they hold a copy of the batch's writes
                yield start, error


def _where(error: Exception) -> str:
    """An error's type and place, without its words, which may quote the event."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.name}, line {frame.lineno}"


def dead_letter(stage: str, origin: Message, payload: bytes, error: Exception) -> DeadLetter:
    if isinstance(error, Refused):
        reason, detail = error.reason, error.detail
    else:
        reason, detail = "processor_error", f"{_where(error)}: {error}"
    # The detail may quote the event, so it stays out of the log.
    log.warning("%s: dead letter (%s) from %s/%d@%d", stage, reason, origin.topic, origin.partition, origin.offset)
    return DeadLetter(
        stage=stage,
        topic=origin.topic,
        partition=origin.partition,
        offset=origin.offset,
        timestamp=origin.timestamp,
        reason=reason,
        detail=detail[:1000].encode(errors="replace").decode(),
        payload=payload[:PAYLOAD_BYTES],
        truncated=len(payload) > PAYLOAD_BYTES,
    )
