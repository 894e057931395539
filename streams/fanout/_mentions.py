"""A mention goes to its catalogs, or to every partition if it does not say which those are."""

from collections.abc import Iterator

from processors.matching.catalog import catalogs_of_mention
from processors.matching.linking.mentions import mention_of
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import CATALOGS
from topics.reviews import Review


def mention_shares(review: Review, context: Context) -> Iterator[Share]:
    if mention := mention_of(review):
        catalogs = catalogs_of_mention(mention)
        for partition in sorted(set(map(context.partition_of, catalogs))) if catalogs else range(context.partitions):
            yield Share(CATALOGS, partition, "mention", mention, awaited=True)
