"""A snapshot of the source of truth, read from the changelogs of the stages that settle versions."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from processors.records.versions import PAGES_TABLE, RECORDS_TABLE, Entry
from processors.state.store import Store
from processors.state.table import Tables, key_prefix
from streams.recovery.truncation import Fingerprint, find_truncation
from streams.runtime.changelog import read_input_offsets
from streams.runtime.reader import Reader, TopicPartitionId
from topics.catalogue import CHANGES, INPUTS, PAGE_CHANGES, changelog
from topics.errors import Refused
from topics.events import Change
from topics.graph import RECORDS
from topics.kafka.provision import existing_topics
from topics.kafka.registry import unframed
from topics.retired import NORMALIZE

SOURCE_STAGES = {NORMALIZE: RECORDS_TABLE, RECORDS.name: RECORDS_TABLE, "extract": PAGES_TABLE}
"""The stages that settle versions, each with its table of them. Until the upgrade, normalize stands in for records."""

_TABLES = {changelog(stage).name: key_prefix(table) for stage, table in SOURCE_STAGES.items()}


class ChangelogSnapshot:
    """Follows the newest version of every record and decision, deletes included."""

    def __init__(self, reader: Reader, scratch: Path) -> None:
        self._reader = reader
        # A changelog holds old versions until it is compacted, erased ones among them, and may not fit in memory.
        self._newest = Store(scratch, 128)
        self._read: dict[TopicPartitionId, int] = {}  # the next offset of each partition that has been read here
        self.positions: dict[TopicPartitionId, int] = {}  # how far in the input topics the changes so far reach
        self._fingerprints: dict[TopicPartitionId, Fingerprint] = {}

    def changes(self) -> Iterator[Change]:
        """All that changed since the last call. Decisions come first, so that the rest is processed only once."""
        self._newest.wipe()
        existing = existing_topics(self._reader.kafka)
        changelogs = [name for name in _TABLES if name in existing]
        # Compaction may drop a row ahead of the reader for one that lies beyond the end that it took, hence twice.
        for _ in range(2):
            for tp, span in self._reader.spans(changelogs).items():
                self._copy(tp, range(self._read.get(tp, span.start), span.stop))
                self._read[tp] = span.stop
        return stored_changes(self._newest)

    def unread(self) -> Iterator[Change]:
        """The events that Kafka has accepted beyond what changes() and earlier calls gave."""
        topics = {topic.name: topic for topic in (*INPUTS.values(), CHANGES, PAGE_CHANGES)}
        committed = self._reader.spans(topics, committed=True)
        for tp, span in self._reader.spans(topics).items():
            position, read = self.positions.get(tp, 0), self._fingerprints.get(tp)
            if tp not in self._read and (
                cut := find_truncation(self._reader, topics[tp[0]], tp[1], committed[tp], position, read)
            ):
                position = cut.resume  # no worker has noticed it yet
            start = max(span.start, position, self._read.get(tp, 0))
            self._read[tp] = span.stop
            for batch in self._reader.read(tp, range(start, span.stop)):
                for message in batch:
                    with suppress(Refused):
                        topic = topics[tp[0]]
                        changes = topic.decode(unframed(message, self._reader.kafka) if topic.kind else message)
                        yield from (change for change in changes if not change.origin)

    def close(self) -> None:
        self._newest.close()

    def _copy(self, tp: TopicPartitionId, span: range) -> None:
        table = _TABLES[tp[0]]
        for batch in self._reader.read(tp, span):
            self._newest.write((m.key, m.value) for m in batch if m.key and m.key.startswith(table))
            if logged := next(filter(None, map(read_input_offsets, reversed(batch))), None):
                self.positions |= {(topic, tp[1]): at for topic, at in logged.positions.items()}
                self._fingerprints |= {(topic, tp[1]): read for topic, read in logged.fingerprints.items()}


def stored_changes(store: Store) -> Iterator[Change]:
    """The newest version of each record in a store that has the tables of one of SOURCE_STAGES, or of both."""
    tables = Tables(store)
    for _, entry in tables.records(RECORDS_TABLE, Entry).scan():
        if entry.direct:  # what was found on pages follows from the pages
            yield entry.direct
    yield from (change for _, change in tables.records(PAGES_TABLE, Change).scan())
