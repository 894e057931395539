"""How long a poll loop gathers messages before it runs a batch.

A batch costs a transaction for each of its partitions, and each transaction wakes the loops that read its outputs.
With many partitions that would cost more than the events do. So while one loop of a process runs a long batch, and
the others could only compete for the GIL, they go on gathering. Otherwise they hardly wait, and a write shows soon.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONG_SECONDS, _PAUSE_SECONDS = 0.5, 0.6  # a long batch, and the most that passes until a backlog's next is long


class Pacing:
    def __init__(self) -> None:
        self._began: dict[object, float] = {}  # of each batch that is running
        self._busy_until = 0.0

    def linger(self, size: int) -> float:
        """The seconds from a batch's first message until it is run, given the bytes that it holds."""
        now = time.monotonic()
        if now < self._busy_until or now - min(self._began.copy().values(), default=now) > _LONG_SECONDS:
            return min(0.5 + size / 2**14, 15)
        return min(0.002 + size / 2**20, 0.1)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Put it around each batch."""
        self._began[token := object()] = time.monotonic()
        try:
            yield
        finally:
            if (now := time.monotonic()) - self._began[token] > _LONG_SECONDS:
                self._busy_until = now + _PAUSE_SECONDS
            del self._began[token]


pacing = Pacing()
