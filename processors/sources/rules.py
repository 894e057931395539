"""The order of sources, which picks a cluster's head and a duplicate's original."""

from typing import Annotated

import msgspec


class SourceRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    priority: list[str]
    countries: dict[str, Annotated[str, msgspec.Meta(pattern="^[A-Z]{2}$")]]
    endings: dict[str, str]

    def rank(self, source: str | None) -> int:
        """Lower is better."""
        return self.priority.index(source) if source in self.priority else len(self.priority)
