"""A line on standard error that shows that a long command is at work."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

TERMINAL_SECONDS, LOG_SECONDS = 1.0, 30.0

_activities: list[Callable[[], str]] = []


@contextmanager
def activity(describe: Callable[[], str]) -> Iterator[None]:
    """Set the progress text. `describe` is called only when the line is drawn, so a busy loop pays nothing."""
    _activities.append(describe)
    try:
        yield
    finally:
        _activities.remove(describe)


@contextmanager
def showing_progress(command: str) -> Iterator[None]:
    """Redraw one line on a terminal; elsewhere, add a line now and then."""
    line, done, start = _Line(sys.stderr), threading.Event(), time.monotonic()
    terminal = sys.stderr.isatty()

    def tick() -> None:
        while not done.wait(TERMINAL_SECONDS if terminal else LOG_SECONDS):
            doing = ", ".join(describe() for describe in list(_activities)) or "working"
            text = f"{command}: {doing} ({time.monotonic() - start:.0f} s)"
            if terminal:
                line.draw(text)
            else:
                print(text, file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    with ExitStack() as stack:
        if terminal:
            stack.enter_context(redirect_stderr(cast(TextIO, _Clearing(sys.stderr, line))))
            if sys.stdout.isatty():
                stack.enter_context(redirect_stdout(cast(TextIO, _Clearing(sys.stdout, line))))
        ticker.start()
        try:
            yield
        finally:
            done.set()
            ticker.join()
            line.clear()


class _Line:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal, self._drawn, self.lock = terminal, False, threading.RLock()
        self.free = True  # no other output has left a line unfinished

    def draw(self, text: str) -> None:
        with self.lock:
            if self.free:
                self._put(text[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        if self._drawn:
            self._put("")

    def _put(self, text: str) -> None:
        self._terminal.write(f"\r\x1b[K{text}")
        self._terminal.flush()
        self._drawn = bool(text)


class _Clearing:
    """A stream that wipes the progress line before it writes."""

    def __init__(self, stream: TextIO, line: _Line) -> None:
        self._stream, self._line = stream, line

    def write(self, text: str) -> int:
        with self._line.lock:
            self._line.clear()
            self._line.free = text.endswith("\n") if text else self._line.free
            return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
