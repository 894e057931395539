"""Fitting the spam model to moderators' decisions."""

from collections.abc import Iterable

import numpy as np

from processors.classifier.features import features_of
from processors.classifier.model import Model, Reading
from processors.classifier.training import Example, blank, fit
from processors.quality.rules import QualityRules
from processors.quality.spam import Evidence
from processors.sentiment.opinion import review_opinion
from processors.sentiment.rules import Language
from processors.text.arrays import tokenize
from topics.reviews import Review

_BIAS = -2.0
"""The log-odds of spam for a text of which nothing is known."""
_PENALTY = 1.5
_DECIDED = 15.0
"""A decision weighs as much as this many reviews that were published unread."""


def reading_of(review: Review, language: Language | None, rules: QualityRules) -> Reading:
    features = features_of(tokenize(review.full_text))
    grievance = review_opinion(review, features, language).grievance
    return Evidence(review, features, grievance, rules).reading


def fit_spam(judged: Iterable[tuple[Reading, bool | None]], prior: Model | None) -> Model:
    """Each text comes with whether it is spam, or None if nobody has judged it and it is presumed honest."""
    examples = (
        Example(slots, np.full(len(slots), gain), known, bool(spam), 1 if spam is None else _DECIDED)
        for (slots, gain, known), spam in judged
    )
    return fit(examples, prior or blank(_BIAS), _PENALTY, forget=False)
