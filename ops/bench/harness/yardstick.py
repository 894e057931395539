"""The machine's own speed during a run. On shared cores it can change twofold, and would pass for the program's."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean

import orjson

from ops.bench.harness.text import texts

_PERIOD_SECONDS = 0.5


class Yardstick:
    """Times a fixed piece of Python, a few milliseconds long, twice a second."""

    def __init__(self) -> None:
        self._events = [orjson.dumps({"id": n, "text": text}) for n, text in enumerate(texts(200, 0))]
        self._seconds: list[float] = []

    @property
    def milliseconds(self) -> float:
        """Its mean CPU time."""
        return 1000 * fmean(self._seconds)

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._repeat, args=(stop,))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _repeat(self, stop: threading.Event) -> None:
        while not self._seconds or not stop.wait(_PERIOD_SECONDS):
            began = time.thread_time()
            Counter(word for event in self._events for word in orjson.loads(event)["text"].lower().split())
            self._seconds.append(time.thread_time() - began)
