"""The thresholds of de-duplication."""

import msgspec


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    min_words: int
    similarity: float
