"""What the match stage tells the query service beside the clusters themselves."""

from typing import Any, Literal

import msgspec
import orjson

from topics.objects import Object


class Candidate(msgspec.Struct):
    id: str
    score: float


class LinkCandidates(msgspec.Struct):
    """The clusters of one catalog that fit a mention best."""

    catalog: str
    verdict: Literal["sure", "ambiguous", "weak"]
    candidates: list[Candidate]


class Fact(msgspec.Struct, array_like=True):
    """Its key is a type, a subject and the sender's partition, with NUL between them. The tags are stored names."""


class Member(Fact, tag="Member"):
    record: Object
    earlier: list[Object] = []  # its earlier versions, newest first


class Tombstone(Fact, tag="Gone"):
    """A record left this partition: it was deleted, or moved to another catalog."""

    cluster_members: list[str] = []  # of a delete in format 1, which kept no last version: some of its cluster


class UncertainPair(Fact, tag="Doubt"):
    score: float
    catalog: str


class MentionCandidates(Fact, tag="Offers"):
    catalogs: list[LinkCandidates]


class Note(Fact, tag="Note"):
    """A decision that stands: on a review, a link, a pair, a rule set or a run."""

    value: dict[str, Any]
    attributes: dict[str, Any]
    at: int = 0  # the time of its version, in microseconds


AnyFact = Member | Tombstone | UncertainPair | MentionCandidates | Note


def pair_name(a: str, b: str) -> str:
    """One name for a pair, whichever id comes first."""
    return orjson.dumps(sorted((a, b))).decode()


def pair_of(name: str) -> tuple[str, str]:
    a, b = orjson.loads(name)
    return a, b
