"""The checks that need only the review itself."""

import re
from collections.abc import Iterator

import numpy as np

from processors.classifier.features import Features
from processors.quality.cards import has_card
from processors.quality.gibberish import LETTERS, nonsense
from processors.quality.rules import Action, QualityRules
from processors.quality.spam import Evidence
from processors.quality.threats import has_threat
from processors.sentiment.opinion import Opinion
from processors.text.arrays import HASH, START, Tokens
from topics.reviews import Review

_EMPHATIC = 0.95
"""The sentiment of a text such as 赞赞赞赞赞赞赞赞, which is emphasis and no gibberish."""
_CYRILLIC = re.compile("[а-я]").search


def failed_checks(
    review: Review, tokens: Tokens, features: Features, opinion: Opinion, rules: QualityRules
) -> list[tuple[str, Action]]:
    """The name and action of each check that trips and is not switched off."""
    found = Evidence(review, features, opinion.grievance, rules)
    names = (
        *_wording(tokens, features.tokens, opinion, rules),
        *_spam(found, rules),
        *_harm(tokens, features, found, rules),
    )
    return [(name, action) for name in names if (action := getattr(rules, name).action) != "off"]


def _wording(tokens: Tokens, plain: Tokens, opinion: Opinion, rules: QualityRules) -> Iterator[str]:
    words = tokens.words.shape[1]
    letters, implausible, pairs = nonsense(tokens.chars, tokens.words, LETTERS)
    mashed = letters >= rules.gibberish.min_letters and implausible >= rules.gibberish.share * letters
    if mashed and abs(opinion.sentiment or 0) < _EMPHATIC:
        yield "gibberish"
    if words >= rules.repetition.min_words and pairs <= rules.repetition.distinct * words:
        yield "repetition"
    if plain is not tokens and _CYRILLIC(tokens.folded):
        respelt = (tokens.words[HASH] != plain.words[HASH]) & (plain.chars[plain.words[START]] >> 8 == 4)
        if np.count_nonzero(respelt) >= max(rules.disguise.min_words, rules.disguise.share * words):
            yield "disguise"


def _spam(found: Evidence, rules: QualityRules) -> Iterator[str]:
    if found.link:
        yield "link"
    if found.phone:
        yield "phone"
    if found.advertising:
        yield "advertising"
    elif found.scam:
        yield "scam"
    if rules.model.log_odds(found.reading) >= rules.spam_model.least_odds:
        yield "spam_model"


def _harm(tokens: Tokens, features: Features, found: Evidence, rules: QualityRules) -> Iterator[str]:
    if found.signs and has_threat(features.tokens, found.signs, rules.context):
        yield "threat"
    if any(map(has_card, found.numbers)):
        yield "card_number"
    if found.signs and len(rules.swearing.spans(tokens).get("profanity", ())) >= rules.profanity.min_words:
        yield "profanity"
