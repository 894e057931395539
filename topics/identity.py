"""What the match stage tells the query service beside the clusters themselves."""

from typing import Any, Literal

import msgspec
import orjson

from topics.objects import Object


class Candidate(msgspec.Struct):
    id: str
    score: float


class Offer(msgspec.Struct):
    """The clusters of one catalog that fit a mention best."""

    catalog: str
    verdict: Literal["sure", "ambiguous", "weak"]
    candidates: list[Candidate]


class Fact(msgspec.Struct, tag=True, array_like=True):
    """Its key is a type, a subject and the sender's partition, with NUL between them."""


class Member(Fact):
    record: Object


class Gone(Fact):
    """A record left this partition: it was deleted, or moved to another catalog."""

    mates: list[str]  # some of those who were in its cluster


class Doubt(Fact):
    score: float
    catalog: str


class Offers(Fact):
    offers: list[Offer]


class Note(Fact):
    """A decision that stands: on a pair, a rule set or a run."""

    value: dict[str, Any]
    attributes: dict[str, Any]


AnyFact = Member | Gone | Doubt | Offers | Note


def pair_name(a: str, b: str) -> str:
    """One name for a pair, whichever id comes first."""
    return orjson.dumps(sorted((a, b))).decode()


def pair_of(name: str) -> tuple[str, str]:
    a, b = orjson.loads(name)
    return a, b
