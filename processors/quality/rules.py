"""The quality checks: their thresholds, word lists and actions."""

import math
from functools import cached_property
from typing import Annotated, Literal

import msgspec

from processors.classifier.model import Model, built_in, unpack_model
from processors.text.lexicon import Lexicon, forms
from processors.text.plain import plain_tokens

Action = Literal["off", "flag", "hold", "reject"]
Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Check(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    action: Action


class Speech(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reports: dict[str, str]
    own: dict[str, str]


class Gibberish(Check, frozen=True):
    min_letters: Count
    share: Share


class Repetition(Check, frozen=True):
    min_words: Count
    distinct: Share


class Disguise(Check, frozen=True):
    min_words: Count
    share: Share


class Link(Check, frozen=True):
    allowed: list[str]


class Phone(Check, frozen=True):
    min_digits: Annotated[int, msgspec.Meta(ge=7, le=15)]
    cues: dict[str, str]


class Advertising(Check, frozen=True):
    offers: dict[str, str]


class Scam(Check, frozen=True):
    lures: dict[str, str]
    topics: dict[str, str]
    calls: dict[str, str]
    innocent: dict[str, str]
    desks: str


class Threat(Check, frozen=True):
    phrases: dict[str, str]
    vows: dict[str, str]
    acts: dict[str, str]
    intents: dict[str, str]
    targets: dict[str, str]
    doubts: dict[str, str]
    innocent: dict[str, str]


class SpamModel(Check, frozen=True):
    weights: bytes
    threshold: Annotated[float, msgspec.Meta(gt=0, lt=1)]

    @property
    def least_odds(self) -> float:
        return math.log(self.threshold / (1 - self.threshold))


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
    speech: Speech
    gibberish: Gibberish
    repetition: Repetition
    link: Link
    phone: Phone
    advertising: Advertising
    scam: Scam
    spam_model: SpamModel
    threat: Threat
    card_number: Check
    disguise: Disguise
    profanity: Profanity
    author_burst: AuthorBurst
    object_burst: ObjectBurst

    def __post_init__(self) -> None:
        if self.spam_model.weights:
            unpack_model(self.spam_model.weights)
        for entries in (*self._signs.values(), *self._context.values()):
            forms(entries)

    @cached_property
    def model(self) -> Model:
        return unpack_model(self.spam_model.weights) if self.spam_model.weights else built_in(__package__)

    @cached_property
    def signs(self) -> Lexicon:
        """The rare words for which every text is searched, in plain spelling."""
        return Lexicon(self._signs, plain_tokens)

    @cached_property
    def context(self) -> Lexicon:
        """The common words that tell the author's own threat or offer from a report or a figure of speech."""
        return Lexicon(self._context, plain_tokens)

    @cached_property
    def phone_cues(self) -> Lexicon:
        return Lexicon(_joined(cue=self.phone.cues), plain_tokens)

    @cached_property
    def swearing(self) -> Lexicon:
        """As written, since a Turkish swear word without its marks may be a harmless English one."""
        return Lexicon({"": self.profanity.innocent} | _joined(profanity=self.profanity.words))

    @cached_property
    def desks(self) -> tuple[str, ...]:
        return tuple(forms(self.scam.desks))

    @property
    def _signs(self) -> dict[str, str]:
        scam, threat = self.scam, self.threat
        lists = _joined(
            swearing=self.profanity.words,
            topic=scam.topics,
            lure=scam.lures,
            offer=self.advertising.offers,
            honest=scam.innocent,
        )
        return lists | _joined(phrase=threat.phrases, vow=threat.vows, act=threat.acts, innocent=threat.innocent)

    @property
    def _context(self) -> dict[str, str]:
        threat = self.threat
        lists = _joined(call=self.scam.calls, intent=threat.intents, target=threat.targets, doubt=threat.doubts)
        return lists | _joined(report=self.speech.reports, own=self.speech.own)


def _joined(**lists: dict[str, str]) -> dict[str, str]:
    return {label: ",".join(by_language.values()) for label, by_language in lists.items()}
