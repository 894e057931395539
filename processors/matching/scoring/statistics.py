"""Frequency statistics of a catalog, and the IDF-like word weights that follow from them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain

# Small catalogs are counted as if they had this many more names, so that chance repeats mean little.
_PADDING = 1000
_FEWEST = 3


def frequent_words(texts: Iterable[tuple[str, ...]], rare: int) -> tuple[int, dict[str, int]]:
    """How many different texts there are, and the words that more than one in `rare` of them hold."""
    distinct = set(texts)
    least = max(_FEWEST, (len(distinct) + _PADDING) / rare)
    return len(distinct), _top(Counter(chain.from_iterable(distinct)), least, 2 * rare)


def widespread(sightings: Iterable[tuple[str, Hashable]], most: int) -> dict[str, int]:
    """The values that were seen at several different places."""
    return _top(Counter(value for value, _ in set(sightings)), _FEWEST, most)


def word_weights(counts: Mapping[str, int], distinct: int, rare: int) -> dict[str, float]:
    """From 1 for a word in one text of `rare` down to nearly 0 for one in all."""
    scale = math.log(rare)
    rarity = ((word, math.log((distinct + _PADDING) / count) / scale) for word, count in counts.items())
    return {word: round(min(1, max(0.1, value)) ** 2, 3) for word, value in rarity}


def _top(counts: Counter[str], least: float, most: int) -> dict[str, int]:
    kept = sorted((-count, value) for value, count in counts.items() if count >= least)
    return {value: -count for count, value in kept[:most]}
