"""The thresholds, models and statistics of matching."""

from collections.abc import Iterator
from typing import Annotated

import msgspec

from processors.matching.features import COMPANY, PRODUCT, Features

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Threshold = Annotated[float, msgspec.Meta(gt=0, le=1)]
Weight = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
Count = Annotated[int, msgspec.Meta(ge=1)]


class Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt key is an error."""


class Split(Strict, frozen=True, rename={"feature": "if", "otherwise": "else"}):
    """A node of a decision tree. Its leaves are log-odds."""

    feature: str
    above: Weight
    then: "Split | Weight"
    otherwise: "Split | Weight"
    mean: Weight | None = None  # stored rule sets have it; nothing reads it

    def splits(self) -> Iterator["Split"]:
        yield self
        for child in (self.then, self.otherwise):
            if isinstance(child, Split):
                yield from child.splits()


class Model(Strict, frozen=True):
    """The log-odds of a match: the bias, plus each feature times its weight, plus one leaf of each tree."""

    bias: Weight = 0
    weights: dict[str, Weight] = {}
    trees: list[Split] = []

    def check(self, known: Features, key: str) -> None:
        for name in (*self.weights, *(split.feature for tree in self.trees for split in tree.splits())):
            if name not in known:
                raise ValueError(f"{key}: there is no feature {name!r}; there are {', '.join(known)}")


class Statistics(Strict, frozen=True):
    """What is frequent in one catalog or region."""

    distinct: Annotated[int, msgspec.Meta(ge=0)] = 0  # how many different names were counted
    words: dict[str, Count] = {}  # in how many of those names
    street_words: dict[str, Count] = {}
    # At how many different addresses each of these occurs.
    names: dict[str, Count] = {}
    phones: dict[str, Count] = {}
    sites: dict[str, Count] = {}


class KindRules(Strict, frozen=True):
    block_cap: Annotated[int, msgspec.Meta(ge=2, le=1000)]
    threshold: Threshold
    link_threshold: Threshold
    link_margin: Threshold


class ModelRules(KindRules, frozen=True):
    model: Model | None = None  # None is the bundled one


class CompanyRules(ModelRules, frozen=True, kw_only=True):
    doubts: bool
    personal_threshold: Threshold
    thresholds: dict[str, Threshold]


class MatchingRules(Strict, frozen=True):
    cohesion: Share
    largest_cluster: Annotated[int, msgspec.Meta(ge=1, le=1000)]
    uncertain: tuple[Threshold, Threshold]
    company: CompanyRules
    product: ModelRules
    car: KindRules
    statistics: dict[str, Statistics]

    def __post_init__(self) -> None:
        if self.uncertain[0] > self.uncertain[1]:
            raise ValueError("uncertain: the lower bound comes first")
        for key, model, known in (("company", self.company.model, COMPANY), ("product", self.product.model, PRODUCT)):
            if model:
                model.check(known, f"{key}.model")


Rules = MatchingRules  # a public name: drop-in kinds of object import it
