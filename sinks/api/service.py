"""What the routes can reach."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeVar

import msgspec

from sinks.api.access import caller, check_source
from sinks.api.monitor import Monitor
from sinks.sink import Sink
from topics.events import Kind
from topics.publisher import Offsets, Rejection, prepare
from topics.settings import KafkaSettings, Settings
from topics.settling import token_of
from topics.topic import Message

S = TypeVar("S", bound=Sink)


class Gateway(Protocol):
    """The way into the flow: Kafka, or the in-process runner."""

    async def send(self, messages: Sequence[Message]) -> Offsets: ...

    async def settle(self, write: Offsets | None, timeout: float) -> None:
        """Wait until one write, or every earlier one, shows in the sinks. Raises TimeoutError."""

    async def settle_hop(self, stage: str, sink: str, timeout: float) -> None:
        """Wait until all that was accepted has passed one first stage and reached one sink. Raises TimeoutError."""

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
    monitor: Monitor = field(default_factory=Monitor)

    def sink(self, model: type[S]) -> S:
        for sink in self.sinks.values():
            if type(sink) is model:
                return sink
        raise LookupError(f"The service has no {model.__name__}.")

    async def publish(self, kind: Kind, events: Iterable[tuple[int, object]]) -> Receipt:
        """Publish numbered events, parsed or as JSON bytes. The caller's key may limit their sources."""
        messages, rejected = await self._prepare(kind, events)
        token = token_of(await self.gateway.send(messages))
        return Receipt(len(messages), [Rejected(*rejection) for rejection in rejected], token)

    async def publish_one(self, kind: Kind, event: object) -> Receipt:
        messages, _ = await self._prepare(kind, [(1, event)], strict=True)
        return Receipt(1, [], token_of(await self.gateway.send(messages)))

    async def _prepare(
        self, kind: Kind, events: Iterable[tuple[int, object]], *, strict: bool = False
    ) -> tuple[list[Message], list[Rejection]]:
        key, kafka = caller.get(), self.settings.get(KafkaSettings)
        check = partial(check_source, key) if key and key.sources else None
        return await asyncio.to_thread(prepare, kind, events, kafka, check, strict=strict)
