"""The query service's way to Kafka."""

import asyncio
from collections.abc import Sequence

from streams.sink_feed import SinkFeed
from topics.catalogue import REVIEWS
from topics.errors import Unavailable
from topics.graph import SINKS
from topics.progress import Progress
from topics.publisher import Offsets, Publisher
from topics.settings import KafkaSettings, Settings
from topics.settling import Settler
from topics.topic import Message


class KafkaGateway:
    def __init__(self, settings: Settings, topic_ids: dict[str, str]) -> None:
        kafka = settings.get(KafkaSettings)
        self._publisher = Publisher(kafka)
        self.progress = Progress(kafka)
        self.feeds = {node.name: SinkFeed(node, settings, topic_ids, self._publisher) for node in SINKS}
        self._settler = Settler(self.progress, lambda name: self.feeds[name].positions)

    async def send(self, messages: Sequence[Message]) -> Offsets:
        return await asyncio.to_thread(self._publisher.send, messages)

    async def settle(self, write: Offsets | None, timeout: float) -> None:
        try:
            await asyncio.wait_for(self._settler.settle(write), timeout)
        except TimeoutError:
            raise TimeoutError(f"{self._settler.waiting_for} has not caught up after {timeout:g} seconds") from None

    async def check(self, writes: bool) -> None:
        if behind := [name for name, feed in self.feeds.items() if not feed.caught_up]:
            raise Unavailable(f"Still catching up: {', '.join(behind)}.")
        if writes:
            await self.progress.ends([REVIEWS])
