"""The thresholds of matching."""

import msgspec


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    block_cap: int
    name_similarity: float
