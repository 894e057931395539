"""What a decision on a pair would merge or split."""

from itertools import groupby

import msgspec

from processors.matching.batch import Batch
from processors.matching.clustering.grouping import ordered
from processors.rules import RuleSet
from sinks.documents.reader import DocumentReader
from sinks.identity.reader import Identity
from topics.objects import Object
from topics.packing import digest, pack

MOST_RECORDS = 100


class Forecast(msgspec.Struct):
    """The clusters that the records of a pair's clusters would form, which are null for over 100 records.

    It matches those records alone, so it does not show another that the decision would let in.
    """

    clusters: list[list[Object]]  # now: that of `a`, and that of `b` if it is another. Each has its head first
    if_same: list[list[str]] | None
    if_different: list[list[str]] | None
    version: str  # changes with their members, and with any decision between those


def _sides(documents: DocumentReader, a: str, b: str) -> list[list[str]]:
    ours, theirs = (cluster.members if (cluster := documents.cluster_of(key)) else [key] for key in (a, b))
    return [ours] if ours == theirs else [ours, theirs]


def pair_version(documents: DocumentReader, identity: Identity, a: str, b: str) -> str:
    sides = _sides(documents, a, b)
    return _version(sides, identity.decisions_among([key for side in sides for key in side]))


def _version(sides: list[list[str]], decisions: dict[tuple[str, str], bool]) -> str:
    return f"{digest(pack([sorted(sides), sorted(decisions.items())])):016x}"


def forecast(documents: DocumentReader, identity: Identity, rules: RuleSet, a: str, b: str) -> Forecast:
    sides = _sides(documents, a, b)
    keys = [key for side in sides for key in side]
    shown = [side[: MOST_RECORDS // 2] for side in sides] if len(keys) > MOST_RECORDS else sides
    members = [list(filter(None, map(identity.member, side))) for side in shown]
    decisions, everyone = identity.decisions_among(keys), [member for side in members for member in side]

    def clusters_if(same: bool) -> list[list[str]] | None:
        if len(keys) > MOST_RECORDS:
            return None
        earlier = {member.record.id: member.earlier for member in everyone if member.earlier}
        heads = Batch((member.record for member in everyone), rules).heads(decisions | {ordered(a, b): same}, earlier)
        by_head = groupby(sorted(heads, key=heads.__getitem__), heads.__getitem__)
        return [sorted(own) for _, own in by_head]

    records = [[member.record for member in side] for side in members]
    return Forecast(records, clusters_if(True), clusters_if(False), _version(sides, decisions))
