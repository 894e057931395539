"""One review, and its copies."""

import msgspec
from msgspec.structs import asdict

from processors.duplicates.passages import common_passages
from sinks.api.route import ById, Paging, Route, first_page
from sinks.api.service import Service
from sinks.api.services.moderation import version_of
from sinks.api.visibility import find_review, sees_everything, visible
from sinks.documents.reader import DocumentReader
from topics.reviews import Relation, ReviewDocument, Status

_SHOWN = 20
_CHAIN = 50


class GroupMember(msgspec.Struct):
    id: str
    status: Status
    duplicate_of: str | None
    relation: Relation | None
    similarity: float | None
    copies: int  # how many name this member in `duplicate_of`


class Group(msgspec.Struct):
    """The first original, the copies between it and this review, and the first of its direct copies."""

    original: str
    copies: int  # how many name the original itself in `duplicate_of`
    members: list[GroupMember]


class Passage(msgspec.Struct):
    """Words that a duplicate and the record named in its `duplicate_of` both have."""

    field: str
    start: int  # in characters
    end: int
    text: str


class ExplainedReview(ReviewDocument, kw_only=True, tag="review"):
    group: Group | None
    passages: list[Passage]
    original_passages: list[Passage]  # the same, as they stand in the original
    version: str  # for a moderator's decision to name


class CopiesOf(Paging, kw_only=True):
    id: str


class ReviewList(msgspec.Struct):
    total: int
    items: list[ReviewDocument]
    next: str | None


def review(service: Service, query: ById) -> ExplainedReview:
    """A review, with the reasons for its status. A moderator also gets its group of duplicates."""
    documents = service.documents()
    found = find_review(documents, query.id)
    original = next(visible([documents.reviews.get(found.duplicate_of)]), None) if found.duplicate_of else None
    group = _group(documents, found) if sees_everything() else None
    own, theirs = (_passages(found, original), _passages(original, found)) if original else ([], [])
    return ExplainedReview(
        **asdict(found), group=group, passages=own, original_passages=theirs, version=version_of(found)
    )


def copies(service: Service, query: CopiesOf) -> ReviewList:
    """The reviews that are duplicates of this one, oldest first."""
    documents = service.documents()
    find_review(documents, query.id)
    return listed(documents, f"copies/{query.id}", query.limit, query.cursor)


def listed(documents: DocumentReader, name: str, limit: int, cursor: str | None) -> ReviewList:
    page = first_page(documents.lists.members(name, cursor), limit, lambda row: row[0])
    found = documents.reviews.get_many(key for _, key in page.items)
    return ReviewList(documents.lists.size(name), list(visible(found)), page.next)


def _group(documents: DocumentReader, review: ReviewDocument) -> Group | None:
    chain = [review]
    while (earlier := chain[-1].duplicate_of) and len(chain) < _CHAIN and (found := documents.reviews.get(earlier)):
        chain.append(found)
    copies = listed(documents, f"copies/{chain[-1].id}", _SHOWN, None)
    members = {
        r.id: GroupMember(
            r.id, r.status, r.duplicate_of, r.relation, r.similarity, documents.lists.size(f"copies/{r.id}")
        )
        for r in (chain[-1], *copies.items, *reversed(chain))
    }
    return Group(chain[-1].id, copies.total, list(members.values())) if len(members) > 1 else None


def _passages(copy: ReviewDocument, original: ReviewDocument) -> list[Passage]:
    texts = {field: text for field in ("title", "text", "pros", "cons") if (text := getattr(copy, field))}
    return [passage for field, text in texts.items() for passage in passages_in(field, text, original.full_text)]


def passages_in(field: str, text: str, other: str) -> list[Passage]:
    return [Passage(field, start, end, text[start:end]) for start, end in common_passages(text, other)]


ROUTES = [Route("GET", "/v1/reviews/{id}", review), Route("GET", "/v1/reviews/{id}/copies", copies, scope="moderate")]
