"""A line on standard error that shows that a long command is at work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
    done, start = threading.Event(), time.monotonic()

    def line() -> str:
        doing = ", ".join(describe() for describe in list(_activities)) or "working"
        return f"{command}: {doing} ({time.monotonic() - start:.0f} s)"

    thread = threading.Thread(target=_redraw if sys.stderr.isatty() else _log, args=(line, done), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _log(line: Callable[[], str], done: threading.Event) -> None:
    while not done.wait(LOG_SECONDS):
        print(line(), file=sys.stderr, flush=True)


def _redraw(line: Callable[[], str], done: threading.Event) -> None:
    if done.wait(TERMINAL_SECONDS):  # a quick command never loads rich
        return
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False)
    with Live(
        get_renderable=line,
        console=console,
        refresh_per_second=1 / TERMINAL_SECONDS,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ):
        done.wait()
