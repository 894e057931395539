"""How long a poll loop gathers messages before it runs a batch.

A batch costs a transaction for each of its partitions, and each transaction wakes the loops that read its outputs.
With many partitions that would cost more than the events do. So while any loop of a process has a backlog, and its CPU
is the limit anyway, all of them gather larger batches. Otherwise they hardly wait, and a single write shows soon.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST_SECONDS, _SECONDS_PER_BYTE, _MOST_SECONDS = 0.002, 1e-6, 0.1
_BACKLOG_SECONDS = 5.0
_AFTERMATH_SECONDS = 0.5  # covers the pause between two batches of a backlog


class Pacing:
    def __init__(self) -> None:
        self._behind: set[object] = set()
        self._ended = 0.0

    def linger(self, size: int) -> float:
        """The seconds from a batch's first message until it is run, given the bytes that it holds."""
        if self._behind or time.monotonic() < self._ended + _AFTERMATH_SECONDS:
            return _BACKLOG_SECONDS
        return min(_LEAST_SECONDS + size * _SECONDS_PER_BYTE, _MOST_SECONDS)

    @contextmanager
    def running(self, *, full: bool) -> Iterator[None]:
        """Put it around each batch. A full one shows that more is waiting."""
        token = object()
        if full:
            self._behind.add(token)
        try:
            yield
        finally:
            if full:
                self._ended = time.monotonic()
                self._behind.remove(token)


pacing = Pacing()
