"""Former identities: what an object was before a rename, a move or its deletion."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from processors.matching.catalog import catalog_of
from processors.matching.matcher import Matcher
from topics.objects import Object

FORMER_BLOCK_CAP = 1000
"""The cap of a block of former identities. It is high, since a feed that renews its ids leaves some with each file."""


class Identities(NamedTuple):
    """One record's identities, as its matcher reads them."""

    present: Sequence[Any]  # one, or none if the record is deleted
    former: Sequence[Any]


def former_identities(matcher: Matcher[Any], record: Object, earlier: Sequence[Object]) -> list[Object]:
    """The earlier versions from which renames and moves lead to the record. The rest were strangers with its id."""
    later, found = [matcher.read(record)] if earlier else [], []
    for version in earlier:
        if catalog_of(version) == matcher.catalog:
            item = matcher.read(version)
            if any(matcher.continues(item, one) for one in later):
                later.append(item)
                found.append(version)
    return found


def former_score(matcher: Matcher[Any], a: Identities, b: Identities) -> float:
    """The best score of a former identity of one record against the other.

    Two live records are not held together by what both have left behind.
    """
    pairs = [*product(a.former, b.present), *product(a.present, b.former)]
    if not (a.present and b.present):
        pairs += product(a.former, b.former)
    return max(matcher.scores(pairs), default=0)


def lags_behind(matcher: Matcher[Any], record: Identities, other: Identities) -> bool:
    """Whether a record still gives what another has left behind."""
    return former_score(matcher, Identities(record.present, ()), other) >= matcher.threshold
