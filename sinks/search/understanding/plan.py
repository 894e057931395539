"""A query plan: what an index must look up, and what it must be able to say about its words."""

from typing import Literal, NamedTuple, Protocol

import msgspec

from processors.text.terms import terms_of

Role = Literal["must", "may", "boost", "not"]
"""Lucene's MUST, SHOULD and MUST_NOT, and a boost-only clause, which adds to a hit's score but never makes a hit."""

Mistake = Literal["typo", "joined", "split", "alphabet", "layout", "symbol"]
Fields = tuple[str, ...] | None
"""The fields in which to look, or None for all that are searched."""


class Variant(msgspec.Struct, frozen=True, gc=False):
    """One way to match a clause. Several words are a phrase."""

    words: tuple[str, ...]
    kind: Literal["typed", "synonym"] | Mistake = "typed"
    weight: float = 1.0
    # With "start" the last word may be the beginning of one in a name. With "name" the one word is a whole name without
    # its spaces, and with "name_start" the beginning of one.
    form: Literal["words", "start", "name", "name_start"] = "words"

    @property
    def text(self) -> str:
        return " ".join(self.words) + "*" * self.form.endswith("start")


class Clause(msgspec.Struct, frozen=True, gc=False):
    """A document scores by the best variant that it has. None counts as rarer than the first that the index holds."""

    variants: tuple[Variant, ...]
    role: Role
    fields: Fields = None
    weight: float = 1.0

    @property
    def telling(self) -> bool:
        """Whether it asks for words that say something: not a stop word, and not a bonus or a ban."""
        first = self.variants[0]
        common = len(first.words) == 1 and terms_of(first.words[0], 0).common
        return self.role in ("must", "may") and first.weight > 0 and not common

    def as_typed(self) -> "Clause":
        """Without corrections and synonyms, unless that leaves nothing."""
        typed = tuple(variant for variant in self.variants if variant.kind == "typed")
        return msgspec.structs.replace(self, variants=typed or self.variants)


class Correction(msgspec.Struct):
    """What was searched for in place of words that were not found as typed, the likeliest first."""

    typed: str
    corrected: list[str]
    kind: Mistake


class Plan(NamedTuple):
    clauses: list[Clause]
    corrections: list[Correction]


class Dictionary(Protocol):
    """What the planner asks of an index. The words that it suggests may be stale, and are checked with count()."""

    def has(self, variant: Variant, fields: Fields) -> bool:
        """Whether a document that the caller may see matches."""

    def count(self, variant: Variant, fields: Fields) -> int:
        """How many do."""

    def near(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        """The words within some edits of one, with their distances. With `start`, the beginnings of words."""

    def sounding(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        """The words of another alphabet whose sound keys are within some edits of a word's, or begin so."""
