"""What the routes can reach."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import msgspec

from sinks.sink import Sink
from topics.errors import Refused
from topics.events import Kind
from topics.publisher import Offsets, prepare
from topics.settings import KafkaSettings, Settings
from topics.settling import token_of
from topics.topic import Message

S = TypeVar("S", bound=Sink)


class Gateway(Protocol):
    """The way into the flow: Kafka, or the in-process runner."""

    async def send(self, messages: Sequence[Message]) -> Offsets: ...

    async def settle(self, write: Offsets | None, timeout: float) -> None:
        """Wait until one write, or every earlier one, shows in the sinks. Raises TimeoutError."""

    async def check(self, writes: bool) -> None:
        """Raise Unavailable unless reads work, and writes if asked."""


class Rejected(msgspec.Struct):
    line: int
    reason: str


class Receipt(msgspec.Struct):
    accepted: int
    rejected: list[Rejected]
    token: str


@dataclass
class Service:
    settings: Settings
    gateway: Gateway
    sinks: dict[str, Sink]

    def sink(self, model: type[S]) -> S:
        return next(sink for sink in self.sinks.values() if isinstance(sink, model))

    async def publish(self, kind: Kind, events: Iterable[tuple[int, object]]) -> Receipt:
        """Publish numbered events, parsed or as JSON bytes."""
        messages, rejected = await asyncio.to_thread(prepare, kind, events, self.settings.get(KafkaSettings))
        token = token_of(await self.gateway.send(messages))
        return Receipt(len(messages), [Rejected(*rejection) for rejection in rejected], token)

    async def publish_one(self, kind: Kind, event: object) -> Receipt:
        receipt = await self.publish(kind, [(1, event)])
        if receipt.rejected:
            raise Refused("invalid_event", receipt.rejected[0].reason)
        return receipt
