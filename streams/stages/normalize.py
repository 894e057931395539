"""Settles the versions of records, and sends each stage its part of the one that stands."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from processors.rules import subjects
from processors.versions import Entry, Versions
from streams.isolation import NOT_THE_EVENTS_FAULT, dead_letter
from streams.shares import Dispatcher
from streams.stage import Context, Stage
from streams.versions import keep_own
from topics.catalogue import CHANGES, DEAD_LETTERS
from topics.decisions import Decision
from topics.discovery import modules
from topics.errors import Refused
from topics.events import Change, Kind
from topics.graph import all_topics
from topics.topic import Message, Topic

_RESCAN_SLICE = 1000


class Normalize(Stage):
    subjects = tuple(subjects())

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._versions = Versions(context.tables)
        self._dispatcher = Dispatcher(context, all_topics())
        self._fanouts = modules("streams.fanout")

    def process(self, topic: Topic[Any], records: Sequence[Change]) -> None:
        changed = {}
        for change in keep_own(self.context, records, CHANGES):
            if entry := self._versions.apply(change):
                changed[change.kind, change.id] = entry
        for (kind, key), entry in changed.items():
            self._send(kind, key, entry)

    def rescan(self, cursor: bytes) -> bytes | None:
        rows = list(islice(self._versions.entries.scan(after=cursor.decode()), _RESCAN_SLICE))
        for _, entry in rows:
            if standing := entry.standing:
                try:
                    self._send(standing.kind, standing.id, entry)
                except NOT_THE_EVENTS_FAULT:
                    raise
                except Exception as error:  # the record keeps what the old rules made of it
                    origin = Message(CHANGES.name, self.context.partition, None, None)
                    letter = dead_letter("normalize", origin, CHANGES.encode(standing), error)
                    self.context.send(DEAD_LETTERS, standing.id, letter)
        return rows[-1][0].encode() if len(rows) == _RESCAN_SLICE else None

    def _send(self, kind: Kind, key: str, entry: Entry) -> None:
        record = entry.standing.record if entry.standing else None
        name = record.type if isinstance(record, Decision) else kind
        if record and (name not in self._fanouts or (kind == "decision" and name in ("page", "review", "object"))):
            raise Refused("invalid_event", f"id: there is no decision of type {name!r}")
        shares = list(self._fanouts[name].fan_out(record, self.context)) if record else []
        self._dispatcher.dispatch(kind, key, shares)


STAGE = Normalize
