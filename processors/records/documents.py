"""A review's or a page's document, from its record and the replies about it."""

from msgspec.structs import asdict

from processors.duplicates.traces import is_trace_id, review_id_of
from processors.duplicates.verdicts import Verdict
from processors.quality.bursts import ROLES
from processors.quality.status import apply_check, apply_moderation, hold_back
from processors.records.analysis import draft_document
from processors.records.state import RecordState
from topics.packing import unpack
from topics.pages import PageDocument, PageText
from topics.ratings import Vote
from topics.reviews import PROCESSING, Moderation, Review, ReviewDocument


def review_document(review: Review, state: RecordState) -> ReviewDocument:
    assert state.analysis, "a review is analysed before any request is sent"
    document = draft_document(review, state.analysis)
    document.object_id = _linked_head(review, state)
    for role in ROLES:
        for body in state.bodies(role):
            apply_check(document, role, unpack(body, str))
            break  # while a posting moves between partitions, both may report it
    if verdict := _earliest_original(state):
        document.duplicate_of = review_id_of(verdict.original)
        document.relation, document.similarity = verdict.relation, verdict.similarity
        hold_back(document, "duplicate", f"duplicate:{verdict.relation}")
        if is_trace_id(verdict.original):
            document.reasons.append("original_erased")
    for body in state.bodies("moderation"):
        apply_moderation(document, unpack(body, Moderation))
    return document


def processing_document(review: Review) -> ReviewDocument:
    """What an author sees of a new post until the other stages have replied."""
    return ReviewDocument(**asdict(review), status="pending", reasons=[PROCESSING])


def page_document(page: PageText, state: RecordState) -> PageDocument:
    document = PageDocument(**asdict(page))
    if verdict := _earliest_original(state):
        document.duplicate_of, document.relation = verdict.original, verdict.relation
    return document


def vote_of(review: ReviewDocument) -> Vote | None:
    if review.status != "published" or not review.object_id:
        return None
    return Vote(review.object_id, review.stars, review.source or "", (review.published_at or "")[:7], review.aspects)


def _linked_head(review: Review, state: RecordState) -> str | None:
    """The one head that the replies name. With two the review stays unlinked: a wrong link is worse than none."""
    channel = f"lookup\0{review.object.id}" if review.object and review.object.id else "mention"
    heads = {head for body in state.bodies(channel) for head in unpack(body, list[str])}
    return heads.pop() if len(heads) == 1 else None


def _earliest_original(state: RecordState) -> Verdict | None:
    return min(unpack(body, Verdict) for body in bodies) if (bodies := state.bodies("verify")) else None
