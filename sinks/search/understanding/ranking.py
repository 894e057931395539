"""What distance, ratings and reviews do to an object's rank."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from processors.ratings.stars import PRIOR_STARS
from processors.text.tokens import Array
from sinks.search.understanding.plan import Clause

MENTION_WEIGHT, CONFIRMED_WEIGHT = 0.8, 0.15
"""The most that reviews add for a word, times its idf: if the object's own fields lack it, and if they have it.

A word in a name scores about 1.3 to 1.9 times its idf.
"""

_MENTION_CLAUSES = 32
_EARTH_KM = 6371.0088


def kilometres_between(origin: tuple[float, float], lats: ArrayLike, lons: ArrayLike) -> Array:
    """The great-circle distance, rounded to the metre. NaN where there are no coordinates."""
    lat, lon, (from_lat, from_lon) = np.radians(lats), np.radians(lons), np.radians(origin)
    half = np.sin((lat - from_lat) / 2) ** 2 + np.cos(lat) * np.cos(from_lat) * np.sin((lon - from_lon) / 2) ** 2
    distances: Array = np.round(2 * _EARTH_KM * np.arcsin(np.sqrt(np.clip(half, 0, 1))), 3)
    return distances


def closeness(kilometres: Array) -> Array:
    """A factor of 1 on the spot, a half at 3 km and a quarter at 15."""
    factors: Array = 1 / np.sqrt(1 + kilometres)
    return factors


def rating_factor(scores: Array) -> Array:
    """A factor of 1 for an object with no stars. Two stars more of Bayesian score double it."""
    factors: Array = np.exp2((np.nan_to_num(scores, nan=PRIOR_STARS) - PRIOR_STARS) / 2)
    return factors


def closed_factor(open_scores: Array, closed_scores: Array) -> float:
    """What puts every closed hit well below every open one."""
    return min(0.5, open_scores.min(initial=np.inf) / closed_scores.max() / 2)


def local_score(scores: Array, kilometres: Array) -> Array:
    """For a top list near a point: a Bayesian score, less half a star at 5 km and a star at 15."""
    local: Array = scores - np.log2(1 + kilometres / 5) / 2
    return local


def sought_in_reviews(clauses: Sequence[Clause]) -> list[Clause]:
    """The first telling clauses of a query, or none if a later one is required."""
    telling = [clause for clause in clauses if clause.telling]
    return [] if any(clause.role == "must" for clause in telling[_MENTION_CLAUSES:]) else telling[:_MENTION_CLAUSES]


def words_needed(words: int) -> int:
    """How many of a query's words one review and its object must have between them."""
    return words if words <= 2 else -(-2 * words // 3)


def mention_strength(evidence: Array, reviews: Array) -> Array:
    """From 0 to 1. A matching review is about 1 of evidence, and an object with many reviews needs more."""
    strength: Array = evidence / (evidence + 1 + np.sqrt(reviews) / 4)
    return strength


def completion_score(as_typed: Array, whole: Array, begins: Array, reviews: Array) -> Array:
    """Uncorrected names lead, then whole names and those that begin as typed, then the most reviewed."""
    scores: Array = 1 + 3 * as_typed + 1 * whole + 1 * begins + reviews / (reviews + 20)
    return scores
