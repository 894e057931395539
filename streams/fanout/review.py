"""A review is checked for copies and linked to its object."""

from collections.abc import Iterator

from msgspec.structs import replace

from processors.duplicates.sketch import sketch_review
from processors.text.language import detect_language
from streams.fanout._mentions import mention_shares
from streams.fanout._sketches import sketch_shares
from streams.shares import Share, to_assemble
from streams.stage import Context
from topics.reviews import Review


def fan_out(review: Review, context: Context) -> Iterator[Share]:
    yield from sketch_shares(sketch_review(review, context.rules), context)
    yield from mention_shares(review, context)
    yield to_assemble(context, review.id, replace(review, lang=review.lang or detect_language(review.text or "")))
