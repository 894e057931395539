"""The sentiment model and the aspects."""

from functools import cached_property
from typing import Annotated

import msgspec

from processors.sentiment.model import Model, built_in, unpack_model
from processors.text.lexicon import Lexicon


class SentimentRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    weights: bytes
    neutral: Annotated[float, msgspec.Meta(ge=0, le=1)]
    turns: str
    aspects: dict[str, dict[str, str]]

    def __post_init__(self) -> None:
        if self.weights:
            unpack_model(self.weights)

    @cached_property
    def model(self) -> Model:
        return unpack_model(self.weights) if self.weights else built_in()

    @cached_property
    def lexicon(self) -> Lexicon:
        """The first label is for contrast words such as "but" (`turns`), and the others are the aspects."""
        return Lexicon({"": self.turns} | {name: ",".join(lists.values()) for name, lists in self.aspects.items()})
