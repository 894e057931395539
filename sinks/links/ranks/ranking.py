"""One round of ranking: catch up, build a generation, and tell search what changed."""

import asyncio
from contextlib import suppress
from itertools import islice

from sinks.api.service import Service
from sinks.links.ranks.generation import Generation
from sinks.links.ranks.signals import changed_signals
from sinks.links.sink import LinkSink
from topics.catalogue import PAGE_SIGNALS
from topics.kafka.clients import partition_of
from topics.settings import KafkaSettings
from topics.topic import Message

_SEND_MESSAGES = 2000


async def rank(service: Service, timeout: float) -> Generation:
    """Waits up to `timeout` seconds for earlier writes, and then ranks what has arrived."""
    sink = service.sink(LinkSink)
    async with sink.ranking:
        with suppress(TimeoutError):
            await service.gateway.settle(None, timeout)
        generation = await asyncio.to_thread(sink.generations.refresh)
        changes = changed_signals(generation.signals(), sink.read())
        partitions = service.settings.get(KafkaSettings).partitions

        def take() -> list[Message]:
            return [
                Message(
                    PAGE_SIGNALS.name,
                    partition_of(url, partitions),
                    url.encode(),
                    None if signals is None else PAGE_SIGNALS.encode(signals),
                )
                for url, signals in islice(changes, _SEND_MESSAGES)
            ]

        while messages := await asyncio.to_thread(take):
            await service.gateway.send(messages)
        return generation
