"""The thresholds of de-duplication."""

from typing import Annotated

import msgspec

Share = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Overlap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One way to be a copy: all three figures must be reached."""

    words: Annotated[int, msgspec.Meta(ge=1)]  # shingles in common, counted as words
    of_shorter: Share
    of_later: Share


class Thresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    min_words: Annotated[int, msgspec.Meta(ge=3)]
    near: Share
    copied: list[Overlap]


class DuplicateRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reviews: Thresholds
    pages: Thresholds
    min_telling_words: Annotated[int, msgspec.Meta(ge=0, le=30)]
