"""Reviews, as they arrive and as they are served."""

import math
from typing import Any, Literal

import msgspec

from topics.fields import build, identifier, instant, invalid, iso, public_id
from topics.objects import Mention, read_mention

MAX_TEXT = 100_000

Status = Literal["pending", "published", "duplicate", "spam", "hidden"]


class Aspect(msgspec.Struct, frozen=True):
    """What a review says of one side of its object, as in "service: negative"."""

    name: str
    polarity: Literal["positive", "negative", "neutral"]


class ReviewFields(msgspec.Struct, kw_only=True):
    id: str
    source: str | None = None
    text: str | None = None
    rating: float | None = None
    best: float = 5.0
    title: str | None = None
    pros: str | None = None
    cons: str | None = None
    author: str | None = None
    author_id: str | None = None
    published_at: str | None = None
    updated_at: str | None = None
    lang: str | None = None
    url: str | None = None
    kind: str | None = None
    object: Mention | None = None
    attributes: dict[str, Any] = msgspec.field(default_factory=dict)

    @property
    def stars(self) -> float | None:
        """The rating on five stars."""
        return None if self.rating is None else self.rating * 5 / self.best


class Review(ReviewFields, kw_only=True, omit_defaults=True, tag="review", tag_field="_"):
    """A review as its source gave it, under its public id."""


class ReviewDocument(ReviewFields, kw_only=True, tag="review"):
    """A review with all that the stages found out about it."""

    status: Status = "pending"
    reasons: list[str] = msgspec.field(default_factory=list)
    duplicate_of: str | None = None
    object_id: str | None = None
    sentiment: float | None = None
    aspects: list[Aspect] = msgspec.field(default_factory=list)
    flags: list[str] = msgspec.field(default_factory=list)


def read_review(event: dict[str, Any]) -> Review:
    fields = event | {"id": public_id(event)}
    if "author_id" in event:
        fields["author_id"] = identifier(event["author_id"], "author_id")
    if "published_at" in event:
        fields["published_at"] = iso(instant(event["published_at"], "published_at"))
    mention = fields.pop("object", None)
    review = build(Review, fields)
    review.object = read_mention(mention) if mention else None
    if review.rating is None and not (review.text or "").strip():
        raise invalid("text", "a review needs a text or a rating")
    if len(review.text or "") > MAX_TEXT:
        raise invalid("text", f"is longer than {MAX_TEXT} characters")
    if not (math.isfinite(review.best) and review.best > 0):
        raise invalid("best", "must be above 0")
    if review.rating is not None and not 0 <= review.rating <= review.best:
        raise invalid("rating", f"{review.rating:g} is off the scale of 0 to {review.best:g}")
    return review
