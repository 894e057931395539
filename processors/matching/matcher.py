"""What a kind of object must be able to do, for one catalog under one rule set."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import msgspec

from processors.matching.rules import KindRules, MatchingRules, Statistics
from topics.objects import Mention

P = TypeVar("P")

CONFLICT = -1.0
"""The score of a pair that cannot be one. It also keeps their clusters apart."""

NEAR_MISS = -0.5
"""The same for a pair that agrees in so much else that a person should see it."""


class FieldScore(msgspec.Struct):
    field: str
    contribution: float  # to the log-odds
    features: dict[str, float]
    a: Any = None
    b: Any = None


class Comparison(msgspec.Struct):
    score: float
    threshold: float
    conflict: str | None = None
    note: str | None = None
    base: float = 0  # the log-odds before any field has its say
    fields: list[FieldScore] = msgspec.field(default_factory=list)


class Matcher(ABC, Generic[P]):
    """Every method is a pure function. Reading and keys depend on the scheme alone, never on the rules."""

    scheme: str
    settings: KindRules
    shortlist = 30  # how many candidates of a mention are compared with it
    leading_share = 0.0  # those with this share of the best one's votes lead, and are compared before the others

    def __init__(self, catalog: str, rules: MatchingRules) -> None:
        self.catalog, self.rules = catalog, rules

    @classmethod
    def variants(cls) -> list[str]:
        """What may follow the kind in a catalog's name and change how records are read."""
        return [""]

    @property
    def threshold(self) -> float:
        return self.settings.threshold

    @abstractmethod
    def read(self, record: Mention) -> P: ...

    @abstractmethod
    def pair_keys(self, item: P) -> list[str]:
        """Records that share one of these are compared."""

    @abstractmethod
    def link_keys(self, item: P) -> list[str]:
        """Further keys, by which only mentions find records."""

    def copy_key(self, item: P) -> str | None:
        """What copies of one record have in common. They count as two towards a block's cap, however many they are."""
        return None

    def name_key(self, mention: P) -> str | None:
        """The key that holds the mention's namesakes."""
        return None

    @abstractmethod
    def compare(self, a: P, b: P) -> Comparison: ...

    def scores(self, pairs: Sequence[tuple[P, P]]) -> list[float]:
        return [CONFLICT if (found := self.compare(a, b)).conflict else found.score for a, b in pairs]

    def continues(self, earlier: P, later: P) -> bool:
        """Whether two versions of one record are plausibly the same object, and not strangers under one id."""
        return self.scores([(earlier, later)])[0] >= self.threshold

    @abstractmethod
    def fits(self, mention: P, candidates: Sequence[P], crowded: bool) -> list[float]:
        """How well each candidate fits. `crowded` says that the mention has more namesakes than can be listed."""

    def count(self, items: Sequence[P]) -> Statistics:
        return Statistics()
