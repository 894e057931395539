"""The types of record that the index holds, and the numeric keys by which it knows them."""

from typing import Any, Literal

import msgspec
from msgspec.structs import asdict

from processors.text.terms import term_id, term_ids
from topics.internal.links import PageSignals
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument

Type = Literal["review", "page", "object"]


class LinkedPage(PageDocument, kw_only=True):
    """A page with its link rank and the anchor texts of the links to it."""

    rank: float = 0.0
    anchors: list[str] = msgspec.field(default_factory=list)

    @property
    def status(self) -> str:
        return "duplicate" if self.duplicate_of else "published"


def linked_page(page: PageDocument, signals: PageSignals | None) -> LinkedPage:
    rank, anchors = (signals.rank, signals.anchors) if signals else (0.0, [])
    fields: dict[str, Any] = asdict(page) | {"rank": rank, "anchors": anchors}
    return LinkedPage(**fields)


MODELS: dict[Type, Any] = {"review": ReviewDocument, "page": LinkedPage, "object": Cluster}

DELETED, UNLISTED, PARTIAL, LISTED = range(4)
"""A document's state. Only a listed one counts in BM25's statistics.

An unlisted (unpublished) one is found only on request. A partial copy of a page is found by the words that its original
lacks.
"""

RATING_SOURCES = ("rating.reviews", "rating.count", "rating.average", "rating.score")
"""Sources of an object's numbers that come from its rating. They change without the object being indexed again."""

NAME_SOURCES = ("name", "aliases", "former_names")
"""Sources of an object's names, which are also indexed whole and by the beginnings of their words."""

key_of = term_id
"""A record's number in the index, from its id. It also orders hits that tie, the same on every replica."""

keys_of = term_ids
