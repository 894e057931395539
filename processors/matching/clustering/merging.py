"""A cluster's head and its merged record."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from processors.matching.profiles import is_placeholder, lower, profile_of
from processors.sources.rules import SourceRules
from topics.objects import Cluster, Object, Origin, aliases_of, closure_of
from topics.packing import pack

_TEXTS = ("address", "city", "region", "country")
_WARNINGS, _VALUES, _ADDED_BYTES = 20, 200, 200_000  # a cluster must fit in one Kafka message
_ACRONYM = 5


def _phone_key(phone: str) -> str:
    return "".join(filter(str.isdigit, phone))[-9:]


def _url_key(url: str) -> str:
    return url.lower().rpartition("://")[2].removeprefix("www.").rstrip("/")


_LISTS: dict[str, Callable[[str], str]] = {"phone": _phone_key, "url": _url_key, "category": str.casefold}


def by_priority(records: Iterable[Object], sources: SourceRules) -> list[Object]:
    """The head comes first."""
    return sorted(records, key=lambda record: (sources.rank(record.source), record.id))


def merge(
    records: Iterable[Object], sources: SourceRules, former: Sequence[Object] = (), lagging: Collection[str] = ()
) -> Cluster:
    """Lists are united and attributes merged key by key. Any other value comes from the first member that gives it.

    `former` has the former identities of its members and of the deleted records that lead to it. Among sources of one
    priority, the `lagging` members come last: they still give what another member has left behind.
    """
    members = by_priority(records, sources)
    head, ids = members[0], [record.id for record in members]
    ranked = sorted(members, key=lambda record: (sources.rank(record.source), record.id in lagging))
    named = min(ranked, key=lambda record: _name_rank(record, sources, lagging)) if len(members) > 1 else head
    cluster = Cluster(id=head.id, kind=head.kind, name=named.name, members=ids, origins={"name": _origin(named)})
    for record in ranked:
        _add_values(cluster, record)
    _add_attributes(cluster, ranked)
    _add_closure(cluster, ranked, sources)
    taken = {named.name.casefold()}
    cluster.aliases = _new_names((name for record in ranked for name in (record.name, *aliases_of(record))), taken)
    cluster.former_names = _new_names((record.name for record in former), taken)
    cluster.former_ids = sorted({record.id for record in former}.difference(ids))
    cluster.warnings = [f"{record.id}: {warning}" for record in members for warning in record.warnings][:_WARNINGS]
    return cluster


def _origin(record: Object) -> Origin:
    return Origin(record.id, record.source)


def _name_rank(record: Object, sources: SourceRules, lagging: Collection[str]) -> tuple[int, ...]:
    """Lowest for a name as people write it: with no legal form, and not all in one case."""
    name, profile = record.name[:300], profile_of(record.country or "")
    text = lower(name)
    legal = bool(profile.legal_pattern and profile.legal_pattern.search(text))
    legal |= not (profile.legal_forms - profile.joining_words).isdisjoint(profile.words(text))
    one_case = name.islower() or (name.isupper() and len(name) > _ACRONYM)
    return is_placeholder(name), sources.rank(record.source), record.id in lagging, legal + one_case


def _add_values(cluster: Cluster, record: Object) -> None:
    origins, origin = cluster.origins, _origin(record)
    for name in _TEXTS:
        if name not in origins and (text := getattr(record, name)) and (name == "country" or not is_placeholder(text)):
            setattr(cluster, name, text)
            origins[name] = origin
    if cluster.lat is None and record.lat is not None:
        cluster.lat, cluster.lon, origins["lat"], origins["lon"] = record.lat, record.lon, origin, origin
    for name, key_of in _LISTS.items():
        if given := [value for value in getattr(record, name) if not is_placeholder(value)]:
            values = getattr(cluster, name)
            if origins.setdefault(name, origin) is origin:
                values += given
                continue
            known = set(map(key_of, values))
            for value in given:
                if len(values) < _VALUES and (key := key_of(value)) not in known:
                    known.add(key)
                    origins[f"{name}.{len(values)}"] = origin
                    values.append(value)


def _add_attributes(cluster: Cluster, ranked: Sequence[Object]) -> None:
    room, attributes = _ADDED_BYTES, cluster.attributes
    for record in (record for record in ranked if record.attributes):
        if cluster.origins.setdefault("attributes", origin := _origin(record)) is origin:
            attributes.update(record.attributes)
            continue
        for name, value in record.attributes.items():
            is_better = name not in attributes or (_is_blank(attributes[name]) and not _is_blank(value))
            if is_better and (size := len(pack([name, name, value, origin]))) <= room:
                attributes[name], cluster.origins[f"attributes.{name}"], room = value, origin, room - size


def _is_blank(value: Any) -> bool:
    return is_placeholder(value) if isinstance(value, str) else value in (None, [], {})


def _add_closure(cluster: Cluster, ranked: Sequence[Object], sources: SourceRules) -> None:
    """The most trusted source that says either decides. Among equals "closed" wins, as feeds assume "open"."""
    if said := [(record, closed) for record in ranked if (closed := closure_of(record)) is not None]:
        record, cluster.closed = min(said, key=lambda found: (sources.rank(found[0].source), not found[1]))
        cluster.origins["closed"] = _origin(record)


def _new_names(names: Iterable[str], taken: set[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        if len(found) < _VALUES and (key := name.casefold()) not in taken and not is_placeholder(name):
            taken.add(key)
            found.append(name[:300])
    return found
