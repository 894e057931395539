"""Waiting until a write has passed every stage."""

import asyncio
import base64
import binascii
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec

from topics.catalogue import INPUTS
from topics.errors import Refused, Unavailable
from topics.graph import SINKS, STAGES, Node
from topics.packing import pack, unpack
from topics.progress import Progress
from topics.publisher import Offsets

T = TypeVar("T")


def token_of(offsets: Offsets) -> str:
    return base64.urlsafe_b64encode(pack(sorted(offsets.items()))).decode().rstrip("=")


def read_token(token: str) -> Offsets:
    try:
        return dict(unpack(base64.urlsafe_b64decode(token + "=="), list[tuple[tuple[str, int], int]]))
    except (binascii.Error, ValueError, msgspec.DecodeError):
        raise Refused("invalid_token", "after: not a token that a write returned") from None


def reached(positions: Offsets, ends: Offsets) -> bool:
    return all(positions.get(place, 0) >= end for place, end in ends.items())


class Settler:
    """Walks the graph: takes the end of each topic once its writers are done, and waits for its reader to get there.

    Callers share walks, so a thousand waiting readers cost Kafka as much as one.
    """

    def __init__(self, progress: Progress, sink_positions: Callable[[str], Offsets]) -> None:
        self._progress, self._sink_positions = progress, sink_positions
        self._settled: Offsets = {}
        self._walk: asyncio.Task[None] | None = None
        self.waiting_for = ""

    async def settle(self, write: Offsets | None = None) -> None:
        """Wait for one write, or for all that was accepted before the call."""
        # A walk that is under way began too early to count, so at most two are needed.
        if self._walk and not self._walk.done() and not self.covers(write):
            await asyncio.shield(self._walk)
        if not self.covers(write):
            if not self._walk or self._walk.done():
                self._walk = asyncio.create_task(self._walk_graph())
            await asyncio.shield(self._walk)
        if write is not None and not self.covers(write):
            raise Refused("invalid_token", "after: the token comes from another cluster")

    def covers(self, write: Offsets | None) -> bool:
        """An earlier walk has shown the write to be in the sinks."""
        return write is not None and reached(self._settled, write)

    async def _walk_graph(self) -> None:
        inputs = await _patiently(partial(self._progress.ends, INPUTS.values()))
        for stage in STAGES:
            self.waiting_for = stage.name
            # Only a topic that the stage itself writes can grow through its work on the earlier ones.
            hops: list[list[Any]] = [[]]
            for topic in stage.reads:
                hops += [[]] if topic in stage.writes else []
                hops[-1].append(topic)
            for topics in filter(None, hops):
                ends = await _patiently(partial(self._progress.ends, topics))
                await _until(partial(self._stage_reached, stage, ends))
        ends = await _patiently(partial(self._progress.ends, {topic for sink in SINKS for topic in sink.reads}))
        for sink in SINKS:
            self.waiting_for = sink.name
            await _until(partial(self._sink_reached, sink, ends))
        self._settled = inputs

    async def _stage_reached(self, stage: Node, ends: Offsets) -> bool:
        positions, busy = await _patiently(partial(self._progress.positions, stage))
        return not busy and reached(positions, ends)

    async def _sink_reached(self, sink: Node, ends: Offsets) -> bool:
        names = {topic.name for topic in sink.reads}
        return reached(self._sink_positions(sink.name), {p: end for p, end in ends.items() if p[0] in names})


async def _patiently(ask: Callable[[], Awaitable[T]]) -> T:
    while True:
        with suppress(Unavailable):
            return await ask()
        await asyncio.sleep(0.3)


async def _until(condition: Callable[[], Awaitable[bool]]) -> None:
    pause = 0.005
    while not await condition():
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 0.2)
