"""The decision `wrapper/NAME` takes a wrapper to every partition of the stages that read pages."""

from collections.abc import Iterator

from processors.extraction.wrappers.model import read_wrapper
from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import EXTRACTION
from topics.decisions import Decision


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    read_wrapper(decision.value)
    yield from to_all(context, EXTRACTION, "wrapper", decision.value)
