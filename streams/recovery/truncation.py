"""Noticing that a partition's log has lost its end, as after a power cut or an unclean leader election.

A stored offset cannot show that: once the log has grown again, the offset is valid and points into other messages. So a
reader also stores a fingerprint of the last message that it read, and looks for that message before it resumes.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from streams.runtime.reader import Reader, TopicPartitionId
from topics.kafka.notices import Loss
from topics.kafka.publisher import Offsets
from topics.topic import Form, Message, Topic

_COMPACTED_LOOKBACK = 200  # offsets; compaction leaves long gaps, which would be slow to search


class Fingerprint(NamedTuple):
    """Of the messages read from one partition: the last offset and leader epoch, and the greatest timestamp."""

    offset: int = -1
    epoch: int = -1
    timestamp: int = -1

    def covers(self, message: Message) -> bool:
        """The message may be one that was read. A log restored from a copy repeats epochs, and a clock can go back."""
        return (
            message.offset <= self.offset
            and message.timestamp <= self.timestamp
            and not 0 <= self.epoch < message.epoch
        )


class Truncation(NamedTuple):
    resume: int  # where the reader goes on
    fingerprint: Fingerprint  # of what comes before that
    loss: Loss


class Resumption(NamedTuple):
    positions: Offsets
    fingerprints: dict[TopicPartitionId, Fingerprint]
    losses: list[Loss]
    epochs: Mapping[TopicPartitionId, int]  # of the leaders under which the logs were checked


def fingerprints_after(
    before: dict[TopicPartitionId, Fingerprint], messages: Iterable[Message]
) -> dict[TopicPartitionId, Fingerprint]:
    last: dict[TopicPartitionId, Message] = {}
    latest: dict[TopicPartitionId, int] = {}
    for message in messages:
        last[tp := (message.topic, message.partition)] = message
        if message.timestamp > latest.get(tp, -1):
            latest[tp] = message.timestamp
    return before | {
        tp: Fingerprint(m.offset, m.epoch, max(latest.get(tp, -1), before.get(tp, Fingerprint()).timestamp))
        for tp, m in last.items()
    }


def find_truncation(
    reader: Reader, topic: Topic[Any], partition: int, span: range, position: int, read: Fingerprint | None
) -> Truncation | None:
    """Check that the log still holds what was read before `position`. `span` is its committed offsets.

    Format 1 stored no fingerprint at first. Without one, only a position beyond the log's end shows a truncation.
    """
    tp, stop = (topic.name, partition), min(position, span.stop)
    cut, kept = stop < position, None
    if read is not None:
        floor = min(read.offset, stop) - _COMPACTED_LOOKBACK if topic.form.compacted else 0
        for message in reader.backwards(tp, range(max(span.start, floor), stop)):
            if read.covers(message):
                kept = message
                break
            cut = True
        if read.offset >= span.start and not (kept and kept.offset == read.offset):
            cut = cut or not _may_be_compacted_away(reader, topic, partition, range(position, span.stop))
    if not cut:
        return None
    resume = kept.offset + 1 if kept else span.start
    loss = Loss.noticed(topic.name, partition, resume, kept.timestamp if kept else None)
    return Truncation(
        resume, Fingerprint(kept.offset, kept.epoch, read.timestamp) if kept and read else Fingerprint(), loss
    )


def resume_points(
    reader: Reader,
    topics: Sequence[Topic[Any]],
    tps: Collection[TopicPartitionId],
    positions: Offsets,
    fingerprints: dict[TopicPartitionId, Fingerprint],
) -> Resumption:
    """Where a sink goes on in some partitions: at its stored offsets, or at the cut in a truncated log."""
    by_name = {topic.name: topic for topic in topics}
    resumed = Resumption({}, dict(fingerprints), [], reader.leader_epochs(list(by_name)))
    spans = reader.spans(by_name, committed=True)
    for tp in tps:
        span, position = spans[tp], positions.get(tp, 0)
        read = fingerprints.get(tp) if position else resumed.fingerprints.setdefault(tp, Fingerprint())
        if truncation := find_truncation(reader, by_name[tp[0]], tp[1], span, position, read):
            position, resumed.fingerprints[tp] = truncation.resume, truncation.fingerprint
            resumed.losses.append(truncation.loss)
        resumed.positions[tp] = max(position, span.start)
    return resumed


def _may_be_compacted_away(reader: Reader, topic: Topic[Any], partition: int, later: range) -> bool:
    """A changelog's last message is a checkpoint, which only a later one replaces. Elsewhere it may be a tombstone."""
    if topic.form is Form.CHANGELOG:
        return next(reader.backwards((topic.name, partition), later), None) is not None
    return topic.form.compacted
