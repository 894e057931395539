"""Ratings: the votes that reviews cast, and what is published for each cluster."""

import msgspec

from topics.reviews import Aspect


class Vote(msgspec.Struct, array_like=True, gc=False):
    """What one published review adds to the rating of a cluster."""

    head: str
    stars: float | None  # on five stars
    source: str
    month: str  # as in 2024-05
    aspects: list[Aspect]


class AspectCount(msgspec.Struct, gc=False):
    """How many published reviews praise one side of an object, complain of it, or only name it."""

    name: str
    positive: int
    negative: int
    neutral: int


class Subtotal(msgspec.Struct, gc=False):
    """The stars of some reviews: their sum, and how many gave one star, two stars and so on up to five."""

    sum: float
    counts: list[int]


class ClusterRating(msgspec.Struct, gc=False):
    """A cluster's rating on five stars, over its published reviews. `score` is a Bayesian average.

    `months` is keyed by the month of `published_at`. An empty key stands for the reviews with no source, or no date.
    """

    id: str
    count: int
    average: float | None
    score: float | None
    histogram: dict[str, int]
    sum: float
    aspects: list[AspectCount]
    sources: dict[str, Subtotal]
    months: dict[str, Subtotal]
    reviews: int = 0  # the published ones, with stars or without
