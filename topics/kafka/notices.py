"""What one process tells all the others about trouble: a truncated log, or a stage that cannot go on.

A notice is the metadata of an offset that is committed for a consumer group with no members. That needs no topic and no
further rights, works while transactions do not, and expires with the brokers' `offsets.retention.minutes`.
"""

import logging
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import UTC, datetime

import msgspec
from confluent_kafka import KafkaException, TopicPartition

from topics.catalogue import DEAD_LETTERS, INPUTS, changelog
from topics.errors import Unavailable
from topics.graph import SINKS, STAGES, all_topics
from topics.kafka import clients
from topics.settings import KafkaSettings
from topics.validation.fields import iso

log = logging.getLogger(__name__)

_LOSSES, _PROBLEMS = "losses", "problems"
_LONGEST = 900  # characters; Kafka allows 4,096 bytes


class Loss(msgspec.Struct):
    """A partition's log has lost its end."""

    topic: str  # without the prefix
    partition: int
    offset: int  # the first that may be lost
    since: str | None  # the time of the last message that was kept, if that is known
    noticed_at: str

    @classmethod
    def noticed(cls, topic: str, partition: int, offset: int, kept_ms: int | None) -> "Loss":
        since = iso(datetime.fromtimestamp(kept_ms // 1000, UTC)) if kept_ms and 0 < kept_ms < 2**44 else None
        return cls(topic, partition, offset, since, iso(datetime.now(UTC).replace(microsecond=0)))

    @property
    def description(self) -> str:
        period = f"between {self.since} and {self.noticed_at}" if self.since else f"before {self.noticed_at}"
        if self.topic in {topic.name for topic in INPUTS.values()}:
            effect = f"Events accepted {period} are gone unless a worker had read them: send them again."
        elif self.topic == DEAD_LETTERS.name:
            effect = f"Dead letters written {period} may be gone."
        else:
            effect = f"Results computed {period} may be incomplete: run `molva rebuild`."
        return f"Partition {self.partition} of {self.topic} lost its messages from offset {self.offset} on. {effect}"


def report_losses(kafka: KafkaSettings, losses: Iterable[Loss]) -> None:
    """Several processes may notice one loss. Of the reports on a partition, that which reaches furthest back stays."""
    if not (news := list(losses)):
        return
    for loss in news:
        log.error("%s", loss.description)
    known, notices = read_losses(kafka), {}
    for loss in news:
        tp = (loss.topic, loss.partition)
        reports = [loss, *(other for other in known if (other.topic, other.partition) == tp)]
        widest = min(reports, key=lambda report: (report.offset, report.since is None))
        notices[tp] = msgspec.json.encode(msgspec.structs.replace(widest, noticed_at=loss.noticed_at)).decode()
    _post(kafka, _LOSSES, notices)


def read_losses(kafka: KafkaSettings) -> list[Loss]:
    """The losses that nobody has accepted yet."""
    notices = _read(kafka, _LOSSES, (topic.name for topic in all_topics()))
    return [msgspec.json.decode(text, type=Loss) for text in notices.values()]


def accept_losses(kafka: KafkaSettings, losses: Iterable[Loss]) -> None:
    _post(kafka, _LOSSES, {(loss.topic, loss.partition): "" for loss in losses})


def report_problem(kafka: KafkaSettings, stage: str, partitions: Iterable[int], problem: str) -> None:
    """Say why some partitions of a stage cannot go on. An empty text says that they can."""
    _post(kafka, _PROBLEMS, {(_carrier(stage), partition): problem[:_LONGEST] for partition in partitions})


def read_problems(kafka: KafkaSettings) -> dict[str, str]:
    """By stage, a reason for which it cannot go on."""
    stages = {_carrier(node.name): node.name for node in (*STAGES, *SINKS)}
    return {stages[topic]: text for (topic, _), text in _read(kafka, _PROBLEMS, stages).items()}


def _carrier(name: str) -> str:
    """The topic whose partitions carry the notices of a stage, or of a sink that workers run."""
    return next((sink.reads[0].name for sink in SINKS if sink.name == name), changelog(name).name)


def _post(kafka: KafkaSettings, group: str, notices: Mapping[tuple[str, int], str]) -> None:
    offsets = [TopicPartition(kafka.name(topic), partition, 0, text) for (topic, partition), text in notices.items()]
    if not offsets:
        return
    with closing(clients.group_observer(kafka, group)) as observer:
        try:
            observer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:
            raise Unavailable(f"Kafka did not take a notice for {kafka.name(group)}: {error.args[0].str()}") from None


def _read(kafka: KafkaSettings, group: str, topics: Iterable[str]) -> dict[tuple[str, int], str]:
    wanted = [TopicPartition(kafka.name(topic), partition) for topic in topics for partition in range(kafka.partitions)]
    with closing(clients.group_observer(kafka, group)) as observer:
        try:
            found = observer.committed(wanted, 10)
        except KafkaException as error:
            raise Unavailable(f"Kafka at {kafka.brokers} does not answer: {error.args[0].str()}") from None
    return {(p.topic.removeprefix(kafka.name("")), p.partition): p.metadata for p in found if p.metadata}
