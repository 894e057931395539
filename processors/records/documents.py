"""A review's or a page's document, from its record and the replies about it."""

from msgspec.structs import asdict

from processors.duplicates.traces import is_trace_id, review_id_of
from processors.duplicates.verdicts import Verdict
from processors.quality.bursts import ROLE as AUTHOR_BURST
from processors.quality.status import apply_check, apply_moderation, covers, hold_back
from processors.records.analysis import draft_document
from processors.records.ballots import ballot_of
from processors.records.linking import linked_head
from processors.records.state import RecordState
from processors.rules import RuleSet
from topics.internal.votes import Ballot, Ruling
from topics.packing import unpack
from topics.pages import PageDocument, PageText
from topics.reviews import DISPUTED_COPY, OBJECT_BURST, PROCESSING, Moderation, Relation, Review, ReviewDocument


def review_document(
    review: Review, version_time: int, state: RecordState, rules: RuleSet
) -> tuple[ReviewDocument, Ballot | None]:
    """The document, and the ballot that it casts. The ballot does not depend on the ruling on it, so the two settle."""
    assert state.analysis, "a review is analysed before any request is sent"
    head, sort, decided = linked_head(review, state)
    document = draft_document(review, state.analysis, rules, sort)
    document.object_id, document.link_decided = head, decided
    for body in state.bodies(AUTHOR_BURST):
        apply_check(document, AUTHOR_BURST, unpack(body, str))
        break  # while a posting moves between partitions, both may report it
    verdict, decision = _earliest_original(state), _decision_in_force(review, state)
    if decision and decision.action == "publish" and not decision.incident:
        document.status, document.reasons, verdict = "published", [], None
    elif verdict and not _may_stand(document, verdict):
        _mark_duplicate(document, verdict.original, verdict.relation, verdict.similarity)
    if ballot := ballot_of(document, version_time, state.wording, verdict, decision):
        rulings = (unpack(body, Ruling) for body in state.bodies("vote"))
        ruling = next((ruling for ruling in rulings if ruling.head == ballot.vote.head), None)
        if ruling:
            _apply_ruling(document, ballot, ruling, verdict)
        if verdict and verdict.disputed and not document.duplicate_of:
            document.resembles = verdict.original
            document.flags.append(DISPUTED_COPY)
    if decision:
        apply_moderation(document, decision)
    return document, ballot


def processing_document(review: Review) -> ReviewDocument:
    """What an author sees of a new post until the other stages have replied."""
    return ReviewDocument(**asdict(review), status="pending", reasons=[PROCESSING])


def page_document(page: PageText, state: RecordState) -> PageDocument:
    document = PageDocument(**asdict(page))
    if verdict := _earliest_original(state):
        document.duplicate_of, document.relation = verdict.original, verdict.relation
    return document


def _may_stand(review: ReviewDocument, verdict: Verdict) -> bool:
    """A copy that may be an update, or a vote of its own. The ratings stage says whether it is a duplicate."""
    if review.status != "published" or not review.object_id or is_trace_id(verdict.original):
        return False
    return review.stars is not None if verdict.disputed else verdict.relation == "cross_post"


def _apply_ruling(review: ReviewDocument, ballot: Ballot, ruling: Ruling, verdict: Verdict | None) -> None:
    review.superseded = ruling.author == "superseded"
    if ruling.burst:
        apply_check(review, OBJECT_BURST, "flag" if ballot.decision in ("publish", "clear") else ruling.burst)
    if verdict and (ruling.copy or ruling.author == "repeated" or ruling.twin == verdict.original):
        _mark_duplicate(review, verdict.original, verdict.relation, verdict.similarity)
    elif ruling.twin and ballot.decision != "publish":
        _mark_duplicate(review, ruling.twin, "cross_post", None)


def _mark_duplicate(review: ReviewDocument, original: str, relation: Relation, similarity: float | None) -> None:
    review.duplicate_of, review.relation, review.similarity = review_id_of(original), relation, similarity
    hold_back(review, "duplicate", f"duplicate:{relation}")
    if is_trace_id(original):
        review.reasons.append("original_erased")


def _decision_in_force(review: Review, state: RecordState) -> Moderation | None:
    decisions = (unpack(body, Moderation) for body in state.bodies("moderation"))
    return next((decision for decision in decisions if covers(decision, review)), None)


def _earliest_original(state: RecordState) -> Verdict | None:
    return min(unpack(body, Verdict) for body in bodies) if (bodies := state.bodies("verify")) else None
