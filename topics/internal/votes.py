"""What the owner of a review tells the ratings stage, and what that stage rules and publishes for moderators."""

from datetime import date
from typing import Literal

import msgspec

from topics.ratings import Vote

Side = Literal["low", "high"]
"""One or two stars, and four or five."""

Sign = Literal["skewed", "alike"]

UNDATED = date.max.toordinal()
_FIRST_DATE = "1995"  # earlier ones are placeholders such as 1970-01-01


def day_of(published_at: str | None) -> int:
    """The number of a review's day in UTC."""
    return date.fromisoformat(published_at[:10]).toordinal() if published_at and published_at > _FIRST_DATE else UNDATED


class Wording(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What votes are compared by, in place of their texts."""

    digest: int = 0  # of the letters and digits
    phrases: bytes = b""  # its few least shingles, of four bytes each


class Ballot(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """A vote, with what decides whether it counts. Each review that is linked and has passed the checks sends one."""

    vote: Vote
    day: int
    time: tuple[int, int]  # in microseconds, when it was written and when it was edited
    wording: Wording
    author: int = 0  # a digest of the author's public id
    signature: int = 0  # a digest of what two vendors' deliveries of one review have in common
    quotes_self: bool = False  # it copies an earlier review by its author, and so is an update or a duplicate
    copy_of: str | None = None  # the review from another source whose text it has
    # A moderator's decision. One that publishes an incident clears the review of the burst and of nothing else.
    decision: Literal["publish", "clear", "hide"] | None = None

    @property
    def is_awaited(self) -> bool:
        """Whether its review is a duplicate depends on the ruling, so one is sent even if it has nothing to report."""
        return self.quotes_self or self.copy_of is not None


class Ruling(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What speaks against a ballot. Each check of the ratings stage fills one field."""

    head: str
    author: Literal["superseded", "repeated"] | None = None
    twin: str | None = None  # the other vendor's delivery
    burst: str | None = None  # the rule's action
    copy: bool | None = None  # the same text already casts the same vote


class Incident(msgspec.Struct, kw_only=True):
    """A burst of votes on one cluster, with the evidence for it."""

    id: str
    object_id: str
    side: Side
    first_day: str | None  # null for the reviews that have no date
    last_day: str | None
    signs: list[Sign]
    reviews: int
    average: float
    usual: float  # how many such votes those days would have had at the cluster's earlier pace
    earlier_reviews: int
    earlier_average: float | None
    waiting: int  # for a moderator
    published: int  # by a moderator
    hidden: int
    version: str  # changes with any of its reviews, and with any decision on them
