"""Links between pages."""

import msgspec


class Link(msgspec.Struct, frozen=True, array_like=True):
    """A link as its page holds it. The target is a normalised URL."""

    target: str
    anchor: str = ""
    rel: str = ""
