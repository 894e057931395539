"""Traces: the sketches that erased reviews leave behind, so that their copies stay duplicates."""

from collections.abc import Iterable

from msgspec.structs import replace

from processors.duplicates.sketch import Sketch, raw_sketch, under_rules
from processors.rules import RuleSet
from processors.text.arrays import tokenize
from topics.events import Change, Trace
from topics.packing import pack, unpack
from topics.reviews import Review

MAX_TRACES = 8
_SEPARATOR = "\0"  # no id holds it


def traces_of(change: Change, written: int) -> list[Trace]:
    """The trace of a version, not yet marked as erased. There is none unless it is a review with words."""
    if not isinstance(review := change.record, Review):
        return []
    sketch, date = raw_sketch(review, tokenize(review.full_text)), review.published_at or review.updated_at
    time, author = change.version.time, review.author_key
    return [Trace(time, sketch.digest, pack(sketch), review.source, date, written, author, False)] * bool(sketch.digest)


def as_erased(trace: Trace) -> Trace:
    return replace(trace, author=None, erased=True)


def worth_keeping(traces: Iterable[Trace], current: Change) -> tuple[Trace, ...]:
    """One trace of each erased text, and one of the last text that a delete or an edit took away.

    The latter does nothing, until an erasure follows. A text that is published again needs no trace.
    """
    ordered = sorted(traces, key=lambda trace: (trace.time, trace.digest, trace.date or "", trace.sketch))
    live = {trace.digest for trace in traces_of(current, 0)}
    erased = {trace.digest: trace for trace in reversed(ordered) if trace.erased and trace.digest not in live}
    kept = [trace for trace in dict.fromkeys(ordered) if trace == erased.get(trace.digest)]
    del kept[MAX_TRACES - 1 : -1]
    if (gone := [trace for trace in ordered if trace.digest not in live]) and gone[-1].digest not in erased:
        kept.append(gone[-1])
    return tuple(kept)


def trace_sketch(trace: Trace, rules: RuleSet) -> Sketch | None:
    return under_rules(unpack(trace.sketch, Sketch), trace.source, trace.date, rules) if trace.erased else None


def trace_id(review_id: str, trace: Trace) -> str:
    """The id under which the dedup stage holds a trace."""
    return f"{review_id}{_SEPARATOR}{trace.digest:x}"


def is_trace_id(key: str) -> bool:
    return _SEPARATOR in key


def review_id_of(key: str) -> str:
    """The review behind a trace's id. Any other id is returned as it is."""
    return key.partition(_SEPARATOR)[0]
