"""A cluster's head and its merged record."""

from collections.abc import Iterable
from typing import Any

from processors.sources.rules import SourceRules
from topics.objects import Cluster, Mention, Object, Origin

_FIELDS = [name for name in Mention.__struct_fields__ if name not in ("id", "kind")]
_WARNINGS = 20


def by_priority(records: Iterable[Object], sources: SourceRules) -> list[Object]:
    """The head comes first."""
    return sorted(records, key=lambda record: (sources.rank(record.source), record.id))


def merge(records: Iterable[Object], sources: SourceRules) -> Cluster:
    """Each field comes whole from the first member that gives it."""
    members = by_priority(records, sources)
    fields: dict[str, Any] = {}
    origins = {}
    for record in members:
        origin = Origin(record.id, record.source)
        for name in _FIELDS:
            if name not in fields and ((value := getattr(record, name)) or value == 0):
                fields[name], origins[name] = value, origin
    names = dict.fromkeys(name for record in members for name in (record.name, *record.aliases))
    fields["aliases"] = [name for name in names if name != fields["name"]]
    fields["closed"] = next((record.closed for record in members if record.closed is not None), False)
    warnings = [f"{record.id}: {warning}" for record in members for warning in record.warnings]
    head, ids = members[0], [record.id for record in members]
    return Cluster(id=head.id, kind=head.kind, members=ids, origins=origins, warnings=warnings[:_WARNINGS], **fields)
