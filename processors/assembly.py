"""Collecting the parts of each record until all that it awaits are there."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from processors.table import Tables
from topics.events import Kind
from topics.packing import digest, pack
from topics.parts import RECORD, Part

Parts = dict[str, list[bytes]]
"""The bodies of one record's parts by role, in the order of their senders."""

_Slots = dict[tuple[str, int], tuple[int, bytes]]


class _State(msgspec.Struct, array_like=True):
    slots: list[tuple[tuple[str, int], tuple[int, bytes]]]
    published: int | None  # a digest of the last document


_BLANK = _State([], None)


class Assembly:
    def __init__(self, tables: Tables) -> None:
        # The text is stored apart from the small answers, which change more often.
        self._records = tables.records("records", Part)
        self._states = tables.records("slots", _State)

    def update(self, parts: Sequence[Part], make: Callable[[Kind, Parts], Any]) -> Iterator[tuple[Kind, str, Any]]:
        """Take parts in, and yield each document that they change, once it awaits no answer. None is a delete."""
        touched = defaultdict(list)
        for part in parts:
            touched[part.key].append(part)
        stored = zip(touched.items(), self._records.get_many(touched), self._states.get_many(touched), strict=True)
        for (key, arrived), record, found in stored:
            state = found or _BLANK
            slots, published = dict(state.slots), state.published
            for part in arrived:
                if part.role == RECORD:
                    record = part if part.body else None
                    self._records.put(key, record)
                elif part.body is None:
                    slots.pop((part.role, part.sender), None)
                else:
                    slots[part.role, part.sender] = (part.stamp, part.body)
            rows = sorted(slots.items())
            if _complete(record, slots):
                bodies: Parts = {RECORD: [record.body]} if record and record.body else {}
                for (role, _), (_, body) in rows:
                    bodies.setdefault(role, []).append(body)
                document = make(part.kind, bodies)
                if (published := None if document is None else digest(pack(document))) != state.published:
                    yield part.kind, part.id, document
            if (now := _State(rows, published)) != state:
                self._states.put(key, None if now == _BLANK else now)


def _complete(record: Part | None, slots: _Slots) -> bool:
    return not record or all(slots.get((role, sender), (None,))[0] == stamp for role, sender, stamp in record.awaits)
