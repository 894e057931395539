"""The order of sources, which picks a cluster's head and a duplicate's original."""

import msgspec


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    priority: list[str]

    def rank(self, source: str | None) -> int:
        """Lower is better."""
        return self.priority.index(source) if source in self.priority else len(self.priority)
