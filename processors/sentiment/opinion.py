"""A text's sentiment, and that of the clause around each term of an aspect."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.sentiment.features import weigh
from processors.sentiment.rules import SentimentRules
from processors.text.arrays import PAUSE, SENTENCE, Array, Tokens
from topics.reviews import Aspect

_CLAUSE, _SENTENCE = 1.0, 0.6
"""The weights of a term's clause and sentence. A clause such as "the service," says too little alone."""


class Term(NamedTuple):
    aspect: str
    first: int
    past: int  # the word after its last
    sentiment: float


def opinion(tokens: Tokens, rules: SentimentRules) -> tuple[float | None, list[Term]]:
    """Sentiment runs from -1 to 1. A text with no word has none."""
    if not tokens.words.shape[1]:
        return None, []
    model, lexicon = rules.model, rules.lexicon
    score, sums = weigh(tokens.chars, tokens.words, model.weights)
    matches, terms = lexicon.find(tokens), []
    if len(matches):
        around = _scores_around(matches, tokens.words, sums).tolist()
        terms = [
            Term(lexicon.labels[label], first, past, math.tanh(near * model.scale / 2))
            for (first, past, label), near in zip(matches.tolist(), around, strict=True)
            if label
        ]
    return round(math.tanh((score * model.scale + model.bias) / 2), 3), terms


def aspects_of(terms: list[Term], rules: SentimentRules) -> list[Aspect]:
    """Each aspect once, in the order of first mention, with the polarity of its terms taken together."""
    sums: dict[str, float] = {}
    for term in terms:
        sums[term.aspect] = sums.get(term.aspect, 0) + term.sentiment
    return [Aspect(name, polarity(total, rules)) for name, total in sums.items()]


def polarity(sentiment: float, rules: SentimentRules) -> Literal["positive", "negative", "neutral"]:
    return "neutral" if abs(sentiment) <= rules.neutral else "positive" if sentiment > 0 else "negative"


@njit(cache=True)
def _scores_around(matches: NDArray[np.int64], words: Array, sums: NDArray[np.float64]) -> NDArray[np.float64]:
    pauses = words[PAUSE].copy()
    for n in range(len(matches)):
        if not matches[n, 2]:
            pauses[matches[n, 0]] = SENTENCE
    scores = np.zeros(len(matches))
    for n in range(len(matches)):
        first, past = matches[n, 0], matches[n, 1]
        own = sums[0, past] - sums[0, first]  # "manager" is mostly found in complaints, but is not one
        for pause, say in ((1, _CLAUSE), (SENTENCE, _SENTENCE)):
            while first > max(0, matches[n, 0] - 30) and pauses[first] < pause:
                first -= 1
            while past < min(len(pauses), matches[n, 1] + 30) and pauses[past] < pause:
                past += 1
            scores[n] += say * (sums[0, past] - sums[0, first] - own) / (sums[1, past] - sums[1, first]) ** 0.5
    return scores
