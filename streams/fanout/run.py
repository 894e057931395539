"""The decision `run/ID` keeps the record of a clustering run."""

from collections.abc import Iterator

import msgspec

from streams.fanout._notes import note_share
from streams.shares import Share
from streams.stage import Context
from topics.decisions import Decision
from topics.internal.runs import Run
from topics.validation.fields import invalid


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    try:
        msgspec.convert(decision.value, Run)
    except msgspec.ValidationError as error:
        raise invalid("value", str(error)) from None
    yield note_share(decision, context)
