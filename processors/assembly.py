"""Collecting the parts of each record until all that it awaits are there."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec.msgpack import encode

from processors.table import Tables
from topics.events import Kind
from topics.packing import decoder, digest, pack
from topics.parts import RECORD, Part

Parts = dict[str, list[bytes]]
"""The bodies of one record's parts by role, in the order of their senders."""

_Slots = dict[tuple[str, int], tuple[int, bytes]]  # by role and sender: a stamp and a body


class _State(msgspec.Struct, array_like=True, gc=False):
    slots: _Slots
    awaits: list[tuple[str, int, int]] | None  # those of the record, if there is one
    published: int | None  # a digest of the last document

    @property
    def complete(self) -> bool:
        return all(self.slots.get((role, sender), (None,))[0] == stamp for role, sender, stamp in self.awaits or ())


_BLANK = _State({}, None, None)
_read_state = decoder(_State).decode


class Assembly:
    def __init__(self, tables: Tables) -> None:
        # The text is stored apart from the small answers, and read only when the last of them has come.
        self._records, self._states = tables.table("records"), tables.table("slots")

    def update(self, parts: Sequence[Part], make: Callable[[Kind, Parts], Any]) -> Iterator[tuple[Kind, str, Any]]:
        """Take parts in, and yield each document that they change, once it awaits no answer. None is a delete."""
        touched = defaultdict(list)
        for part in parts:
            touched[part.kind, part.id].append(part)
        keys = [f"{kind}:{key}".encode() for kind, key in touched]
        stored = self._states.get_many(keys)
        states = list(map(self._take, keys, stored, touched.values()))
        complete = [row for row in zip(keys, touched, states, strict=True) if row[2].complete]
        records = self._records.get_many([key for key, _, _ in complete])
        for (_, name, state), record in zip(complete, records, strict=True):
            bodies: Parts = {RECORD: [record]} if record else {}
            for (role, _), (_, body) in sorted(state.slots.items()):
                bodies.setdefault(role, []).append(body)
            document = make(name[0], bodies)
            if (published := None if document is None else digest(pack(document))) != state.published:
                state.published = published
                yield *name, document
        for key, old, state in zip(keys, stored, states, strict=True):
            if (new := None if state == _BLANK else encode(state)) != old:
                self._states.writes[key] = new

    def _take(self, key: bytes, stored: bytes | None, arrived: list[Part]) -> _State:
        state = _read_state(stored) if stored else _State({}, None, None)
        for part in arrived:
            if part.role == RECORD:
                self._records.writes[key], state.awaits = part.body, part.awaits if part.body else None
            elif part.body is None:
                state.slots.pop((part.role, part.sender), None)
            else:
                state.slots[part.role, part.sender] = (part.stamp, part.body)
        return state
