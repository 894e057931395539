"""One review, and its copies."""

from itertools import islice

import msgspec
from msgspec.structs import asdict

from processors.duplicates.passages import common_passages
from sinks.api.route import ById, Limit, Problem, Route
from sinks.api.service import Service
from sinks.documents.sink import Documents, DocumentSink
from sinks.reviews.sink import ReviewSink
from topics.reviews import Relation, ReviewDocument, Status

_SHOWN = 20
_CHAIN = 50


class GroupMember(msgspec.Struct):
    id: str
    status: Status
    duplicate_of: str | None
    relation: Relation | None
    similarity: float | None


class Group(msgspec.Struct):
    """The first original, the copies between it and this review, and the first of its direct copies."""

    original: str
    copies: int  # how many name the original itself in `duplicate_of`
    members: list[GroupMember]


class Passage(msgspec.Struct):
    """Words that the review named in `duplicate_of` has too."""

    field: str
    start: int  # in characters
    end: int
    text: str


class ExplainedReview(ReviewDocument, kw_only=True, tag="review"):
    group: Group | None
    passages: list[Passage]


class CopiesOf(ById, kw_only=True):
    limit: Limit = 100
    cursor: str | None = None


class ReviewList(msgspec.Struct):
    total: int
    items: list[ReviewDocument]
    next: str | None


def review(service: Service, query: ById) -> ExplainedReview:
    """A review in any status, with the reasons for it, its group of duplicates and the passages in common."""
    documents = service.sink(DocumentSink).read()
    chain = [_find(documents, query.id)]
    while (earlier := chain[-1].duplicate_of) and len(chain) < _CHAIN and (found := documents.reviews.get(earlier)):
        chain.append(found)
    copies = listed(service, f"copies/{chain[-1].id}", _SHOWN, None)
    members = {
        r.id: GroupMember(r.id, r.status, r.duplicate_of, r.relation, r.similarity)
        for r in (chain[-1], *copies.items, *reversed(chain))
    }
    group = Group(chain[-1].id, copies.total, list(members.values())) if len(members) > 1 else None
    return ExplainedReview(**asdict(chain[0]), group=group, passages=_passages(*chain[:2]) if chain[1:] else [])


def copies(service: Service, query: CopiesOf) -> ReviewList:
    """The reviews that are duplicates of this one, oldest first."""
    _find(service.sink(DocumentSink).read(), query.id)
    return listed(service, f"copies/{query.id}", query.limit, query.cursor)


def listed(service: Service, name: str, limit: int, cursor: str | None) -> ReviewList:
    lists = service.sink(ReviewSink).read()
    rows = list(islice(lists.members(name, cursor), limit + 1))
    found = service.sink(DocumentSink).read().reviews.get_many(key for _, key in rows[:limit])
    return ReviewList(lists.size(name), list(filter(None, found)), rows[-2][0] if len(rows) > limit else None)


def _find(documents: Documents, key: str) -> ReviewDocument:
    if found := documents.reviews.get(key):
        return found
    raise Problem(404, f"There is no review {key!r}.")


def _passages(copy: ReviewDocument, original: ReviewDocument) -> list[Passage]:
    texts = {field: text for field in ("title", "text", "pros", "cons") if (text := getattr(copy, field))}
    return [
        Passage(field, start, end, text[start:end])
        for field, text in texts.items()
        for start, end in common_passages(text, original.full_text)
    ]


ROUTES = [Route("GET", "/v1/reviews/{id}", review), Route("GET", "/v1/reviews/{id}/copies", copies)]
