"""Collecting the parts of each record until all that it awaits are there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from processors.table import Tables
from topics.events import Kind
from topics.packing import digest, pack
from topics.parts import RECORD, Part

Parts = dict[str, list[bytes]]
"""The bodies of one record's parts by role, in the order of their senders."""

_Slots = dict[tuple[str, int], tuple[int, bytes]]


class Assembly:
    def __init__(self, tables: Tables) -> None:
        # The text is stored apart from the small answers, which change more often.
        self._records = tables.records("records", Part)
        self._slots = tables.records("slots", list[tuple[tuple[str, int], tuple[int, bytes]]])
        self._published = tables.records("published", int)

    def update(self, parts: Sequence[Part]) -> Iterator[tuple[Kind, str, Parts]]:
        """Take parts in, and yield the records that they touch, but for those that still await an answer."""
        touched = defaultdict(list)
        for part in parts:
            touched[part.key].append(part)
        stored = zip(touched.items(), self._records.get_many(touched), self._slots.get_many(touched), strict=True)
        for (key, arrived), record, rows in stored:
            slots: _Slots = dict(rows or ())
            for part in arrived:
                if part.role == RECORD:
                    record = part if part.body else None
                    self._records.put(key, record)
                elif part.body is None:
                    slots.pop((part.role, part.sender), None)
                else:
                    slots[part.role, part.sender] = (part.stamp, part.body)
            if (now := sorted(slots.items())) != (rows or []):
                self._slots.put(key, now or None)
            if (bodies := _complete(record, slots)) is not None:
                yield arrived[0].kind, arrived[0].id, bodies

    def is_news(self, key: str, document: object) -> bool:
        """Note that a document is being published, unless it is the one that was published last."""
        stamp = None if document is None else digest(pack(document))
        if stamp == self._published.get(key):
            return False
        self._published.put(key, stamp)
        return True


def _complete(record: Part | None, slots: _Slots) -> Parts | None:
    bodies: Parts = {}
    if record and record.body:
        if any(slots.get((role, sender), (None,))[0] != stamp for role, sender, stamp in record.awaits):
            return None
        bodies[RECORD] = [record.body]
    for (role, _), (_, body) in sorted(slots.items()):
        bodies.setdefault(role, []).append(body)
    return bodies
