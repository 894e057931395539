"""A mention goes to its catalog, or to every partition if it does not say which that is."""

from collections.abc import Iterator

from msgspec.structs import replace

from processors.matching.catalog import catalog_of_mention
from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import CATALOGS
from topics.reviews import Review


def mention_shares(review: Review, context: Context) -> Iterator[Share]:
    if review.object:
        mention = replace(review.object, kind=review.object.kind or review.kind)
        if catalog := catalog_of_mention(mention):
            yield Share(CATALOGS, context.partition_of(catalog), "mention", mention, awaited=True)
        else:
            yield from to_all(context, CATALOGS, "mention", mention, awaited=True)
