"""Keeping a bad record from stopping its batch."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from topics.catalogue import DEAD_LETTERS
from topics.dead_letters import PAYLOAD_BYTES, DeadLetter
from topics.errors import MolvaError, Refused, Unavailable
from topics.graph import Node
from topics.topic import Form, Message, Topic

log = logging.getLogger(__name__)

NOT_THE_EVENTS_FAULT = (Unavailable, MolvaError, MemoryError, OSError, ImportError)

Decode = Callable[[Topic[Any], Message], Sequence[Any]]


class Isolation:
    """Decodes one batch and finds its bad records by halving."""

    def __init__(self, node: Node, decode: Decode = Topic.decode) -> None:
        self._node, self._read = node, decode
        self.letters: list[DeadLetter] = []
        self.count = 0

    def run(self, messages: Sequence[Message], attempt: Callable[[Topic[Any], Sequence[Any]], None]) -> None:
        """Pass each topic's records to `attempt`, which must undo its own work when it raises."""
        for topic in self._node.reads:
            records: list[Any] = []
            origins: list[Message] = []
            for message in messages:
                if message.topic == topic.name:
                    decoded = self._decode(topic, message)
                    records += decoded
                    origins += [message] * len(decoded)
            self.count += len(records)
            spans = [(0, len(records))] if records else []
            while spans:
                start, end = spans.pop()
                try:
                    attempt(topic, records[start:end])
                except NOT_THE_EVENTS_FAULT:
                    raise
                except Exception as error:
                    if end - start > 1:
                        spans += [((start + end) // 2, end), (start, (start + end) // 2)]
                    else:
                        origin = origins[start]
                        payload = topic.encode(records[start]) if topic.form is Form.SHUFFLE else origin.value
                        self.bury(origin, payload, error)

    def messages(self) -> Iterator[Message]:
        for letter in self.letters:
            yield Message(DEAD_LETTERS.name, letter.partition, None, DEAD_LETTERS.encode(letter))

    def _decode(self, topic: Topic[Any], message: Message) -> Sequence[Any]:
        try:
            return self._read(topic, message)
        except NOT_THE_EVENTS_FAULT:
            raise
        except Exception as error:
            self.bury(message, message.value, error)
            return ()

    def bury(self, origin: Message, payload: bytes | None, error: Exception) -> None:
        self.letters.append(dead_letter(self._node.name, origin, payload or b"", error))


def dead_letter(stage: str, origin: Message, payload: bytes, error: Exception) -> DeadLetter:
    if isinstance(error, Refused):
        reason, detail = error.reason, error.detail
    else:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        reason = "processor_error"
        detail = f"{type(error).__name__} in {frame.name}, line {frame.lineno}: {error}"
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
