"""The clauses that favour an object whose whole name is the query, or nearly."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from processors.text.compounds import split_words
from processors.text.letters import squeezed
from sinks.search.understanding.drafts import Draft
from sinks.search.understanding.plan import Dictionary, Role, Variant
from sinks.search.understanding.spelling import ONE_TYPO_FROM
from sinks.search.understanding.syntax import Piece

NAME_WEIGHT, NAME_WORDS = 0.25, 4
"""The weight for each word of the query, up to this many."""

_START_WEIGHT, _SLIP_WEIGHT = 0.7, 0.5


class WholeNames(NamedTuple):
    dictionary: Dictionary
    correct: bool
    completing: bool

    def clauses(self, drafts: list[Draft], pieces: Sequence[Piece]) -> list[Draft]:
        """The last two clauses of a plan for objects: the name that was typed, and the names that it nearly is."""
        first, letters = drafts[0], squeezed("".join(piece.text for piece in pieces))
        name, start = Variant((letters,), form="name"), Variant((letters,), weight=_START_WEIGHT, form="name_start")
        if self.correct and len(drafts) == 1 and first.word:  # it may have been typed with none of its spaces
            first.variants += [name, replace(start, kind="split")] if self.completing and first.unfinished else [name]
        nearly, one_known_word = [name], len(drafts) == 1 and self.dictionary.has(first.variants[0], first.fields)
        if self.completing or (pieces[-1].open_ended and not one_known_word):
            nearly.append(start)
        if self.correct and len(drafts) <= NAME_WORDS and all(draft.word for draft in drafts):
            nearly += self._respelled(drafts, known_too=not self.dictionary.has(start, first.fields))
        # A name is no rarer than its words, or a far shop called just Pizza would beat every pizzeria nearby.
        phrase = tuple(word.whole for piece in pieces for word in split_words(piece.text))
        words = [] if self.completing else [Variant(phrase, weight=0)]
        weight = NAME_WEIGHT * min(len(pieces), NAME_WORDS)
        role: Role = "may" if self.correct and first.role == "may" else "boost"
        return [
            Draft("", [*words, name], role, first.fields, weight / 2),
            Draft("", [*words, *nearly], "boost", first.fields, weight),
        ]

    def _respelled(self, drafts: list[Draft], *, known_too: bool) -> Iterator[Variant]:
        """The whole names that differ from the query in one word. They only lift hits, so they dilute nothing."""
        words = [draft.word for draft in drafts]
        for n, draft in enumerate(drafts):
            others = [one for one in draft.variants if one.kind in ("typo", "alphabet", "layout", "split")]
            if known_too and words[1:] and not others and len(draft.word) >= ONE_TYPO_FROM and draft.word.isalpha():
                near = sorted(self.dictionary.near(draft.word, 1, start=False).keys() - {draft.word})
                others = [Variant((word,), "typo", _SLIP_WEIGHT) for word in near]
            for other in others:
                letters = "".join([*words[:n], *other.words, *words[n + 1 :]])
                name = Variant((letters,), other.kind, other.weight, "name_start" if self.completing else "name")
                if self.dictionary.has(name, draft.fields):
                    yield name
