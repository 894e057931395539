"""The published reviews that name an object and are linked to none, grouped by what they say of it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from processors.matching.linking.mentions import name_of_mention
from processors.state.table import Tables
from topics.reviews import ReviewDocument

_MOST = 10**10 - 1


def unlinked_mention(review: ReviewDocument) -> str | None:
    """The name of the group that a review is in, if any."""
    unlinked = not review.object_id and review.object and review.status == "published" and not review.link_decided
    return name_of_mention(review) if unlinked else None


def group_cursor(mention: str, size: int) -> str:
    """It puts the largest group first."""
    return f"{_MOST - size:010}{mention}"


class UnlinkedReviews:
    def __init__(self, tables: Tables) -> None:
        self._reviews = tables.sets("unlinked")  # by the name of their mention
        self._sizes = tables.records("unlinked-sizes", int)
        self._ranked = tables.records("unlinked-ranked", tuple[str, int])

    def reviews(self, mention: str) -> Iterator[str]:
        return self._reviews.members(mention)

    def groups(self, after: str | None) -> Iterator[tuple[str, tuple[str, int]]]:
        return self._ranked.scan(after=after)

    def update(self, versions: Iterable[tuple[ReviewDocument, int]]) -> None:
        """Add the reviews with the sign 1 and remove those with -1. An old version must come before its new one."""
        growth = Counter[str]()
        for review, sign in versions:
            if mention := unlinked_mention(review):
                growth[mention] += sign
                (self._reviews.add if sign > 0 else self._reviews.remove)(mention, review.id)
        changed = [mention for mention, more in growth.items() if more]
        for mention, old in zip(changed, self._sizes.get_many(changed), strict=True):
            if old:
                self._ranked.put(group_cursor(mention, old), None)
            if new := (old or 0) + growth[mention]:
                self._ranked.put(group_cursor(mention, new), (mention, new))
            self._sizes.put(mention, new or None)
