"""Which cluster a review belongs to, by the replies about it."""

from processors.matching.linking.mentions import name_of_mention, named_ids
from processors.records.state import RecordState
from topics.internal.requests import DecidedLink
from topics.packing import unpack
from topics.reviews import Review


def linked_head(review: Review, state: RecordState) -> tuple[str | None, bool]:
    """The head, and whether a person has decided on it. With two heads it is None: a wrong link is worse than none."""
    for body in state.bodies("link"):
        if (link := unpack(body, DecidedLink)).mention == name_of_mention(review):
            return link.head, True
    for channel in [f"lookup\0{named}" for named in named_ids(review)] or ["mention"]:
        if heads := {head for body in state.bodies(channel) for head in unpack(body, list[str])}:
            return heads.pop() if len(heads) == 1 else None, False
    return None, False
