"""Links between pages."""

import msgspec


class Link(msgspec.Struct, frozen=True, array_like=True):
    """A link as its page holds it. The target is a normalised URL."""

    target: str
    anchor: str = ""
    rel: str = ""


class PageSignals(msgspec.Struct, frozen=True):
    """What the link graph says of a page, for search."""

    rank: float  # from 0 to 1
    anchors: list[str]  # from other sites, and none from spam
