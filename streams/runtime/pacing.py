"""How long a poll loop gathers messages before it runs a batch.

A batch costs a transaction for each of its partitions, and each transaction wakes the loops that read its outputs.
With many partitions that would cost more than the events do. So while one loop of a process runs a long batch, and
the others could only compete for the GIL, they go on gathering. Otherwise they hardly wait, and a write shows soon.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONG_SECONDS = 0.5  # for up to two partitions. With more, gathering saves more transactions and so starts sooner
# The most that passes, for each partition, until a backlog's next batch begins. In a longer pause a steady load would
# gather enough for another long batch, and the process would never be prompt again.
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 0.6


class Pacing:
    def __init__(self) -> None:
        self._long_from: dict[object, float] = {}  # when each batch that is running counts as long
        self._busy_until = 0.0

    def linger(self, size: int) -> float:
        """The seconds from a batch's first message until it is run, given the bytes that it holds."""
        now = time.monotonic()
        if now < self._busy_until or now > min(self._long_from.copy().values(), default=now):
            return min(0.5 + size / 2**14, 15)
        return min(0.002 + size / 2**20, 0.1)

    @contextmanager
    def running(self, partitions: int = 1) -> Iterator[None]:
        """Put it around each batch."""
        began, partitions = time.monotonic(), max(2, partitions)
        long_from = began + _LONG_SECONDS * 2 / partitions
        self._long_from[token := object()] = began if began < self._busy_until else long_from
        try:
            yield
        finally:
            if (now := time.monotonic()) > long_from:
                self._busy_until = now + min(_PAUSE_SECONDS * partitions, _LONGEST_PAUSE_SECONDS)
            del self._long_from[token]


pacing = Pacing()
