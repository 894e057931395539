"""A review's or a page's document, from its parts."""

from msgspec.structs import asdict

from processors.duplicates.traces import is_trace_id, review_id_of
from processors.duplicates.verdicts import best_verdict
from processors.matching.linking.mentions import choose_object
from processors.quality.bursts import ROLES
from processors.quality.status import apply_check, apply_moderation, hold_back
from processors.records.assembly import Parts
from topics.internal.parts import RECORD
from topics.packing import unpack
from topics.pages import PageDocument, PageText
from topics.reviews import Moderation, ReviewDocument


def review_document(parts: Parts) -> ReviewDocument | None:
    if RECORD not in parts:
        return None
    review = unpack(parts[RECORD][0], ReviewDocument)
    review.object_id = choose_object(parts.get("mention", []))
    for role in ROLES:
        if role in parts:
            apply_check(review, role, unpack(parts[role][0], str))
    if verdict := best_verdict(parts.get("sketch", [])):
        review.duplicate_of = review_id_of(verdict.original)
        review.relation, review.similarity = verdict.relation, verdict.similarity
        hold_back(review, "duplicate", f"duplicate:{verdict.relation}")
        if is_trace_id(verdict.original):
            review.reasons.append("original_erased")
    if "moderation" in parts:
        apply_moderation(review, unpack(parts["moderation"][0], Moderation))
    return review


def page_document(parts: Parts) -> PageDocument | None:
    if RECORD not in parts:
        return None
    page = PageDocument(**asdict(unpack(parts[RECORD][0], PageText)))
    if verdict := best_verdict(parts.get("sketch", [])):
        page.duplicate_of, page.relation = verdict.original, verdict.relation
    return page
