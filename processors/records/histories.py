"""The earlier versions that an object's record keeps, from which the match stage picks its former identities.

A history holds the newest version of each of the newest few identities. That is the same set in any order of arrival,
and it travels with the record's version, so backups and rebuilds keep it.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from topics.events import Change, Past
from topics.objects import Object
from topics.packing import pack

KEPT = 9  # the present identity and eight before it
_LONGEST, _MOST, _ATTRIBUTE_BYTES = 300, 10, 2000


def history_of(winner: Change, changes: Iterable[Change]) -> tuple[Past, ...]:
    """The history of the version that stands, newest first. It is empty if the record has only ever been itself."""
    newest: dict[object, Past] = {}
    for change in changes:
        own = [Past(change.version, change.record)] if isinstance(change.record, Object) else []
        for past in (*change.history, *own):
            if (known := newest.get(key := _identity(past.record))) is None or past.version > known.version:
                newest[key] = past
    if isinstance(winner.record, Object) and newest.keys() == {_identity(winner.record)}:
        return ()
    kept = sorted(newest.values(), key=lambda past: past.version, reverse=True)[:KEPT]
    return tuple(Past(past.version, _trimmed(past.record)) for past in kept)


def earlier_records(change: Change) -> list[Object]:
    """Those of another identity than the present one, newest first. For a deleted record that is all of them."""
    present = _identity(change.record) if isinstance(change.record, Object) else None
    return [past.record for past in change.history if _identity(past.record) != present]


def _identity(record: Object) -> object:
    texts = (record.name, record.address, record.city, record.country)
    contacts = frozenset(value[:_LONGEST] for values in (record.phone, record.url) for value in values[:_MOST])
    return record.kind, contacts, *((text or "")[:_LONGEST].casefold() for text in texts)


def _trimmed(record: Object) -> Object:
    """Without what matching does not read, so that a history stays small whatever its records hold."""
    room, attributes = _ATTRIBUTE_BYTES, {}
    for size, name in sorted((len(pack([name, value])), name) for name, value in record.attributes.items()):
        if (room := room - size) >= 0:
            attributes[name] = record.attributes[name]
    texts = {name: text[:_LONGEST] for name in ("name", "address", "city", "region") if (text := getattr(record, name))}
    lists = {
        name: [value[:_LONGEST] for value in getattr(record, name)[:_MOST]]
        for name in ("phone", "url", "category", "aliases")
    }
    return replace(record, **texts, **lists, attributes=attributes, updated_at=None, warnings=[])
