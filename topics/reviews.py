"""Reviews, as they arrive and as they are served."""

from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec

from topics.objects import Mention, read_mention
from topics.validation.fields import build, identifier, instant, invalid, iso, public_id

MAX_TEXT = 100_000
MAX_BEST = 1e15  # far beyond any real scale, and far from where `stars` would overflow
_TEXTS = ("title", "text", "pros", "cons")
_EXTRAS: dict[str, Any] = {
    "reply": Annotated[str, msgspec.Meta(pattern=r"\S", max_length=MAX_TEXT)],
    "helpful": Annotated[int, msgspec.Meta(ge=0, lt=2**31)],
    "photos": list[Annotated[str, msgspec.Meta(pattern="[./]")]],
}
"""Sources use these names for other things too, such as a count of photos. A value of another form is an attribute."""

PROCESSING = "processing"
"""The reason for which a new post is pending until every stage has replied about it."""

OBJECT_BURST = "object_burst"
"""The flag of a review that is part of an incident."""

DISPUTED_COPY = "disputed_copy"
"""The flag of a review that keeps its vote although another source has its text under an earlier date."""

Status = Literal["pending", "published", "duplicate", "spam", "hidden"]
Relation = Literal["exact", "near", "copied", "cross_post", "template"]
Reason = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=1000)]
Moderator = Annotated[str, msgspec.Meta(max_length=200)]


class Aspect(msgspec.Struct, frozen=True):
    """What a review says of one side of its object, as in "service: negative"."""

    name: str
    polarity: Literal["positive", "negative", "neutral"]


class Moderation(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A moderator's decision on one review."""

    action: Literal["publish", "hide"]
    reason: Reason
    moderator: Moderator | None = None
    wording: str | None = None  # a digest of the words that were read: leave to publish does not cover other words
    key: str | None = None  # the name of the API key that decided
    incident: str | None = None  # the incident with which it was decided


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
    reply: str | None = None  # the owner's answer, which is never judged as the author's words
    helpful: int | None = None  # how many readers found it helpful
    photos: list[str] = msgspec.field(default_factory=list)  # URLs
    attributes: dict[str, Any] = msgspec.field(default_factory=dict)

    @property
    def stars(self) -> float | None:
        """The rating on five stars. Five stars begin at one, so there feeds write 0 for "not rated"."""
        if self.rating is None or (self.rating == 0 and self.best == 5):
            return None
        return self.rating * 5 / self.best

    @property
    def author_key(self) -> str | None:
        """The author's public id. A display name identifies nobody."""
        return f"{self.source}:{self.author_id}" if self.source and self.author_id else self.author_id

    @property
    def full_text(self) -> str:
        """All that the author wrote."""
        if self.title or self.pros or self.cons:
            return "\n".join(filter(None, (self.title, self.text, self.pros, self.cons)))
        return self.text or ""


class Review(ReviewFields, kw_only=True, omit_defaults=True, tag="review", tag_field="_"):
    """A review as its source gave it, under its public id."""

    def __post_init__(self) -> None:
        """Take the extras out of `attributes`, where `read_review` puts them and where format 1 stored them."""
        for name in _EXTRAS.keys() & self.attributes.keys() if self.attributes else ():
            given = self.attributes[name]
            with suppress(msgspec.ValidationError):
                value = [given] if name == "photos" and isinstance(given, str) else given
                setattr(self, name, msgspec.convert(value, _EXTRAS[name], strict=False))
                self.attributes = {key: kept for key, kept in self.attributes.items() if key != name}


class ReviewDocument(ReviewFields, kw_only=True, tag="review"):
    """A review with all that the stages found out about it."""

    status: Status = "pending"
    reasons: list[str] = msgspec.field(default_factory=list)
    duplicate_of: str | None = None
    relation: Relation | None = None
    similarity: float | None = None
    resembles: str | None = None  # the other review, for a disputed copy
    superseded: bool = False  # its author has a newer vote on the cluster
    moderation: Moderation | None = None
    object_id: str | None = None
    link_decided: bool = False  # a person has chosen its object, or left it with none
    sentiment: float | None = None
    aspects: list[Aspect] | None = msgspec.field(default_factory=list)  # None in a language with no model
    flags: list[str] = msgspec.field(default_factory=list)


def read_review(event: dict[str, Any]) -> Review:
    fields = event | {"id": public_id(event)}
    if "author_id" in event:
        fields["author_id"] = identifier(event["author_id"], "author_id")
    if "published_at" in event:
        fields["published_at"] = iso(instant(event["published_at"], "published_at"))
    if (extras := _EXTRAS.keys() & fields.keys()) and isinstance(given := fields.get("attributes", {}), dict):
        fields["attributes"] = given | {name: fields.pop(name) for name in extras}
    mention = fields.pop("object", None)
    review = build(Review, fields)
    review.object = read_mention(mention) if mention else None
    if review.rating is None and not (review.text or "").strip():
        raise invalid("text", "a review needs a text or a rating")
    for name in _TEXTS:
        if len(event.get(name) or "") > MAX_TEXT:
            raise invalid(name, f"is longer than {MAX_TEXT} characters")
    if not 0 < review.best <= MAX_BEST:
        raise invalid("best", f"must be above 0 and at most {MAX_BEST:g}")
    if review.rating is not None and not 0 <= review.rating <= review.best:
        raise invalid("rating", f"{review.rating:g} is off the scale of 0 to {review.best:g}")
    return review
