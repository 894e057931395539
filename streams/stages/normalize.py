"""Settles the versions of records, and sends each stage its part of the one that stands."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from processors.discovery import modules
from processors.records.erasures import author_of
from processors.records.versions import Outcome, Versions
from processors.rules import subjects
from processors.state.slices import slices
from streams.fanout._sketches import trace_shares
from streams.fanout.erasure import shares_for_old_data
from streams.monitoring import metrics
from streams.runtime.dead_letters import NOT_THE_EVENTS_FAULT, dead_letter
from streams.shares import Dispatcher, Share
from streams.stage import Context, RowChange, Stage
from streams.versions import keep_own
from topics.catalogue import CHANGES, DEAD_LETTERS, ERASURES, EXTRACTION, POSTS, REVIEWS
from topics.dead_letters import ERASED
from topics.decisions import Decision
from topics.errors import Refused
from topics.events import NEVER, Change, Redaction
from topics.graph import all_topics
from topics.internal.parts import Part
from topics.packing import pack, unpack
from topics.reviews import Review
from topics.topic import Message, Topic

_RESCAN_SLICE = 1000
_ONLY_UPGRADE, _DONE = b"\0", "done"


class Normalize(Stage):
    subjects = tuple(subjects())

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._versions = Versions(context.tables, self._have_redacted, self._report_barred)
        self._dispatcher = Dispatcher(context, all_topics())
        self._fanouts = modules("streams.fanout")
        # Erasures that the first release stored never reached extract. This holds the last one sent since, or _DONE.
        self._upgrades = context.tables.records("upgrades", str)
        if self._upgrades.get("erasures") != _DONE:
            context.request_rescan(_ONLY_UPGRADE)

    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        if topic is ERASURES:
            for part in records:
                subject, time = part.id.partition("/")[2], unpack(part.body, int) if part.body else None
                if part.role == "erasure":
                    self._send(list(self._versions.erase(subject, time)))
                elif time is not None:
                    self._send(list(self._versions.erase_postdated(subject, time)))
        else:
            for some in slices(records):
                self._send(list(self._versions.apply(keep_own(self.context, some, CHANGES))))

    def rescan(self, cursor: bytes) -> bytes | None:
        if (after := self._upgrades.get("erasures")) != _DONE:
            self._upgrades.put("erasures", self._send_again("decision:erasure/", after) or _DONE)
            return cursor
        last = None if cursor == _ONLY_UPGRADE else self._send_again("", cursor.decode())
        return last.encode() if last else None

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        self._versions.reindex(table, (row.new for row in rows if row.new))

    def _send_again(self, prefix: str, after: str | None) -> str | None:
        """Send what is new among the parts of one slice of records. Returns its last key, unless it is the last."""
        rows, due = list(islice(self._versions.entries.scan(prefix, after), _RESCAN_SLICE)), []
        for current in filter(None, (entry.current for _, entry in rows)):
            try:
                due.append((current.kind, current.id, self._shares(current)))
            except NOT_THE_EVENTS_FAULT:
                raise
            except Exception as error:  # the record keeps what the old rules made of it
                origin = Message(CHANGES.name, self.context.partition, None, None)
                letter = dead_letter("normalize", origin, CHANGES.encode(current), error)
                self.context.send(DEAD_LETTERS, current.id, letter)
        self._dispatcher.dispatch(due)
        return rows[-1][0] if len(rows) == _RESCAN_SLICE else None

    def _have_redacted(self, slot: Change) -> None:
        url, order = slot.origin, pack(Redaction(slot.id, slot.version.time, slot.arrival))
        self.context.send(EXTRACTION, url, Part("page", url, "redaction", self.context.partition, 0, order))

    def _report_barred(self, change: Change) -> None:
        """The write got its 202 and takes no effect, so it is reported, but without its words."""
        detail = f"{change.id}: its author is erased, and no published_at after the erasure shows that it is new"
        origin = Message(REVIEWS.name, self.context.partition, None, None, timestamp=change.arrival.received[0])
        self.context.send(DEAD_LETTERS, change.id, dead_letter("normalize", origin, b"", Refused(ERASED, detail)))
        self.context.on_commit.append(metrics.DEAD_LETTERS.labels("normalize", ERASED).inc)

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
        if not change:
            return []
        traces = list(trace_shares(change, self.context)) if change.traces else []
        if (record := change.record) is None:
            return traces
        name = record.type if isinstance(record, Decision) else change.kind
        if name not in self._fanouts or (change.kind == "decision" and name in ("page", "review", "object")):
            raise Refused("invalid_event", f"id: there is no decision of type {name!r}")
        shares = [*traces, *self._fanouts[name].fan_out(record, self.context)]
        if isinstance(record, Decision) and name == "erasure":
            shares += shares_for_old_data(record, self.context, is_old=change.arrival.received == NEVER)
        return shares


def _is_repeat(before: Change | None, now: Change | None) -> bool:
    """A feed sent the same row again. Only the time of its arrival is new."""
    if not (before and now) or now.origin:
        return False
    return (before.version, before.record, before.traces) == (now.version, now.record, now.traces)


STAGE = Normalize
