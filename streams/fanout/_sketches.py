"""A text goes to each partition that owns one of its LSH keys."""

from collections.abc import Iterator

from msgspec.structs import replace

from processors.duplicates.sketch import Sketch
from processors.duplicates.traces import trace_id, trace_sketch
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import SKETCHES
from topics.events import Change


def sketch_shares(sketch: Sketch | None, context: Context) -> list[Share]:
    if sketch is None:
        return []
    owned: dict[int, list[int]] = {}
    for key in sketch.keys:
        owned.setdefault(key % context.partitions, []).append(key)
    return [Share(SKETCHES, partition, "sketch", replace(sketch, keys=keys), True) for partition, keys in owned.items()]


def trace_shares(change: Change, context: Context) -> Iterator[Share]:
    """The sketches of a review's erased texts. No document waits for an answer to them."""
    for trace in change.traces:
        for share in sketch_shares(trace_sketch(trace, context.rules), context):
            yield replace(share, awaited=False, about=("review", trace_id(change.id, trace)))
