"""Owns each record: settles its versions, sends requests to the other stages, and publishes what they reply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import filterfalse, islice
from typing import Any

from processors.records.inheritance import inherited, is_order
from processors.records.versions import Outcome, Versions
from processors.rules import subjects
from processors.state.slices import RESCAN_SLICE, slices
from streams.monitoring import metrics
from streams.records.catalogs import Catalogs
from streams.records.owner import RecordOwner
from streams.records.verification import verify
from streams.routing import keep_own
from streams.runtime.dead_letters import NOT_THE_EVENTS_FAULT, dead_letter
from streams.stage import Context, RowChange, Stage
from topics.catalogue import CHANGES, DEAD_LETTERS, ERASURES, EXTRACTION, INBOX, RANK_INPUTS, REVIEWS
from topics.dead_letters import ERASED
from topics.errors import Refused
from topics.events import Change, Redaction
from topics.graph import RECORDS
from topics.internal.requests import UNSOLICITED, PeerRequest, Reply, Request
from topics.packing import pack, unpack_optional
from topics.topic import Message, Topic

_GO_ON = b"\0"
"""The cursor of a rescan that is under way. The table `rescans` says where."""


class Records(Stage):
    subjects = tuple(subject for subject in subjects() if subject != "matching")
    revision = 1
    data_folders = ("duplicates", "matching/countries", "quality", "sentiment", "sources", "text")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._versions = Versions(context.tables, self._have_redacted, self._report_barred)
        self._catalogs = Catalogs(context)
        self._owner = RecordOwner(context, self._versions, self._catalogs)
        # The last key done, of all records and of those with an open request.
        self._rescans = context.tables.records("rescans", str)

    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        if topic is INBOX:
            self._receive(records)
        elif topic is ERASURES:
            for request in records:
                self._take(self._versions.erase(request.id.partition("/")[2], unpack_optional(request.body, int)))
        else:
            for some in slices(records):
                own = keep_own(self.context, some, CHANGES)
                orders = list(filter(is_order, own)) if topic is CHANGES else []
                self._take(self._versions.apply(list(filterfalse(is_order, own)) if orders else own))
                self._copy_decisions(orders)
        self.context.on_commit.append(self._owner.counts.taken())

    def rescan(self, cursor: bytes) -> bytes | None:
        if not cursor:
            self._rescans.put("all", "")
            if self.context.partition == 0:
                self.context.send(RANK_INPUTS, "rules", self.context.rules.sections.get("rank"))
        for name, table in (("open", self._catalogs.open), ("all", self._versions.entries.table)):
            if (after := self._rescans.get(name)) is not None:
                keys = [key.decode() for key, _ in islice(table.scan(after=after.encode()), RESCAN_SLICE)]
                self._rescans.put(name, keys[-1] if len(keys) == RESCAN_SLICE else None)
                self._redo(keys)
                break
        return _GO_ON if next(self._rescans.scan(), None) else None

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        self._versions.reindex(table, (row.new for row in rows if row.new))

    def _take(self, outcomes: Iterable[Outcome]) -> None:
        current = {(kind, key): now for kind, key, before, now in outcomes if not _is_repeat(before, now)}
        self._owner.take_versions(current, arrived=True)

    def _copy_decisions(self, orders: list[Change]) -> None:
        for order in orders:
            entry = self._versions.entries.get(order.key)
            if copy := inherited(order, entry.direct if entry else None):
                self.context.send(CHANGES, copy.id, copy)

    def _receive(self, messages: Sequence[PeerRequest | Reply]) -> None:
        replies, requests = [], defaultdict(list)
        for message in messages:
            if isinstance(message, Reply):
                replies.append(message)
            elif message.role == "moderation":  # it counts as one more thing that is known of the review
                review = message.id.partition("/")[2]
                replies.append(Reply("review", review, message.role, message.sender, UNSOLICITED, message.body))
            else:
                requests[message.role].append(message)
        self._owner.take_replies(replies)
        self._owner.take_lookups(requests["lookup"] + requests["link"])
        verify(requests["verify"], self._versions, self.context)
        for news in requests["holder"]:
            if self._catalogs.note_holder(news) and next(self._catalogs.open.scan(), None):
                self._rescans.put("open", "")
                self.context.request_rescan(_GO_ON)

    def _redo(self, keys: list[str]) -> None:
        for current in filter(None, (entry.current for entry in self._versions.entries.get_many(keys) if entry)):
            try:
                self._owner.take_versions({(current.kind, current.id): current}, arrived=False)
            except NOT_THE_EVENTS_FAULT:
                raise
            except Exception as error:  # the record keeps what the old rules made of it
                origin = Message(CHANGES.name, self.context.partition, None, None)
                letter = dead_letter(RECORDS.name, origin, CHANGES.encode(current), error)
                self.context.send(DEAD_LETTERS, current.id, letter)
        self.context.on_commit.append(self._owner.counts.taken())

    def _have_redacted(self, slot: Change) -> None:
        url, order = slot.origin, pack(Redaction(slot.id, slot.version.time, slot.arrival))
        self.context.send(EXTRACTION, url, Request("page", url, "redaction", self.context.partition, 0, order))

    def _report_barred(self, change: Change) -> None:
        """The write got its 202 and takes no effect, so it is reported, but without its words."""
        detail = f"{change.id}: its author is erased, and no published_at after the erasure shows that it is new"
        origin = Message(REVIEWS.name, self.context.partition, None, None, timestamp=change.arrival.received[0])
        self.context.send(DEAD_LETTERS, change.id, dead_letter(RECORDS.name, origin, b"", Refused(ERASED, detail)))
        self.context.on_commit.append(metrics.DEAD_LETTERS.labels(RECORDS.name, ERASED).inc)


def _is_repeat(before: Change | None, now: Change | None) -> bool:
    """A feed sent the same row again. Only the time of its arrival is new."""
    if not (before and now) or now.origin:
        return False
    return (before.version, before.record, before.traces) == (
        now.version,
        now.record,
        now.traces,
    ) and before.history == now.history


STAGE = Records
