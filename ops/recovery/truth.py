"""Opening a cluster's truth, and sending it to another."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from streams.reader import Reader
from streams.replay import change_messages
from streams.scratch import scratch_folder
from streams.truth import Truth
from topics.catalogue import CHANGES, INPUTS, PAGE_CHANGES
from topics.errors import MolvaError
from topics.events import Change
from topics.packing import pack
from topics.provision import require_topics
from topics.settings import KafkaSettings
from topics.topic import Message

_CHUNK_CHANGES, _CHUNK_BYTES = 5000, 16 * 2**20


@contextmanager
def open_truth(kafka: KafkaSettings, scratch: str | Path | None = None) -> Iterator[Truth]:
    require_topics(kafka)
    with (
        scratch_folder("truth", scratch) as folder,
        closing(Reader(kafka)) as reader,
        closing(Truth(reader, Path(folder, "newest"))) as truth,
    ):
        yield truth


def in_chunks(changes: Iterable[Change], partitions: int) -> Iterator[tuple[list[Change], list[Message]]]:
    """Changes with the messages that replay them, in pieces that fit in memory."""
    chunk, size = list[Change](), 0
    for change in changes:
        chunk.append(change)
        size += len(pack(change))
        if len(chunk) >= _CHUNK_CHANGES or size >= _CHUNK_BYTES:
            yield chunk, list(change_messages(chunk, partitions))
            chunk, size = [], 0
    if chunk:
        yield chunk, list(change_messages(chunk, partitions))


def require_empty(kafka: KafkaSettings) -> None:
    with closing(Reader(kafka)) as reader:
        spans = reader.spans(topic.name for topic in (*INPUTS.values(), CHANGES, PAGE_CHANGES))
    if used := [topic for (topic, _), span in spans.items() if span.stop]:
        raise MolvaError(
            f"Topic {kafka.name(used[0])} has been written to: choose an empty cluster or prefix, "
            "or pass --merge to keep the newer version of each record."
        )
