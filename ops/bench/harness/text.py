"""Seeded text with a natural spread of words and lengths."""

from collections.abc import Iterator
from functools import cache

import numpy as np

_VOCABULARY = 200_000
_COMMON = "the and a i to was of it is for in we that with my but this they on not you have very were had so".split()
_SYLLABLES = [c + v + end for c in "bcdfghklmnprstvz" for v in "aeiou" for end in ("", "", "n", "r", "l")]


@cache
def vocabulary() -> list[str]:
    """Made-up words, from the most frequent down; the frequent ones are short."""
    rng, words = np.random.default_rng(0), dict.fromkeys(_COMMON)
    for picks in rng.integers(len(_SYLLABLES), size=(2 * _VOCABULARY, 4)).tolist():
        words["".join(_SYLLABLES[pick] for pick in picks[: 2 + (len(words) > 2000) + (len(words) > 50_000)])] = None
        if len(words) == _VOCABULARY:
            break
    return list(words)


def texts(count: int, seed: int, median_words: int = 40) -> Iterator[str]:
    """Words follow the Zipf-Mandelbrot law, and lengths a log-normal one."""
    rng, words = np.random.default_rng(seed), np.array(vocabulary(), dtype=object)
    shares = np.cumsum((np.arange(len(words)) + 2.7) ** -1.1)
    for start in range(0, count, 10_000):
        lengths = np.clip(rng.lognormal(np.log(median_words), 0.7, min(10_000, count - start)), 3, 2000).astype(int)
        drawn = words[np.searchsorted(shares, rng.random(lengths.sum()) * shares[-1])].tolist()
        for end, length in zip(np.cumsum(lengths).tolist(), lengths.tolist(), strict=True):
            yield " ".join(drawn[end - length : end])
