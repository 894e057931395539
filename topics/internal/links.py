"""Links between pages, and what people tell the system about them."""

import msgspec

NOFOLLOW = frozenset({"nofollow", "sponsored", "ugc"})


class Link(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A link as its page holds it. The target is a normalised URL."""

    target: str
    anchor: str = ""
    rel: str = ""


class PageSignals(msgspec.Struct, frozen=True):
    """What the link graph says of a page, for search."""

    rank: float  # from 0 to 1
    anchors: list[str]  # from other sites, and none from spam


class Seeds(msgspec.Struct):
    trusted: list[str] = []
    topics: dict[str, list[str]] = {}


class RankRequest(msgspec.Struct):
    after: int | None = None  # from a timer: the generation that its replica serves; any later one answers it


class GenerationPointer(msgspec.Struct):
    """Names the generation of ranks that is to serve."""

    id: str  # the keys of its chunks start with it
    chunks: int


def is_followed(rel: str) -> bool:
    """Whether a link passes on rank and anchor text."""
    return not rel or NOFOLLOW.isdisjoint(rel.lower().replace(",", " ").split())
