"""What a query service knows of a sink, whether it runs the sink itself or the workers do."""

from typing import Protocol

from topics.kafka.publisher import Offsets


class SinkView(Protocol):
    problem: str | None  # why it makes no progress
    stored_at: float  # when it was last written before this process started

    @property
    def committed(self) -> Offsets:
        """How far it has read."""

    @property
    def caught_up(self) -> bool:
        """It has come far enough to serve."""

    @property
    def group(self) -> str | None:
        """Its consumer group, without the prefix, if the workers run it."""

    async def shown(self, ends: Offsets) -> Offsets:
        """How far reads show its topics. If it has read up to `ends`, that is at least so far."""
