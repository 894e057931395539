"""What the routes can reach."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import ParamSpec, Protocol, TypeVar

import msgspec

from sinks.api.access import caller, check_source
from sinks.api.http.batches import Rejected, RejectedLines
from sinks.api.monitor import Monitor
from sinks.backend import Backend
from sinks.documents.reader import DocumentReader
from sinks.embedded import EmbeddedBackend
from sinks.identity.reader import Identity
from sinks.links.backlinks import LinkReader
from sinks.ranks.tables import RankReader
from sinks.search.settings import SearchSettings
from sinks.sink import Sink
from topics.errors import Refused
from topics.events import Kind
from topics.graph import Job
from topics.kafka.publisher import Offsets, to_message
from topics.kafka.settling import token_of
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

P = ParamSpec("P")
S = TypeVar("S")


class Gateway(Protocol):
    """The way into the flow: Kafka, or the in-process runner."""

    async def send(self, messages: Sequence[Message]) -> Offsets: ...

    async def settle(self, write: Offsets | None, timeout: float, *, recomputing: bool = False) -> None:
        """Wait until one write, or every earlier one, shows in the sinks. Raises TimeoutError.

        With `recomputing`, also wait for the stages to recompute after an upgrade or a clustering run.
        """

    async def settle_hop(self, stage: str, sink: str, timeout: float) -> None:
        """Wait until all that was accepted has passed one first stage and reached one sink. Raises TimeoutError."""

    async def request(self, job: Job, request: object, *, wait: bool) -> None:
        """Queue work for a long job. With `wait`, return once it is done, or raise Unavailable if it was given up."""

    async def check(self, writes: bool) -> None:
        """Raise Unavailable unless reads work, and writes if asked."""


class Receipt(msgspec.Struct):
    accepted: int
    rejected: list[Rejected]  # the first few
    rejected_count: int
    token: str


@dataclass
class Service:
    settings: Settings
    gateway: Gateway
    sinks: dict[str, Sink]
    monitor: Monitor = field(default_factory=Monitor)
    remote: Backend | None = None  # it stands in for those sinks that this replica does not run
    deciding: asyncio.Lock = field(
        default_factory=asyncio.Lock
    )  # held from checking a version until Kafka has the decision

    @property
    def backend(self) -> Backend:
        return self.remote or EmbeddedBackend(self.sinks)

    @cached_property
    def search_limits(self) -> SearchSettings:
        return self.settings.get(SearchSettings)

    def documents(self) -> DocumentReader:
        return self.backend.documents()

    def identity(self) -> Identity:
        return self.backend.identity()

    def links(self) -> LinkReader:
        """For the calling thread alone."""
        return self.backend.links()

    def ranks(self) -> RankReader:
        return self.backend.ranks()

    async def read(self, reading: Callable[P, S], *args: P.args, **kwargs: P.kwargs) -> S:
        """From a coroutine, read a few rows. A thread would cost more than that, unless they come over the network."""
        return await asyncio.to_thread(reading, *args, **kwargs) if self.remote else reading(*args, **kwargs)

    def sink(self, model: type[S]) -> S:
        for sink in self.sinks.values():
            for part in (sink, *sink.parts):
                if type(part) is model:
                    return part
        raise LookupError(f"The service has no {model.__name__}.")

    async def publish(self, kind: Kind, events: Iterable[tuple[int, object]], rejected: RejectedLines) -> Receipt:
        """Publish numbered events, parsed or as JSON bytes. They are iterated over in a thread."""
        message_for, messages = self._message_maker(kind), list[Message]()

        def prepare() -> None:
            for line, event in events:
                try:
                    messages.append(message_for(event))
                except Refused as refusal:
                    rejected.add(line, refusal.detail)

        await asyncio.to_thread(prepare)
        return Receipt(len(messages), rejected.listed, rejected.count, token_of(await self.gateway.send(messages)))

    async def publish_one(self, kind: Kind, event: object) -> Receipt:
        """Publish an event, or raise Refused."""
        message = await asyncio.to_thread(self._message_maker(kind), event)
        return Receipt(1, [], 0, token_of(await self.gateway.send([message])))

    def _message_maker(self, kind: Kind) -> Callable[[object], Message]:
        """It refuses an event that is not valid, or that the caller's key may not write."""
        check = partial(check_source, key) if (key := caller.get()) and key.sources else None
        return partial(to_message, kind, kafka=self.settings.get(KafkaSettings), check=check)
