"""A text goes to each partition that owns one of its LSH bands."""

from collections.abc import Iterator

from msgspec.structs import replace

from processors.duplicates.sketch import Sketch
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import SKETCHES


def sketch_shares(sketch: Sketch | None, context: Context) -> Iterator[Share]:
    for partition in range(context.partitions if sketch else 0):
        if sketch and (bands := [band for band in sketch.bands if band % context.partitions == partition]):
            yield Share(SKETCHES, partition, "sketch", replace(sketch, bands=bands), awaited=True)
