"""The decision `erasure/review/ID` goes to that review's partition, and `erasure/author/ID` to all."""

from collections.abc import Iterator

from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import ERASURES
from topics.decisions import Decision
from topics.fields import instant, invalid, microseconds


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    kind, _, key = decision.subject.partition("/")
    if kind not in ("review", "author") or not key:
        raise invalid("id", "must be erasure/review/ID or erasure/author/ID")
    time = microseconds(instant(decision.value.get("at"), "value.at"))
    if kind == "review":
        yield Share(ERASURES, context.partition_of(key), "erasure", time)
    else:
        yield from to_all(context, ERASURES, "erasure", time)
