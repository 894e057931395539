"""Explaining why two records are in the same cluster, or are not."""

from collections.abc import Callable, Sequence

import msgspec

from processors.matching.catalog import Matchers, catalog_of
from processors.matching.former import Identities, former_identities, former_score
from processors.matching.matcher import Comparison
from topics.internal.identity import Member
from topics.objects import Object

_SHOWN = {"site": "url"}
_SEARCHED = 100  # cluster members searched for a path between two records


class Explanation(Comparison, kw_only=True):
    a: str
    b: str
    same_cluster: bool
    reason: str
    decision: bool | None
    shared_keys: list[str] = msgspec.field(default_factory=list)
    path: list[str] = msgspec.field(default_factory=list)  # the chain of matches that joins them, if indirect
    former: list[Object] = msgspec.field(default_factory=list)  # the former identities of both


def explain(
    first: Member,
    second: Member,
    cluster: Sequence[Member],
    decided: Callable[[str, str], bool | None],
    matchers: Matchers,
) -> Explanation:
    """`cluster` has the members of the cluster that holds both, if one does."""
    a, b = first.record, second.record
    decision, same = decided(a.id, b.id), bool(cluster)
    matcher = matchers[catalog_of(a)]
    if catalog_of(b) != matcher.catalog:
        reason = f"They are in different catalogs, {matcher.catalog} and {catalog_of(b)}, which are matched apart."
        return Explanation(0, matcher.threshold, a=a.id, b=b.id, same_cluster=same, reason=reason, decision=decision)
    members = {member.record.id: member for member in (first, second, *cluster[:_SEARCHED])}
    items = {key: matcher.read(member.record) for key, member in members.items()}
    former = {key: former_identities(matcher, member.record, member.earlier) for key, member in members.items()}

    def were_one(x: str, y: str) -> bool:
        both = (Identities([items[key]], list(map(matcher.read, former[key]))) for key in sorted((x, y)))
        return former_score(matcher, *both) >= matcher.threshold

    def shared_keys(x: str, y: str) -> list[str]:
        return sorted(set(matcher.pair_keys(items[x])).intersection(matcher.pair_keys(items[y])))

    def joined(x: str, y: str) -> bool:
        if (verdict := decided(x, y)) is not None:
            return verdict
        matches = shared_keys(x, y) and matcher.scores([(items[min(x, y)], items[max(x, y)])])[0] >= matcher.threshold
        return bool(matches) or were_one(x, y)

    found = matcher.compare(items[min(a.id, b.id)], items[max(a.id, b.id)])
    for field in found.fields:
        field.a, field.b = _shown(a, field.field), _shown(b, field.field)
    keys = shared_keys(a.id, b.id)
    path = _path(a.id, b.id, list(items), joined) if same and not joined(a.id, b.id) else []
    return Explanation(
        **msgspec.structs.asdict(found),
        a=a.id,
        b=b.id,
        same_cluster=same,
        reason=_reason(found, same, decision, compared=bool(keys), were_one=were_one(a.id, b.id)),
        decision=decision,
        shared_keys=keys,
        path=path,
        former=[*former[a.id], *former[b.id]],
    )


def _reason(found: Comparison, same: bool, decision: bool | None, *, compared: bool, were_one: bool) -> str:
    if decision is not None and decision == same:
        return "A must-link joins them." if same else "A cannot-link keeps them apart."
    if decision:
        return "Their must-link yields to a cannot-link between their clusters, or to the limit on a cluster's size."
    matches = found.score >= found.threshold
    if were_one and not (matches and compared):
        apart = ", but one source has a record in each of their clusters, or a cannot-link parts those."
        return f"A former identity of one matches the other{'.' if same else apart}"
    if same:
        return "Their score reaches the threshold." if matches and compared else "Other members join them."
    if found.conflict:
        return f"They cannot be one: {found.conflict}."
    if not matches:
        return f"Their score is under the threshold{f': {found.note}' if found.note else ''}."
    if not compared:
        return "They share no blocking key, so they were never compared."
    return "They match, but their clusters conflict or differ as wholes, or every key they share is over the cap."


def _shown(record: Object, field: str) -> object:
    if field == "coordinates":
        return None if record.lat is None else [record.lat, record.lon]
    if field == "address":
        return ", ".join(filter(None, (record.address, record.city))) or None
    return getattr(record, _SHOWN.get(field, field), None)


def _path(start: str, end: str, members: list[str], joined: Callable[[str, str], bool]) -> list[str]:
    paths, queue = {start: [start]}, [start]
    for key in queue:
        for other in members:
            if other not in paths and joined(key, other):
                paths[other] = [*paths[key], other]
                queue.append(other)
        if end in paths:
            return paths[end]
    return []
