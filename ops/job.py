"""The process of a long job. A worker starts it with the job's name, and writes the settings and request to it."""

import os
import signal
import sys
import threading
from typing import Any

import msgspec

from ops.logs import start_logging
from streams.allocator import share_heaps
from streams.long_jobs.process import carry_out
from topics.graph import JOBS
from topics.settings import Settings


def _end_with_worker() -> None:
    """The input ends when the worker does, even by `kill -9`."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the worker, which ends this process
    os.nice(10)  # the stages come first, since writes wait for them
    share_heaps()
    values, request = msgspec.json.decode(sys.stdin.buffer.readline(), type=tuple[dict[str, Any], bytes])
    threading.Thread(target=_end_with_worker, daemon=True).start()
    start_logging(f"{sys.argv[1]}-job", Settings(values))
    carry_out(next(job for job in JOBS if job.name == sys.argv[1]), request, Settings(values))
