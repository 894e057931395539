"""Kafka's transaction calls, made beside the stage's own thread."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from confluent_kafka import KafkaException

from topics.errors import Unavailable
from topics.kafka.clients import serving_callbacks

TIMEOUT, _GRACE = 10, 3  # seconds
_TRIES = 6


class Calls:
    """Starts them at once, in order, and repeats one that may be repeated.

    After a broker dies, librdkafka may sit in send_offsets_to_transaction far beyond its time-out. Such a call is left
    behind with its producer, which the next task fences.
    """

    def __init__(self, *calls: Callable[[], object]) -> None:
        self._outcome: Future[None] = Future()
        self._deadline, self._abandoned = time.monotonic() + TIMEOUT + _GRACE, False
        threading.Thread(target=self._run, args=(calls,), daemon=True).start()

    def finish(self) -> None:
        """Wait for the last call, and raise what any of them raised."""
        while not wait([self._outcome], max(0, self._deadline - time.monotonic())).done:
            if time.monotonic() >= self._deadline:
                self._abandoned = True
                raise Unavailable("The Kafka client did not return from a transaction call.")
        self._outcome.result()

    def _run(self, calls: Sequence[Callable[[], object]]) -> None:
        try:
            for call in calls:
                self._attempt(call)
        except Exception as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(None)

    def _attempt(self, call: Callable[[], object]) -> None:
        for attempt in range(1, _TRIES + 1):
            if self._abandoned:
                return
            self._deadline = time.monotonic() + TIMEOUT + _GRACE
            try:
                with serving_callbacks():
                    call()
            except KafkaException as error:
                if not error.args[0].retriable() or attempt == _TRIES:
                    raise
            else:
                return
