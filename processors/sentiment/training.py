"""Fitting the sentiment model of a language to rated texts."""

from collections.abc import Iterator, Sequence

from processors.classifier.features import features_of
from processors.classifier.model import Model
from processors.classifier.training import Example, fit
from processors.sentiment.opinion import cued_odds
from processors.sentiment.rules import Language
from processors.text.arrays import tokenize

_PENALTY = 0.3


def fit_sentiment(rated: Sequence[tuple[str, bool]], language: Language) -> Model:
    """Correct the language's model. Praise and complaints count alike, however few the complaints are."""
    praise = sum(positive for _, positive in rated) / len(rated)

    def examples() -> Iterator[Example]:
        for text, positive in rated:
            features = features_of(tokenize(text))
            known, gains = cued_odds(features, language)
            yield Example(features.slots, gains, known, positive, 0.5 / (praise if positive else 1 - praise))

    # No bias: a text that says nothing must score 0.
    return fit(examples(), language.model._replace(bias=0), _PENALTY, forget=True)
