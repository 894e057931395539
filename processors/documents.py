"""A review's or a page's document, from its parts."""

from msgspec.structs import asdict

from processors.assembly import Parts
from processors.duplicates.judge import best_verdict
from processors.matching.mentions import choose_object
from topics.packing import unpack
from topics.pages import PageDocument, PageText
from topics.parts import RECORD
from topics.reviews import Review, ReviewDocument


def review_document(parts: Parts) -> ReviewDocument | None:
    if RECORD not in parts:
        return None
    verdict = best_verdict(parts.get("sketch", []))
    return ReviewDocument(
        **asdict(unpack(parts[RECORD][0], Review)),
        status="duplicate" if verdict else "published",
        reasons=[f"duplicate:{verdict.relation}"] if verdict else [],
        duplicate_of=verdict.original if verdict else None,
        object_id=choose_object(parts.get("mention", [])),
    )


def page_document(parts: Parts) -> PageDocument | None:
    if RECORD not in parts:
        return None
    verdict = best_verdict(parts.get("sketch", []))
    return PageDocument(
        **asdict(unpack(parts[RECORD][0], PageText)), duplicate_of=verdict.original if verdict else None
    )
