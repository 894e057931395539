"""A process computes its batches one at a time.

Together they would only pass the GIL back and forth between cores, which takes a sixth more CPU in a bulk load.
"""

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
        """Wait for the running batch to end, but no longer than `seconds` and a time in proportion to this one's size.

        So a single write is not held up by a slow batch. Large batches occur only under a backlog, and can wait.
        """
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
