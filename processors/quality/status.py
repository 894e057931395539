"""How checks, duplicates and moderators decide a review's status."""

from processors.text.words import words
from topics.packing import digest
from topics.reviews import Moderation, ReviewDocument, ReviewFields, Status

_GRAVITY: list[Status] = ["published", "pending", "duplicate", "spam"]
"""The gravest stands. A duplicate stays out of the moderators' queue, since its original speaks for it."""


def apply_check(review: ReviewDocument, name: str, action: str) -> None:
    review.flags.append(name)
    if action != "flag":
        hold_back(review, "spam" if action == "reject" else "pending", name)


def hold_back(review: ReviewDocument, status: Status, reason: str) -> None:
    review.status = max(review.status, status, key=_GRAVITY.index)
    review.reasons.append(reason)


def covers(decision: Moderation, review: ReviewFields) -> bool:
    """Leave to publish does not pass to words that the moderator never saw."""
    return decision.action == "hide" or decision.wording in (None, wording(review))


def apply_moderation(review: ReviewDocument, decision: Moderation) -> None:
    review.moderation = decision
    if decision.action == "hide":
        review.status, review.reasons = "hidden", ["moderator", *review.reasons]


def wording(review: ReviewFields) -> str:
    return f"{digest(' '.join(words(review.full_text)).encode()):016x}"
