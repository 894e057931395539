"""The decision `reextract/PATTERN` has the pages that fit the pattern read again, whenever its value changes."""

from collections.abc import Iterator

from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import EXTRACTION
from topics.decisions import Decision


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    yield from to_all(context, EXTRACTION, "reextract", decision.value)
