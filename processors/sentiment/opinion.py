"""A review's sentiment, and that of the clause around each term of an aspect."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.classifier.features import Features, features_of
from processors.sentiment.cues import TURN, Matches, Vector, read_cues
from processors.sentiment.rules import Language, SentimentRules
from processors.text.arrays import PAUSE, SENTENCE, WEIGHT, Array, tokenize
from processors.text.lexicon import find_in
from topics.reviews import Aspect, ReviewFields

_LEARNT, _FEATURES, _CUED, _LENGTH = range(4)
"""The columns of a text's running sums by word: learnt weights and their number, the cues' odds, and words."""

_CLAUSE, _SENTENCE, _REACH = 1.0, 0.6, 30
"""The weights of a term's clause and sentence, and the most words to each side. "The service," says too little."""
_DOUBT, _LEAST = 3.0, 0.1
"""With no cue, learnt log-odds of this size count half, and small ones the least share. They mostly tell the topic."""
_LEANS, _PLAIN = -0.5, -0.3
_HEADING, _UNDER_HEADING = 1.5, 0.3
"""The log-odds of anything under `pros`, and the share that its own words add if they agree."""


class Term(NamedTuple):
    aspect: str
    first: int
    past: int  # the word after its last
    sentiment: float


class Opinion(NamedTuple):
    sentiment: float | None  # from -1 to 1; None with no word or emoji, or with no model
    lean: float  # the log-odds of praise, before doubt draws them to 0
    terms: list[Term]

    @property
    def grievance(self) -> int:
        """0 for a text that is no complaint, 1 for one that leans that way, and 2 for a plain one."""
        return 0 if self.lean > _LEANS else 1 if (self.sentiment or 0) > _PLAIN else 2


def review_opinion(review: ReviewFields, whole: Features, language: Language | None) -> Opinion:
    """`whole` is of the review's full text."""
    if not language:
        return Opinion(None, 0, [])
    if not (review.pros or review.cons):
        return opinion(whole, language)
    body = "\n".join(filter(None, (review.title, review.text)))
    parts = [
        opinion(features_of(tokenize(body)), language),
        _under_heading(features_of(tokenize(review.pros or "")), language, 1),
        _under_heading(features_of(tokenize(review.cons or "")), language, -1),
    ]
    said = [2 * math.atanh(part.sentiment * 0.999) for part in parts if part.sentiment is not None]
    terms = [term for part in parts for term in part.terms]
    return Opinion(_sentiment(sum(said)) if said else None, sum(part.lean for part in parts), terms)


def opinion(text: Features, language: Language) -> Opinion:
    (tokens, slots, ends), (model, cues, aspects, _, emoji, listed) = text, language
    score, lean, found = _read(
        tokens.chars, tokens.words, slots, ends, model.weights, model.scale, cues.trie, aspects.trie, emoji, listed
    )
    terms = [
        Term(aspects.labels[int(label)], int(first), int(past), near) for first, past, label, near in found.tolist()
    ]
    return Opinion(_sentiment(score) if len(ends) or score else None, lean, terms)


def cued_odds(text: Features, language: Language) -> tuple[float, Vector]:
    """For training: the log-odds that the cues give, and how much each feature counts."""
    tokens = text.tokens
    odds, gains = read_cues(tokens.chars, tokens.words, language.cues.find(tokens), language.emoji)
    length = tokens.words[WEIGHT].sum() / 2
    return odds.sum() / math.sqrt(length + 1), np.repeat(gains, np.diff(text.ends, prepend=0))


def aspects_of(terms: list[Term], rules: SentimentRules) -> list[Aspect]:
    """Each aspect once, in the order of first mention, with the polarity of its terms taken together."""
    sums: dict[str, float] = {}
    for term in terms:
        sums[term.aspect] = sums.get(term.aspect, 0) + term.sentiment
    return [Aspect(name, polarity(total, rules)) for name, total in sums.items()]


def polarity(sentiment: float, rules: SentimentRules) -> Literal["positive", "negative", "neutral"]:
    return "neutral" if abs(sentiment) <= rules.neutral else "positive" if sentiment > 0 else "negative"


def _sentiment(log_odds: float) -> float:
    return round(math.tanh(log_odds / 2), 3) + 0.0  # never -0.0


def _under_heading(text: Features, language: Language, side: int) -> Opinion:
    """What stands under pros (1) or cons (-1) takes that side, unless it says that there are none."""
    own = opinion(text, language)
    if own.sentiment is None:
        return own
    if _denies(text, language, side):
        odds = own.lean if side * own.lean < 0 and own.terms else -side * _HEADING
        return Opinion(_sentiment(odds), odds, own.terms)
    odds = side * (_HEADING + _UNDER_HEADING * max(side * own.lean, 0))
    return Opinion(_sentiment(odds), odds, [term._replace(sentiment=side) for term in own.terms])


def _denies(text: Features, language: Language, side: int) -> bool:
    """Whether the first clause is like "none so far", or like "no problems" under cons."""
    tokens = text.tokens
    size = 1 + int(np.argmax(np.r_[tokens.words[PAUSE, 1:], 1] > 0))
    if sum(past - first for first, past, _ in language.none.find(tokens).tolist() if first < size) >= size:
        return True
    odds, gains = read_cues(tokens.chars, tokens.words, language.cues.find(tokens), language.emoji)
    return bool(len(gains) and not gains[0] and side * odds[:size].sum() < 0)


@njit(cache=True)
def _read(
    chars: Array,
    words: Array,
    slots: Array,
    ends: Array,
    weights: NDArray[np.int8],
    scale: float,
    cue_trie: NDArray[np.int32],
    aspect_trie: NDArray[np.int32],
    emoji: NDArray[np.int8],
    doubted: bool,
) -> tuple[float, float, Vector]:
    """The text's log-odds with and without doubt, and a row per term. It is one kernel since calls cost much."""
    cues = find_in(chars, words, cue_trie)
    odds, gains = read_cues(chars, words, cues, emoji)
    if not len(ends):
        return odds[0], odds[0], np.zeros((0, 4))
    sums = _running_sums(words, slots, ends, weights, scale, odds, gains)
    lean, terms = _span(sums[0], sums[-1], 0.0), find_in(chars, words, aspect_trie)
    score = _doubted(lean) if doubted and not odds.any() else lean
    return score, lean, _around(words, sums, cues, terms)


@njit(cache=True)
def _running_sums(
    words: Array, slots: Array, ends: Array, weights: NDArray[np.int8], scale: float, odds: Vector, gains: Vector
) -> Vector:
    sums = np.zeros((len(ends) + 1, 4))
    for word in range(len(ends)):
        learnt = 0
        for at in range(ends[word - 1] if word else 0, ends[word]):
            learnt += weights[slots[at]]
        sums[word + 1, _LEARNT] = sums[word, _LEARNT] + learnt * scale * gains[word]
        sums[word + 1, _FEATURES] = ends[word]
        sums[word + 1, _CUED] = sums[word, _CUED] + odds[word]
        sums[word + 1, _LENGTH] = sums[word, _LENGTH] + words[WEIGHT, word] / 2
    return sums


@njit(cache=True)
def _around(words: Array, sums: Vector, cues: Matches, terms: Matches) -> Vector:
    """The matches of terms, with the sentiment around each as a fourth column."""
    pauses, found = words[PAUSE].copy(), np.empty((len(terms), 4))
    for n in range(len(cues)):
        if cues[n, 2] == TURN:
            pauses[cues[n, 0]] = SENTENCE
    for n in range(len(terms)):
        first, past, odds = terms[n, 0], terms[n, 1], 0.0
        found[n, 0], found[n, 1], found[n, 2] = first, past, terms[n, 2]
        own = sums[past, _LEARNT] - sums[first, _LEARNT]  # "manager" is mostly found in complaints, but is not one
        for pause, say in ((1, _CLAUSE), (SENTENCE, _SENTENCE)):
            while first > max(0, terms[n, 0] - _REACH) and pauses[first] < pause:
                first -= 1
            while past < min(len(pauses), terms[n, 1] + _REACH) and pauses[past] < pause:
                past += 1
            odds += say * _span(sums[first], sums[past], own)
        found[n, 3] = math.tanh(odds / 2)
    return found


@njit(cache=True)
def _span(start: Vector, end: Vector, less: float) -> float:
    learnt = (end[_LEARNT] - start[_LEARNT] - less) / math.sqrt(end[_FEATURES] - start[_FEATURES])
    odds: float = learnt + (end[_CUED] - start[_CUED]) / math.sqrt(end[_LENGTH] - start[_LENGTH] + 1)
    return odds


@njit(cache=True)
def _doubted(log_odds: float) -> float:
    return log_odds * max(_LEAST, log_odds**4 / (log_odds**4 + _DOUBT**4))
