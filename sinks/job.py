"""What a long job is: a sink of its own, and a function that computes from it and publishes the result."""

import importlib
import traceback
from collections.abc import Callable, Sequence
from typing import NamedTuple

from processors.state.settings import StorageSettings
from sinks.sink import Sink
from topics.topic import Message

JOB_STORAGE = StorageSettings(memory_mb=768)  # a job scans its tables, which a larger cache would not speed up


class Flow(NamedTuple):
    """What a job may ask of its runner. Each call blocks until it is done."""

    send: Callable[[Sequence[Message]], object]  # from any thread
    catch_up: Callable[[], None]  # apply all that the job's topics hold to its sink
    settle: Callable[[], None]  # the same, after every earlier write has passed the stages


def run_job(name: str, sink: Sink, request: object, flow: Flow) -> None:
    """Call `run` in `sinks/<name>/job.py`. After a crash it is given the same request again."""
    flow.catch_up()
    try:
        importlib.import_module(f"sinks.{name}.job").run(sink, request, flow)
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # they hold all the job's data, and keep RocksDB open
        raise
