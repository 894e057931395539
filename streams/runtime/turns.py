"""A process's batches run one at a time, since together they only pass the GIL around."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from topics.topic import Message

_TIMEOUT_BYTES = 2**19  # a batch waits a second for each this many that it holds
_STUCK_SECONDS = 5  # a turn this long is most likely spent waiting for Kafka or the disk


class Turns:
    def __init__(self) -> None:
        self._lock, self._taken_at = threading.Lock(), 0.0

    @contextmanager
    def __call__(self, messages: Sequence[Message], seconds: float = 0) -> Iterator[None]:
        """A small batch does not wait long for a slow one. A large one is of a backlog, and loses little by it."""
        timeout = seconds + sum(len(message.value or b"") for message in messages) / _TIMEOUT_BYTES
        stuck = time.monotonic() - self._taken_at > _STUCK_SECONDS
        if taken := self._lock.acquire(timeout=0 if stuck else timeout):
            self._taken_at = time.monotonic()
        try:
            yield
        finally:
            if taken:
                self._lock.release()


turn = Turns()
