"""The arithmetic of ratings on five stars."""

from topics.internal.votes import Side

PRIOR_STARS, PRIOR_COUNT = 3.5, 5
"""A score starts from this many imagined ratings. They are fixed, so that no review moves another object's score."""


def star_of(stars: float) -> int:
    """The bar of the histogram in which a rating counts."""
    return 1 if stars < 1 else 5 if stars > 5 else int(stars + 0.5)


def side_of(stars: float | None) -> Side | None:
    star = 3 if stars is None else star_of(stars)
    return "low" if star < 3 else "high" if star > 3 else None


def average(total: float, count: int) -> float | None:
    return round(total / count, 4) if count else None


def score(total: float, count: int) -> float | None:
    """The Bayesian average, which few ratings move little."""
    return round((total + PRIOR_STARS * PRIOR_COUNT) / (count + PRIOR_COUNT), 4) if count else None
