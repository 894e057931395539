"""What a text's listed words of opinion and its emoji say, once negation is applied."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.text.arrays import CLAUSE, END, PAUSE, START, WEIGHT, Array

Vector = NDArray[np.float64]
Matches = NDArray[np.int64]

LISTS = (
    "praise",
    "complaint",
    "faults",
    "needs",
    "not_next",
    "not_soon",
    "not_that",
    "not_last",
    "not_either",
    "plain",
    "turns",
)
_PRAISE, _COMPLAINT, _FAULT, _NEED, _NOT_NEXT, _NOT_SOON, _NOT_THAT, _NOT_LAST, _NOT_EITHER, _PLAIN, TURN = range(
    len(LISTS)
)

# By the kind of cue: praise, complaint, fault, need.
_ODDS, _NEGATED_ODDS = (3.5, -4.0, -1.5, 0.0), (-5.0, 3.0, 4.0, -4.0)
"""Its log-odds, before the division by the root of the text's length."""
_SOON, _LAST = (4, 2, 5, 2), (0, 0, 3, 0)
"""How many words may stand between it and a negation from `not_soon`, or one that follows it."""

GLAD, SAD = 1, 2
_EMOJI_ODDS, _MOST_EMOJI = (0.0, 3.5, -4.0), 3
_COLON, _DASH, _SMILE, _FROWN = map(ord, ":-)(")


@njit(cache=True)
def read_cues(chars: Array, words: Array, matches: Matches, emoji: NDArray[np.int8]) -> tuple[Vector, Vector]:
    """For each word, the log-odds of its cue, and whether its learnt weights count (1) or it is negated (0).

    A model of n-grams reads "not bad at all" as four signs of a complaint, so there the cue alone speaks.
    """
    odds, gains = np.zeros(max(words.shape[1], 1)), np.ones(words.shape[1])
    negation = last = -1  # the matches of the clause's open negation and of its latest cue
    for n in range(len(matches)):
        first, past, kind = matches[n]
        if kind == TURN or (n and _ends_clause(words, matches, n)):
            negation = last = -1
        if kind == _NEED and negation > last and not _reaches(words, matches, negation, last, n):
            continue  # the negation may yet reach a later cue
        if kind <= _NEED:
            if negation >= 0 and _reaches(words, matches, negation, last, n):
                odds[first] = _NEGATED_ODDS[kind]
                _mute(gains, words, matches[negation, 0], past)
            else:
                odds[first], negation = _ODDS[kind], -1
            last = n
        elif kind <= _NOT_THAT or (kind == _NOT_EITHER and _cue_follows(words, matches, n)):
            negation = n
            if kind == _NOT_NEXT and _stands_alone(words, first, past):
                odds[first] = _ODDS[_FAULT]
        elif kind == _PLAIN:
            negation = -1
        elif last >= 0 and first - matches[last, 1] <= _LAST[matches[last, 2]]:
            odds[matches[last, 0]] = _NEGATED_ODDS[matches[last, 2]]
            _mute(gains, words, matches[last, 0], past)
    _add_emoji(odds, chars, words, emoji)
    return odds, gains


@njit(cache=True)
def _ends_clause(words: Array, matches: Matches, n: int) -> bool:
    """Whether a pause stands between a match and the one before it."""
    start = matches[n - 1, 1]
    for word in range(start, matches[n, 0] + 1):
        if words[PAUSE, word] > (CLAUSE if word == start and matches[n - 1, 2] == _NOT_THAT else 0):
            return True
    return False


@njit(cache=True)
def _reaches(words: Array, matches: Matches, negation: int, last: int, cue: int) -> bool:
    first, _, kind = matches[cue]
    if last > negation:  # it goes on to a second cue, as in "not friendly or helpful" and "never arrives on time"
        alike = kind == matches[last, 2] or (
            kind == _PRAISE and matches[last, 2] == _NEED and first == matches[last, 1]
        )
        return bool(alike and first - matches[last, 1] < words[WEIGHT, first])
    return bool(first - matches[negation, 1] <= (_SOON[kind] if matches[negation, 2] in (_NOT_SOON, _NOT_THAT) else 0))


@njit(cache=True)
def _stands_alone(words: Array, first: int, past: int) -> bool:
    return past - first > 1 and words[WEIGHT, first] > 1 and (past == words.shape[1] or words[PAUSE, past] > 0)


@njit(cache=True)
def _cue_follows(words: Array, matches: Matches, n: int) -> bool:
    past = matches[n, 1]
    return n + 1 < len(matches) and matches[n + 1, 0] == past and matches[n + 1, 2] <= _NEED and not words[PAUSE, past]


@njit(cache=True)
def _mute(gains: Vector, words: Array, first: int, past: int) -> None:
    """With the word on either side, which tends to belong to the negation: "hiç", "at all", "совсем"."""
    first -= int(first > 0 and words[PAUSE, first] == 0)
    for _ in range(2):
        past += int(past < len(gains) and words[PAUSE, past] == 0)
    gains[first:past] = 0


@njit(cache=True)
def _add_emoji(odds: Vector, chars: Array, words: Array, emoji: NDArray[np.int8]) -> None:
    """An emoji, :) or :( counts for the word before it."""
    seen = np.zeros(3, np.int64)
    for word in range(words.shape[1] + 1):
        start = np.int64(words[END, word - 1]) if word else 0
        eyes = False
        for at in range(start, np.int64(words[START, word]) if word < words.shape[1] else len(chars)):
            char = chars[at]
            mood = emoji[char] if char < len(emoji) else 0
            if eyes and char in (_SMILE, _FROWN):
                mood = GLAD if char == _SMILE else SAD
            eyes = char == _COLON or (eyes and char == _DASH)
            if mood and seen[mood] < _MOST_EMOJI:
                seen[mood] += 1
                odds[max(word - 1, 0)] += _EMOJI_ODDS[mood]
