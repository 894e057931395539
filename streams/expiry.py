"""Moving a stage past input that Kafka deleted before it was read."""

from collections.abc import Iterator
from typing import NamedTuple

from confluent_kafka import KafkaException

from streams.changelog import POSITIONS, positions_value, read_positions
from streams.reader import Reader
from topics import catalogue, clients
from topics.errors import Unavailable
from topics.graph import STAGES, Node


class Gap(NamedTuple):
    stage: Node
    topic: str
    partition: int
    lost: range


def find_gaps(reader: Reader) -> Iterator[Gap]:
    for stage in STAGES:
        spans = reader.spans(topic.name for topic in stage.reads if not topic.form.compacted)
        for partition in sorted({partition for (_, partition), span in spans.items() if span.start}):
            positions = _logged_positions(reader, stage, partition)
            for (topic, p), span in spans.items():
                if p == partition and (lost := range(positions.get(topic, 0), span.start)):
                    yield Gap(stage, topic, partition, lost)


def skip_gap(reader: Reader, gap: Gap) -> None:
    """Log new positions as the partition's owner would. That fences the real one, which restores and finds them."""
    kafka = reader.kafka
    log = kafka.name(catalogue.changelog(gap.stage.name).name)
    for tries_left in reversed(range(3)):  # a waiting worker takes its partition back now and then
        try:
            producer = clients.producer(kafka, {"transactional.id": kafka.name(f"{gap.stage.name}-{gap.partition}")})
            producer.list_topics(log, 20)
            producer.init_transactions(30)
            positions = _logged_positions(reader, gap.stage, gap.partition)
            positions[gap.topic] = max(positions.get(gap.topic, 0), gap.lost.stop)
            producer.begin_transaction()
            producer.produce(log, positions_value(positions), POSITIONS, gap.partition)
            producer.commit_transaction(30)
        except KafkaException as error:
            if not tries_left:
                raise Unavailable(f"{log} cannot be written: {error.args[0].str()}") from None
        else:
            return


def _logged_positions(reader: Reader, stage: Node, partition: int) -> dict[str, int]:
    place = (catalogue.changelog(stage.name).name, partition)
    for message in reader.backwards(place, reader.spans(place[:1], committed=True)[place]):
        if message.key == POSITIONS and message.value:
            return read_positions(message.value, reader.kafka.name(place[0]))
    return {}
