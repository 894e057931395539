"""Settles the versions of records, and sends each stage its part of the one that stands."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from processors.posts.erasures import author_of
from processors.rules import subjects
from processors.slices import slices
from processors.versions import Outcome, Versions
from streams.isolation import NOT_THE_EVENTS_FAULT, dead_letter
from streams.shares import Dispatcher, Share
from streams.stage import Context, RowChange, Stage
from streams.versions import keep_own
from topics.catalogue import CHANGES, DEAD_LETTERS, ERASURES, POSTS
from topics.decisions import Decision
from topics.discovery import modules
from topics.errors import Refused
from topics.events import Change
from topics.graph import all_topics
from topics.packing import unpack
from topics.reviews import Review
from topics.topic import Message, Topic

_RESCAN_SLICE = 1000


class Normalize(Stage):
    subjects = tuple(subjects())

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._versions = Versions(context.tables)
        self._dispatcher = Dispatcher(context, all_topics())
        self._fanouts = modules("streams.fanout")

    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        if topic is ERASURES:
            for part in records:
                time = unpack(part.body, int) if part.body else None
                self._send(list(self._versions.erase(part.id.partition("/")[2], time)))
        else:
            for some in slices(records):
                self._send(list(self._versions.apply(keep_own(self.context, some, CHANGES))))

    def rescan(self, cursor: bytes) -> bytes | None:
        rows, due = list(islice(self._versions.entries.scan(after=cursor.decode()), _RESCAN_SLICE)), []
        for standing in filter(None, (entry.standing for _, entry in rows)):
            try:
                due.append((standing.kind, standing.id, self._shares(standing)))
            except NOT_THE_EVENTS_FAULT:
                raise
            except Exception as error:  # the record keeps what the old rules made of it
                origin = Message(CHANGES.name, self.context.partition, None, None)
                letter = dead_letter("normalize", origin, CHANGES.encode(standing), error)
                self.context.send(DEAD_LETTERS, standing.id, letter)
        self._dispatcher.dispatch(due)
        return rows[-1][0].encode() if len(rows) == _RESCAN_SLICE else None

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        self._versions.reindex(table, (row.new for row in rows if row.new))

    def _send(self, outcomes: list[Outcome]) -> None:
        outcomes = [outcome for outcome in outcomes if not _is_repeat(*outcome[2:])]
        self._dispatcher.dispatch([(kind, key, self._shares(now)) for kind, key, _, now in outcomes])
        for _, key, before, now in outcomes:
            if now and isinstance(now.record, Review) and now.record.author_id:
                if not before or before.record != now.record:
                    self.context.send(POSTS, key, now.record)
            elif author_of(before):
                self.context.send(POSTS, key, None)

    def _shares(self, change: Change | None) -> list[Share]:
        if not change or (record := change.record) is None:
            return []
        name = record.type if isinstance(record, Decision) else change.kind
        if name not in self._fanouts or (change.kind == "decision" and name in ("page", "review", "object")):
            raise Refused("invalid_event", f"id: there is no decision of type {name!r}")
        return list(self._fanouts[name].fan_out(record, self.context))


def _is_repeat(before: Change | None, now: Change | None) -> bool:
    """A feed sent the same row again. Only the time of its arrival is new."""
    return bool(before and now and not now.origin and (before.version, before.record) == (now.version, now.record))


STAGE = Normalize
