"""Which cluster a review belongs to, by the replies about it."""

from processors.matching.linking.mentions import name_of_mention, named_ids
from processors.records.state import RecordState
from topics.internal.requests import DecidedLink, Link
from topics.packing import unpack
from topics.reviews import Review


def linked_head(review: Review, state: RecordState) -> tuple[str | None, tuple[str, ...], bool]:
    """The head, its cluster's kind and categories, and whether a person has decided on it.

    With two heads there is none: a wrong link is worse than no link.
    """
    for body in state.bodies("link"):
        if (link := unpack(body, DecidedLink)).mention == name_of_mention(review):
            return link.head, link.sort, True
    for channel in [f"lookup\0{named}" for named in named_ids(review)] or ["mention"]:
        links = [unpack(body, Link) for body in state.bodies(channel)]
        if heads := {head for found in links for head in found.heads}:
            return (heads.pop(), links[0].sort, False) if len(heads) == 1 else (None, (), False)
    return None, (), False
