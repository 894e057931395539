"""The rows of the records stage, made from those of the format 1 stages normalize and assemble.

Only the versions of records are carried over as they are. Each request is marked as stale, so the rescan that follows
sends it again, and whatever was in flight between the old stages is redone. No document changes until its new replies
are there, so consumers of the public topics see nothing fall apart meanwhile.
"""

import time
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.msgpack import encode
from msgspec.structs import replace

from processors.records.erasures import with_postdating
from processors.records.state import UNKNOWN_HEAD, RecordState
from processors.records.versions import RECORDS_TABLE, Entry
from processors.state.table import Tables, key_prefix
from streams.records.catalogs import COMPANIES, OTHERS, Catalogs
from streams.records.channels import CHANNELS
from streams.records.decisions import published_under
from streams.records.owner import STATES
from streams.runtime.partition import ACTIVE_RULES
from streams.stage import RESCAN_CURSOR
from topics.catalogue import CLUSTERS, DOCUMENTS
from topics.kafka.clients import partition_of
from topics.packing import pack, unpack
from topics.topic import Topic

Row = tuple[bytes, bytes | None]

_UNCHANGED_TABLES = ("erased", "slot-heap", "slot-indexes", "slots")
_STALE = 0  # as a correlation id or a digest it equals no real one
_CHANNEL_OF = {(channel.topic.name, channel.role): name for name, channel in reversed(CHANNELS.items())}
_CHANNEL_OF["parts", "moderation"] = "moderation"

_Address = tuple[str, int, str, tuple[str, str] | None]  # a topic, a partition, a role, and any other record meant


class _Assembled(msgspec.Struct, array_like=True):
    answers: dict[tuple[str, int], tuple[int, bytes]] = {}  # by role and sender
    awaits: object = None
    published: int | None = None


class OldRows:
    """One partition of normalize and assemble."""

    def __init__(self, normalize: Tables, assemble: Tables, partition: int, partitions: int) -> None:
        self._normalize, self._partition, self._partitions = normalize, partition, partitions
        self._now_ms = time.time_ns() // 10**6
        self._entries = normalize.records(RECORDS_TABLE, Entry)
        self._sent = normalize.records("sent", list[tuple[_Address, int]])
        self._assembled = assemble.records("slots", _Assembled)

    def converted(self, after: bytes) -> Iterator[tuple[bytes, list[Row]]]:
        """The new rows, in groups. Each comes with a cursor from which a later call goes on."""
        for name in sorted((RECORDS_TABLE, *_UNCHANGED_TABLES)):
            prefix = key_prefix(name)
            if after > prefix and not after.startswith(prefix):
                continue
            start = after.removeprefix(prefix) if after.startswith(prefix) else None
            for key, row in self._normalize.table(name).scan(after=start):
                yield prefix + key, self._record(key, row) if name == RECORDS_TABLE else [(prefix + key, row)]

    def orphans(self) -> Iterator[tuple[Topic[Any], str]]:
        """The topic and key of each document whose record left its last page just before the old workers stopped."""
        for key, assembled in self._assembled.scan():
            if assembled.published is not None and self._entries.table.get(key.encode()) is None:
                kind, _, own = key.partition(":")
                yield (CLUSTERS, own) if kind == "object" else (DOCUMENTS, key)

    def last(self) -> Iterator[Row]:
        """The rule set, and the start of the rescan. Format 1 did not note which partitions hold objects."""
        tables = Tables()
        tables.table("rules").writes[ACTIVE_RULES] = self._normalize.table("rules").get(ACTIVE_RULES)
        tables.table("rules").put(RESCAN_CURSOR, b"")
        for holder in range(self._partitions):
            for sort in (COMPANIES, OTHERS):
                tables.sets(Catalogs.HOLDERS).add(sort, str(holder))
        return tables.rows()

    def _record(self, key: bytes, row: bytes) -> list[Row]:
        entry = unpack(row, Entry)
        if entry.direct and (dated := with_postdating(entry.direct, self._now_ms)) is not entry.direct:
            row = pack(replace(entry, direct=dated))
        return [(key_prefix(RECORDS_TABLE) + key, row), (key_prefix(STATES) + key, encode(self._state(key.decode())))]

    def _state(self, key: str) -> RecordState:
        assembled, (kind, _, own) = self._assembled.get(key) or _Assembled(), key.partition(":")
        state = RecordState(published=assembled.published)
        for (topic, partition, role, about), _ in self._sent.get(key) or ():
            if (channel := _CHANNEL_OF.get((topic, role))) and (not about or role == "moderation"):
                state.sent.setdefault(channel, (_STALE, []))[1].append(partition)
        if kind == "decision":
            state.published = _STALE if published_under(own, self._partition) else None
            if own.startswith("moderation/"):  # its withdrawal may have been in flight
                state.sent.setdefault("moderation", (_STALE, [partition_of(own.partition("/")[2], self._partitions)]))
        elif kind == "object":
            # A deleted object is withdrawn once more, for the reply that takes its cluster off the topic.
            state.sent.setdefault("object", (_STALE, [0]))
            state.head = UNKNOWN_HEAD
        else:
            # Its document waits until the rescan has replaced or withdrawn this request.
            state.pending["sketch"] = list(state.sent.setdefault("sketch", (_STALE, [0]))[1])
            for (role, sender), (_, body) in assembled.answers.items():
                if role == "moderation":
                    state.replies.setdefault(role, {})[sender] = body
        return state
