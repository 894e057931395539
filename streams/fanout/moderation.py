"""The decision `moderation/ID` joins that review's parts, and waits there if the review is yet to come."""

from collections.abc import Iterator

from streams.shares import Share
from streams.stage import Context
from topics.catalogue import PARTS
from topics.decisions import Decision
from topics.reviews import Moderation
from topics.validation.fields import build


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    review, moderation = decision.subject, build(Moderation, decision.value, "value.")
    yield Share(PARTS, context.partition_of(review), "moderation", moderation, about=("review", review))
