"""A review is analysed, checked for copies and bursts, and linked to its object."""

from collections.abc import Iterator

from processors.duplicates.sketch import sketch_review
from processors.quality.bursts import postings
from processors.quality.rules import QualityRules
from processors.records.analysis import analyze
from processors.text.arrays import tokenize
from streams.fanout._mentions import mention_shares
from streams.fanout._sketches import sketch_shares
from streams.shares import Share, to_assemble
from streams.stage import Context
from topics.catalogue import SKETCHES
from topics.reviews import Review


def fan_out(review: Review, context: Context) -> Iterator[Share]:
    tokens, rules = tokenize(review.full_text), context.rules
    # A burst is not awaited: it is rare, and its first reviews are published before it is one anyway.
    for role, posting in postings(review, rules.get(QualityRules)):
        yield Share(SKETCHES, posting.subject % context.partitions, role, posting)
    yield from sketch_shares(sketch_review(review, tokens, rules), context)
    yield from mention_shares(review, context)
    yield to_assemble(context, review.id, analyze(review, tokens, rules))
