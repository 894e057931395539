"""A text goes to each partition that owns one of its LSH keys."""

from msgspec.structs import replace

from processors.duplicates.sketch import Sketch
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import SKETCHES


def sketch_shares(sketch: Sketch | None, context: Context) -> list[Share]:
    if sketch is None:
        return []
    owned: dict[int, list[int]] = {}
    for key in sketch.keys:
        owned.setdefault(key % context.partitions, []).append(key)
    return [Share(SKETCHES, partition, "sketch", replace(sketch, keys=keys), True) for partition, keys in owned.items()]
