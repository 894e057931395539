"""The requests that a review or a page calls for."""

from collections import defaultdict
from collections.abc import Iterator

from processors.duplicates.sketch import BucketKeys, Sketch, sketch_page, sketch_review
from processors.duplicates.traces import trace_id, trace_sketch
from processors.matching.linking.mentions import mention_of, named_ids
from processors.quality.bursts import ROLE, posting_of
from processors.quality.rules import QualityRules
from processors.text.arrays import Tokens
from streams.records.catalogs import Catalogs
from streams.records.channels import Outgoing, request
from streams.stage import Context
from topics.events import Change
from topics.packing import digest, pack
from topics.pages import PageText
from topics.reviews import Review


def review_requests(
    review: Review, tokens: Tokens, raw: Sketch, context: Context, catalogs: Catalogs
) -> Iterator[Outgoing]:
    """A review is checked for bursts and copies, and linked to its object."""
    if posting := posting_of(review, tokens, context.rules.get(QualityRules).author_burst):
        yield request(ROLE, posting, [posting.subject % context.partitions])
    if sketch := sketch_review(review, raw, context.rules):
        yield _keys_request("sketch", sketch, context)
    if ids := named_ids(review):
        yield from (request(f"lookup\0{named}", True, [context.partition_of(named)]) for named in ids)
    elif mention := mention_of(review):
        yield catalogs.mention_request(f"review:{review.id}", mention)


def page_requests(page: PageText, context: Context) -> Iterator[Outgoing]:
    if sketch := sketch_page(page, context.rules):
        yield _keys_request("sketch", sketch, context)


def trace_requests(change: Change, context: Context) -> Iterator[Outgoing]:
    """The erased texts of a review stay in the buckets, so that their copies stay duplicates."""
    for trace in change.traces:
        if sketch := trace_sketch(trace, context.rules):
            yield _keys_request(trace_id("trace", trace), sketch, context)


def _keys_request(channel: str, sketch: Sketch, context: Context) -> Outgoing:
    """Each partition gets the LSH keys that it owns.

    The correlation id covers the whole sketch. So any edit is sent, and has the text's copies verified again.
    """
    owned, partitions, precedence = defaultdict(list), context.partitions, sketch.precedence
    for key in sketch.keys:
        owned[key % partitions].append(key)
    bodies = {partition: pack(BucketKeys(precedence, keys)) for partition, keys in owned.items()}
    return Outgoing(channel, bodies, digest(pack(sketch)))
