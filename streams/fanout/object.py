"""An object goes to its catalog."""

from collections.abc import Iterator

from msgspec.structs import replace

from processors.matching.catalog import catalog_of, with_country
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import CATALOGS
from topics.objects import Object


def fan_out(record: Object, context: Context) -> Iterator[Share]:
    record = with_country(record, context.rules)
    # Without its date, a record that a daily feed repeats is the same part and goes no further.
    yield Share(CATALOGS, context.partition_of(catalog_of(record)), "object", replace(record, updated_at=None))
