"""A process's batches run one at a time, since together they only pass the GIL around."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from topics.topic import Message

_TURN = threading.Lock()
_PATIENCE_BYTES = 2**19  # a batch waits a second for each this many that it holds


@contextmanager
def turn(messages: Sequence[Message], seconds: float = 0) -> Iterator[None]:
    """A small batch does not wait long for a slow one. A large one is of a backlog, and loses little by waiting."""
    taken = _TURN.acquire(timeout=seconds + sum(len(message.value or b"") for message in messages) / _PATIENCE_BYTES)
    try:
        yield
    finally:
        if taken:
            _TURN.release()
