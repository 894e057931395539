"""The published reviews that name an object and are linked to none, grouped by what they say of it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from processors.matching.linking.mentions import name_of_mention
from processors.state.table import Tables
from topics.reviews import ReviewDocument

_MOST = 10**10 - 1


class UnlinkedReviews:
    def __init__(self, tables: Tables) -> None:
        self._reviews = tables.sets("unlinked")  # by the name of their mention
        self._sizes = tables.records("unlinked-sizes", int)
        self._ranked = tables.records("unlinked-ranked", tuple[str, int])  # the largest group first

    def reviews(self, mention: str) -> Iterator[str]:
        return self._reviews.members(mention)

    def groups(self, after: str | None) -> Iterator[tuple[str, tuple[str, int]]]:
        """Each group's cursor, with the name of its mention and its size."""
        return self._ranked.scan(after=after)

    def update(self, versions: Iterable[tuple[ReviewDocument, int]]) -> None:
        """Add the reviews with the sign 1 and remove those with -1. An old version must come before its new one."""
        growth = Counter[str]()
        for review, sign in versions:
            if not review.object_id and review.object and review.status == "published" and not review.link_decided:
                growth[mention := name_of_mention(review)] += sign
                (self._reviews.add if sign > 0 else self._reviews.remove)(mention, review.id)
        changed = [mention for mention, more in growth.items() if more]
        for mention, old in zip(changed, self._sizes.get_many(changed), strict=True):
            if old:
                self._ranked.put(f"{_MOST - old:010}{mention}", None)
            if new := (old or 0) + growth[mention]:
                self._ranked.put(f"{_MOST - new:010}{mention}", (mention, new))
            self._sizes.put(mention, new or None)
