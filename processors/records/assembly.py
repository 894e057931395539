"""Collecting the parts of each record until all that it awaits are there."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.msgpack import encode

from processors.state.slices import slices
from processors.state.table import Tables
from topics.events import Kind
from topics.internal.parts import RECORD, Awaited, Part
from topics.packing import decoder, digest

Parts = dict[str, list[bytes]]
"""The bodies of one record's parts by role, in the order of their senders."""

_Slots = dict[tuple[str, int], tuple[int, bytes]]  # by role and sender: a stamp and a body
_Name = tuple[Kind, str]
_Make = Callable[[Kind, Parts], Any]


class Made(NamedTuple):
    kind: Kind
    id: str
    document: Any  # None is a delete
    json: bytes | None


class _State(msgspec.Struct, array_like=True, gc=False):
    slots: _Slots
    awaits: Awaited | None  # those of the record, if there is one
    published: int | None  # a digest of the last document

    @property
    def complete(self) -> bool:
        slots, awaits = self.slots, self.awaits or ()
        return len(slots) >= len(awaits) and all(slots.get(due[:2], (None,))[0] == due[2] for due in awaits)


_BLANK = _State({}, None, None)
_read_state = decoder(_State).decode


class Assembly:
    def __init__(self, tables: Tables) -> None:
        # The text is stored apart from the small answers, and read only when the last of them has come.
        self._records, self._states = tables.table("records"), tables.table("slots")

    def update(self, parts: Sequence[Part], make: _Make) -> Iterator[Made]:
        """Take parts in, and yield each document that they change, once it awaits no answer."""
        touched = defaultdict(list)
        for part in parts:
            touched[part.kind, part.id].append(part)
        for some in slices(list(touched.items())):
            yield from self._update(some, make)

    def _update(self, touched: Sequence[tuple[_Name, list[Part]]], make: _Make) -> Iterator[Made]:
        keys = [f"{kind}:{key}".encode() for (kind, key), _ in touched]
        stored, complete = self._states.get_many(keys), []
        for key, old, (name, arrived) in zip(keys, stored, touched, strict=True):
            if (state := self._take(key, old, arrived)).complete:
                complete.append((key, old, name, state))
            else:
                self._store(key, old, state)
        records = self._records.get_many([row[0] for row in complete])
        for (key, old, name, state), record in zip(complete, records, strict=True):
            bodies: Parts = {RECORD: [record]} if record else {}
            for (role, _), (_, body) in sorted(state.slots.items()):
                bodies.setdefault(role, []).append(body)
            document = make(name[0], bodies)
            json = None if document is None else msgspec.json.encode(document)
            if (published := digest(json) if json else None) != state.published:
                state.published = published
                yield Made(*name, document, json)
            self._store(key, old, state)

    def _store(self, key: bytes, old: bytes | None, state: _State) -> None:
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
