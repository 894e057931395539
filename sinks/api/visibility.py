"""Which reviews the caller may see, and how much of them. Every route that serves reviews goes through here."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sinks.api.access import caller
from sinks.api.route import Problem
from sinks.documents.reader import DocumentReader
from topics.reviews import ReviewDocument


def sees_everything() -> bool:
    """True for a moderator, and in a service without keys. Outside the request's context it is always true."""
    return (key := caller.get()) is None or key.allows("moderate")


def visible(reviews: Iterable[ReviewDocument | None]) -> Iterator[ReviewDocument]:
    """Leaves out what the caller may not see.

    Other keys than a moderator's see published reviews and those that they may write, without the moderator's decision
    and without `resembles`, which may name a review that is not published.
    """
    key, everything = caller.get(), sees_everything()
    for review in filter(None, reviews):
        if everything:
            yield review
        elif review.status == "published" or (key and key.may_write(review.id, review.source)):
            yield replace(review, moderation=None, resembles=None) if review.moderation or review.resembles else review


def find_review(documents: DocumentReader, review_id: str) -> ReviewDocument:
    """A review that the caller may not see gets the same 404 as one that does not exist."""
    for review in visible([documents.reviews.get(review_id)]):
        return review
    raise Problem(404, f"There is no review {review_id!r}.")
