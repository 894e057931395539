"""Comparing the stages' checkpoints with what Kafka still holds, and moving a stage past input that has expired."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from confluent_kafka import KafkaException

from streams.recovery.truncation import find_truncation
from streams.runtime.changelog import POSITIONS, last_input_offsets
from streams.runtime.reader import Reader
from topics import catalogue
from topics.errors import Unavailable
from topics.graph import STAGES, Node
from topics.kafka import clients
from topics.kafka.notices import Loss


class Gap(NamedTuple):
    stage: Node
    topic: str
    partition: int
    lost: range


def find_gaps(reader: Reader) -> Iterator[Gap]:
    for stage in STAGES:
        spans = reader.spans(topic.name for topic in stage.reads if not topic.form.compacted)
        for partition in sorted({partition for (_, partition), span in spans.items() if span.start}):
            positions = last_input_offsets(reader, catalogue.changelog(stage.name).name, partition).positions
            for (topic, p), span in spans.items():
                if p == partition and (lost := range(positions.get(topic, 0), span.start)):
                    yield Gap(stage, topic, partition, lost)


def find_losses(reader: Reader) -> Iterator[Loss]:
    """The truncated inputs that no worker has noticed yet."""
    for stage in STAGES:
        for partition in range(reader.kafka.partitions):
            inputs = last_input_offsets(reader, catalogue.changelog(stage.name).name, partition)
            # Read after the checkpoint, which a running stage would otherwise have moved beyond them.
            spans = reader.spans((topic.name for topic in stage.reads), committed=True)
            for topic in stage.reads:
                position, read = inputs.positions.get(topic.name, 0), inputs.fingerprints.get(topic.name)
                if cut := find_truncation(reader, topic, partition, spans[topic.name, partition], position, read):
                    yield cut.loss


def skip_gap(reader: Reader, gap: Gap) -> None:
    """Log new positions as a stream task would. That fences the real task, which restores and finds them."""
    kafka = reader.kafka
    log = kafka.name(topic := catalogue.changelog(gap.stage.name).name)
    for tries_left in reversed(range(3)):  # a waiting worker takes its partition back now and then
        try:
            producer = clients.producer(kafka, {"transactional.id": kafka.name(f"{gap.stage.name}-{gap.partition}")})
            producer.list_topics(log, 20)
            producer.init_transactions(30)
            inputs = last_input_offsets(reader, topic, gap.partition)
            inputs.positions[gap.topic] = max(inputs.positions.get(gap.topic, 0), gap.lost.stop)
            producer.begin_transaction()
            producer.produce(log, msgspec.json.encode(inputs), POSITIONS, gap.partition)
            producer.commit_transaction(30)
        except KafkaException as error:
            if not tries_left:
                raise Unavailable(f"{log} cannot be written: {error.args[0].str()}") from None
        else:
            return
