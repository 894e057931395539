"""Opening a snapshot of a cluster's records, and telling whether a cluster has any."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from streams.recovery.scratch import scratch_folder
from streams.recovery.snapshot import ChangelogSnapshot
from streams.runtime.reader import Reader
from topics.catalogue import CHANGES, INPUTS, PAGE_CHANGES
from topics.errors import MolvaError
from topics.kafka.provision import require_topics
from topics.settings import KafkaSettings


@contextmanager
def open_snapshot(kafka: KafkaSettings, scratch: str | Path | None = None) -> Iterator[ChangelogSnapshot]:
    require_topics(kafka)
    with (
        scratch_folder("truth", scratch) as folder,
        closing(Reader(kafka)) as reader,
        closing(ChangelogSnapshot(reader, Path(folder, "newest"))) as snapshot,
    ):
        yield snapshot


def written_topics(kafka: KafkaSettings, existing: Collection[str] | None = None) -> list[str]:
    """Those of the topics that records enter by which have ever had a message."""
    names = [topic.name for topic in (*INPUTS.values(), CHANGES, PAGE_CHANGES)]
    with closing(Reader(kafka)) as reader:
        spans = reader.spans(name for name in names if existing is None or name in existing)
    return [topic for (topic, _), span in spans.items() if span.stop]


def require_empty(kafka: KafkaSettings) -> None:
    if used := written_topics(kafka):
        raise MolvaError(
            f"Topic {kafka.name(used[0])} has been written to: choose an empty cluster or prefix, "
            "or pass --merge to keep the newer version of each record."
        )
