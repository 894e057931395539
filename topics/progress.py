"""How far the topics reach and how far the stages have come, as Kafka tells it."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from confluent_kafka import ConsumerGroupTopicPartitions, IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import OffsetSpec

from topics import clients
from topics.errors import Unavailable
from topics.graph import Node
from topics.publisher import Offsets
from topics.settings import KafkaSettings
from topics.topic import Topic

BUSY = "busy"
"""The metadata of a stage's committed offsets while it has work left that no message stands for."""


class Progress:
    def __init__(self, kafka: KafkaSettings, timeout: float = 5) -> None:
        self._kafka, self._timeout = kafka, timeout
        self._admin = clients.admin(kafka)

    async def ends(self, topics: Iterable[Topic[Any]]) -> Offsets:
        """The high watermarks, open transactions included."""
        wanted = {place: OffsetSpec.latest() for place in self._places(topics)}
        futures = self._admin.list_offsets(
            wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=self._timeout
        )
        found = await self._results(futures.values())
        return {self._short(place): end.offset for place, end in zip(futures, found, strict=True)}

    async def positions(self, stage: Node) -> tuple[Offsets, bool]:
        """A stage's committed offsets, and whether it is busy."""
        group = ConsumerGroupTopicPartitions(self._kafka.name(stage.name), self._places(stage.reads))
        futures = self._admin.list_consumer_group_offsets([group], request_timeout=self._timeout)
        (found,) = await self._results(futures.values())
        places = found.topic_partitions
        return {self._short(p): max(p.offset, 0) for p in places}, any(p.metadata == BUSY for p in places)

    async def owners(self, stages: Sequence[Node]) -> dict[str, list[tuple[str, str, list[int]]]]:
        """The name, host and partitions of each member of each stage's group."""
        names = [self._kafka.name(stage.name) for stage in stages]
        futures = self._admin.describe_consumer_groups(names, request_timeout=self._timeout)
        groups = await self._results(futures[name] for name in names)
        return {stage.name: sorted(map(_member, group.members)) for stage, group in zip(stages, groups, strict=True)}

    async def _results(self, futures: Iterable[Any]) -> list[Any]:
        # The client completes its futures from C and cannot cope with one that was cancelled, hence the shield.
        results = await asyncio.shield(asyncio.gather(*map(asyncio.wrap_future, futures), return_exceptions=True))
        self._admin.poll(0)
        for result in results:
            if isinstance(result, KafkaException):
                raise Unavailable(f"Kafka at {self._kafka.brokers} does not answer: {result.args[0].str()}")
            if isinstance(result, BaseException):
                raise result
        return results

    def _places(self, topics: Iterable[Topic[Any]]) -> list[TopicPartition]:
        return [TopicPartition(self._kafka.name(t.name), p) for t in topics for p in range(self._kafka.partitions)]

    def _short(self, place: TopicPartition) -> tuple[str, int]:
        return place.topic.removeprefix(self._kafka.name("")), place.partition


def _member(member: Any) -> tuple[str, str, list[int]]:
    places = member.assignment.topic_partitions if member.assignment else ()
    return member.group_instance_id or member.client_id, member.host.lstrip("/"), sorted({p.partition for p in places})
