"""The lasting truth, read from the changelogs of the stages that settle versions."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from processors.versions import Entry
from sinks.store import Store
from streams.changelog import POSITIONS, read_positions
from streams.reader import Place, Reader
from topics.catalogue import CHANGES, INPUTS, PAGE_CHANGES, changelog
from topics.errors import Refused
from topics.events import Change
from topics.packing import unpack

_RECORDS, _PAGES = b"records\0", b"pages\0"
_TABLES = {changelog("normalize").name: _RECORDS, changelog("extract").name: _PAGES}


class Truth:
    """Follows the newest version of every record and decision, deletes included."""

    def __init__(self, reader: Reader, scratch: Path) -> None:
        self._reader = reader
        # A changelog holds old versions until it is compacted, erased ones among them, and may not fit in memory.
        self._newest = Store(scratch, 128)
        self._read: dict[Place, int] = {}  # the next offset of each partition that has been read here
        self.positions: dict[Place, int] = {}  # how far in the input topics the changes so far reach

    def changes(self) -> Iterator[Change]:
        """All that changed since the last call. Decisions come first, so that the rest is judged only once."""
        self._newest.wipe()
        # Compaction may drop a row ahead of the reader for one that lies beyond the end that it took, hence twice.
        for _ in range(2):
            for place, span in self._reader.spans(_TABLES).items():
                self._copy(place, range(self._read.get(place, span.start), span.stop))
                self._read[place] = span.stop
        return self._scan()

    def unread(self) -> Iterator[Change]:
        """The events that Kafka has accepted beyond what changes() and earlier calls gave."""
        topics = {topic.name: topic for topic in (*INPUTS.values(), CHANGES, PAGE_CHANGES)}
        for place, span in self._reader.spans(topics).items():
            start = max(span.start, self.positions.get(place, 0), self._read.get(place, 0))
            self._read[place] = span.stop
            for batch in self._reader.read(place, range(start, span.stop)):
                for message in batch:
                    with suppress(Refused):
                        yield from (change for change in topics[place[0]].decode(message) if not change.origin)

    def close(self) -> None:
        self._newest.close()

    def _copy(self, place: Place, span: range) -> None:
        table = _TABLES[place[0]]
        for batch in self._reader.read(place, span):
            self._newest.write((m.key, m.value) for m in batch if m.key and m.key.startswith(table))
            if value := next((m.value for m in reversed(batch) if m.key == POSITIONS), None):
                logged = read_positions(value, self._reader.kafka.name(place[0]))
                self.positions |= {(topic, place[1]): at for topic, at in logged.items()}

    def _scan(self) -> Iterator[Change]:
        for _, row in self._newest.scan(_RECORDS, _RECORDS[:-1] + b"\1"):
            if direct := unpack(row, Entry).direct:  # what was found on pages follows from the pages
                yield direct
        for _, row in self._newest.scan(_PAGES, _PAGES[:-1] + b"\1"):
            yield unpack(row, Change)
