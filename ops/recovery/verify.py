"""Recomputing from the records, and telling true differences from those that live writes cause."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from ops.client import Client
from ops.recovery.compare import Comparison, Difference, Key
from ops.recovery.recomputed import Recomputed
from ops.recovery.snapshot import open_snapshot
from streams.recovery.scratch import scratch_folder
from streams.runtime.reader import Reader
from topics.catalogue import CLUSTERS, DOCUMENTS, IMPORTED_LINKS, LINKS, RATINGS
from topics.errors import MolvaError, Refused
from topics.events import Change
from topics.kafka.notices import read_losses
from topics.settings import KafkaSettings, Settings
from topics.topic import Message
from topics.validation.fields import iso


@dataclass
class Report:
    cut_off: str  # all that was accepted before this time is checked
    offsets: dict[str, int]  # the same in the input topics, by "topic/partition"
    records: int
    compared: dict[str, int]
    differences: dict[Key, str] = field(default_factory=dict)
    in_flux: int = 0  # rows that differ and were changing meanwhile
    losses: list[str] = field(default_factory=list)  # what is gone from Kafka is on neither side of the comparison


def verify(settings: Settings, live: Client, scratch: str | Path | None = None, timeout: float = 600) -> Report:
    """A difference counts only if a second look finds the same, and no write in between could have reached it."""
    kafka = settings.get(KafkaSettings)
    if (served := live.get("/v1/status")["kafka"]["prefix"]) != kafka.prefix:
        raise MolvaError(f"{live.url} serves the prefix {served}, and the settings say {kafka.prefix}.")
    if not live.sees_everything():
        raise MolvaError("Verifying reads reviews in every status, so the key in $MOLVA_KEY needs the scope moderate.")

    def settle() -> None:
        live.request("POST", "/v1/settle", b"", timeout=timeout)

    with (
        scratch_folder("verify", scratch) as folder,
        open_snapshot(kafka, folder) as snapshot,
        closing(Reader(kafka)) as reader,
        closing(Recomputed(settings, Path(folder, "tables"))) as expected,
    ):
        cut_off = iso(datetime.now(UTC).replace(microsecond=0))
        settle()
        flux, comparison = _Flux(reader, expected), Comparison(expected, live)
        records = expected.take(snapshot.changes())
        offsets = {f"{kafka.name(topic)}/{p}": at for (topic, p), at in sorted(snapshot.positions.items())}
        settle()
        first = comparison.run()
        report = Report(cut_off, offsets, records, dict(comparison.compared))
        report.losses = [loss.description for loss in read_losses(kafka)]
        if not first:
            return report
        settle()
        flux.note_published()
        expected.take(flux.noting(snapshot.changes()))
        settle()
        second = comparison.run()
        settle()
        flux.note_published()
        expected.take(flux.noting(snapshot.changes()))
        for key, difference in first.items():
            if second.get(key) == difference and not flux.explains(key, difference):
                report.differences[key] = difference.what
            else:
                report.in_flux += 1
        return report


class _Flux:
    """The rows that writes have reached since it was made."""

    def __init__(self, reader: Reader, expected: Recomputed) -> None:
        self._reader, self._expected = reader, expected
        self._topics = [topic.name for topic in (DOCUMENTS, CLUSTERS, RATINGS, LINKS, IMPORTED_LINKS)]
        self._read = {tp: span.stop for tp, span in reader.spans(self._topics).items()}
        self._rows: set[Key] = set()
        self._tables = Counter[str]()

    def note_published(self) -> None:
        for tp, span in self._reader.spans(self._topics).items():
            for batch in self._reader.read(tp, range(self._read[tp], span.stop)):
                for message in batch:
                    self._note_message(message)
            self._read[tp] = span.stop

    def noting(self, changes: Iterable[Change]) -> Iterator[Change]:
        for change in changes:
            self._note(f"{change.kind}s", change.id)
            if change.kind == "page":
                self._note("links", change.id)
            yield change

    def explains(self, key: Key, difference: Difference) -> bool:
        if key[0] == "backlinks":
            return self._tables["links"] > 0
        if key[0].endswith(" search"):  # each document that changed moves a count by one at most
            return difference.distance <= self._tables[f"{key[0].partition(' ')[0]}s"]
        return key in self._rows

    def _note_message(self, message: Message) -> None:
        key = (message.key or b"").decode(errors="replace")
        if message.topic == RATINGS.name:
            return self._note_rating(key)
        if message.topic != DOCUMENTS.name:
            return self._note("objects" if message.topic == CLUSTERS.name else "links", key)
        kind, _, record_id = key.partition(":")
        with suppress(Refused):
            for _, document in DOCUMENTS.decode(message):
                if head := getattr(document, "object_id", None):
                    self._note_rating(head)
        return self._note(f"{kind}s", record_id)

    def _note(self, table: str, key: str) -> None:
        self._tables[table] += 1
        self._rows.add((table, key))
        if table == "reviews" and (head := self._expected.object_of(key)):  # whose rating it was part of
            self._note_rating(head)

    def _note_rating(self, head: str) -> None:
        self._rows |= {("objects", head), ("cluster-ratings", head)}
