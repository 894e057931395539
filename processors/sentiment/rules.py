"""The sentiment models, the words of opinion and the aspects."""

from functools import cached_property
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from processors.classifier.model import Model, built_in, unpack_model
from processors.sentiment.categories import Categories, Category
from processors.sentiment.cues import GLAD, LISTS, SAD
from processors.text.lexicon import Lexicon, forms
from processors.text.plain import plain_tokens

BUILT_IN = ("en", "ru", "tr", "zh")
"""These share one model, since their texts borrow each other's words and a short one may pass for another's."""

_WORD_LISTS = {*LISTS, "none"} - {"turns"}


class Emoji(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    praise: str
    complaint: str


class Language(NamedTuple):
    """All that reads the texts of one language."""

    model: Model
    cues: Lexicon
    aspects: Lexicon
    none: Lexicon
    emoji: NDArray[np.int8]
    listed: bool  # it has words of opinion, so a text without any is likely to hold no opinion


class SentimentRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    weights: bytes
    languages: dict[Annotated[str, msgspec.Meta(pattern="^[a-z]{2,3}$")], bytes]
    neutral: Annotated[float, msgspec.Meta(ge=0, le=1)]
    turns: str
    words: dict[str, dict[str, str]]
    emoji: Emoji
    aspects: dict[str, dict[str, str]]
    kinds: dict[str, dict[str, Category]]

    def __post_init__(self) -> None:
        if unknown := self.words.keys() - _WORD_LISTS:
            raise ValueError(f"words.{min(unknown)}: no such list; there are {', '.join(sorted(_WORD_LISTS))}")
        for weights in filter(None, (self.weights, *self.languages.values())):
            unpack_model(weights)
        for lists in (*self.words.values(), *self.aspects.values()):
            forms(",".join(lists.values()))

    def language(self, code: str | None) -> Language | None:
        """None for a language with no model. A text with no letters has no code, and may still have emoji."""
        if code is None or code in BUILT_IN:
            code = ""
        elif not self.languages.get(code):
            return None
        if code not in self._languages:
            packed = self.languages[code] if code else self.weights
            self._languages[code] = self.with_model(code, unpack_model(packed) if packed else built_in(__package__))
        return self._languages[code]

    def with_model(self, code: str, model: Model) -> Language:
        """The word lists of a language, or with no code those of the built-in four, around any model."""

        def own(lists: dict[str, str]) -> str:
            # A list that is not named by a language's code is for all.
            return ",".join(words for name, words in lists.items() if len(name) != 2 or name in codes)

        codes = (code,) if code else BUILT_IN
        words = {name: own(lists) for name, lists in self.words.items()}
        words["turns"] = "" if code else self.turns
        emoji = np.zeros(max(map(ord, f"\0{self.emoji.praise}{self.emoji.complaint}")) + 1, np.int8)
        for marks, mood in ((self.emoji.praise, GLAD), (self.emoji.complaint, SAD)):
            emoji[[ord(mark) for mark in marks if mark not in " ,\u200d\ufe0f"]] = mood
        return Language(
            model,
            Lexicon({name: words[name] for name in LISTS}, plain_tokens),
            Lexicon({name: own(lists) for name, lists in self.aspects.items()}, plain_tokens),
            Lexicon({"none": words["none"]}, plain_tokens),
            emoji,
            bool(words["praise"] and words["complaint"]),
        )

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.kinds)

    @cached_property
    def _languages(self) -> dict[str, Language]:
        return {}
