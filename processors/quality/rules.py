"""The quality checks: their thresholds, word lists and actions."""

from functools import cached_property
from typing import Annotated, Literal

import msgspec

from processors.text.lexicon import Lexicon

Action = Literal["off", "flag", "hold", "reject"]
Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Check(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    action: Action


class Gibberish(Check, frozen=True):
    min_letters: Count
    share: Share


class Repetition(Check, frozen=True):
    min_words: Count
    distinct: Share


class Link(Check, frozen=True):
    allowed: list[str]


class Phone(Check, frozen=True):
    min_digits: Annotated[int, msgspec.Meta(ge=7, le=15)]
    cues: dict[str, str]


class Advertising(Check, frozen=True):
    offers: dict[str, str]


class Profanity(Check, frozen=True):
    min_words: Count
    words: dict[str, str]
    innocent: str


class Burst(Check, frozen=True):
    reviews: Annotated[int, msgspec.Meta(ge=1, le=10_000)]
    minutes: Count


class AuthorBurst(Burst, frozen=True):
    words: Count


class ObjectBurst(Burst, frozen=True):
    pace: Annotated[float, msgspec.Meta(ge=1)]
    history: Count
    one_sided: Share
    stars: Annotated[float, msgspec.Meta(gt=0, le=4)]
    alike: Share


class QualityRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    gibberish: Gibberish
    repetition: Repetition
    link: Link
    phone: Phone
    advertising: Advertising
    profanity: Profanity
    author_burst: AuthorBurst
    object_burst: ObjectBurst

    @cached_property
    def lexicon(self) -> Lexicon:
        lists = {"cue": self.phone.cues, "offer": self.advertising.offers, "profanity": self.profanity.words}
        return Lexicon({name: ",".join(by.values()) for name, by in lists.items()} | {"": self.profanity.innocent})
