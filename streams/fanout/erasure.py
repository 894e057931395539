"""The decision `erasure/review/ID` goes to that review's partition, and `erasure/author/ID` to all.

Both also go to every partition of extract, since the review may be on any page.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import ERASURES, EXTRACTION
from topics.decisions import Decision
from topics.validation.fields import instant, invalid, microseconds


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    kind, _, key = decision.subject.partition("/")
    if kind not in ("review", "author") or not key:
        raise invalid("id", "must be erasure/review/ID or erasure/author/ID")
    time = _time(decision)
    yield from to_all(context, EXTRACTION, "erasure", time)
    if kind == "review":
        yield Share(ERASURES, context.partition_of(key), "erasure", time)
    else:
        yield from to_all(context, ERASURES, "erasure", time)


def shares_for_old_data(decision: Decision, context: Context, *, is_old: bool) -> Iterator[Share]:
    """What an erasure needs because of data from the first release. `is_old` says that it is such data itself."""
    if is_old:  # that release left the review on its pages, and forgot which they were
        for share in to_all(context, EXTRACTION, "reextract", {}):
            yield replace(share, about=("decision", "reextract/*"))
    elif decision.subject.startswith("author/"):
        yield from to_all(context, ERASURES, "postdated", _time(decision))


def _time(decision: Decision) -> int:
    return microseconds(instant(decision.value.get("at"), "value.at"))
