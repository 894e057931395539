"""Waiting until a write has passed every stage."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec

from topics.catalogue import INBOX, INPUTS
from topics.errors import Refused, Unavailable
from topics.graph import INBOX_HOPS, RECORDS, SINKS, STAGES, Node
from topics.kafka.progress import BUSY, RECOMPUTING, Progress
from topics.kafka.publisher import Offsets
from topics.packing import from_token, pack, to_token, unpack
from topics.topic import Topic

T = TypeVar("T")


def token_of(offsets: Offsets) -> str:
    return to_token(pack(sorted(offsets.items())))


def read_token(token: str) -> Offsets:
    try:
        return dict(unpack(from_token(token), list[tuple[tuple[str, int], int]]))
    except (ValueError, msgspec.DecodeError):
        raise Refused("invalid_token", "after: not a token that a write returned") from None


def reached(positions: Offsets, ends: Offsets) -> bool:
    return all(positions.get(tp, 0) >= end for tp, end in ends.items())


def within(offsets: Offsets, topics: Collection[Topic[Any]]) -> Offsets:
    names = {topic.name for topic in topics}
    return {tp: offset for tp, offset in offsets.items() if tp[0] in names}


class Settler:
    """Walks the graph: takes the end of each topic once its writers are done, and waits for its reader to get there.

    Callers share walks, so a thousand waiting readers cost Kafka as much as one.
    """

    def __init__(
        self,
        progress: Progress,
        shown: Callable[[str, Offsets], Awaitable[Offsets]] | None = None,
        pause: float = 0.005,
    ) -> None:
        """`shown` says how far reads show a sink, given how far is wanted. Without it, a walk ends before the sinks.

        `pause` is the first of the growing waits between two questions to Kafka.
        """
        self._progress, self._shown, self._pause = progress, shown, pause
        self._settled: Offsets = {}
        self._done: dict[str, Offsets] = {}  # by stage, how far it has been seen to get with no rescan under way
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

    async def settle_all(self) -> None:
        """Also wait until the stages have recomputed their conclusions for a new release or a clustering run."""
        await self.settle()
        if not await self._none_recomputes():
            await self._until(self._none_recomputes)
            await self.settle()

    @property
    def has_settled(self) -> bool:
        """A walk has reached the sinks."""
        return bool(self._settled)

    def covers(self, write: Offsets | None) -> bool:
        """An earlier walk has shown the write to be in the sinks."""
        return write is not None and reached(self._settled, write)

    def forget(self) -> None:
        """A log has lost its end, so offsets that were passed will be used again."""
        self._settled, self._done = {}, {}

    async def settle_hop(self, stage_name: str, sink_name: str) -> None:
        """Wait only for one stage that reads the inputs, and for what it sends straight to one sink."""
        stage = next(node for node in STAGES if node.name == stage_name)
        sink = next(node for node in SINKS if node.name == sink_name)
        await self._pass(stage)
        await self._until(partial(self._sink_reached, sink, await self._ends(set(stage.writes) & set(sink.reads))))

    async def _walk_graph(self) -> None:
        inputs, upstream = await self._ends(INPUTS.values()), _upstream_topics()
        # Later rounds are for what the owners send upstream: a wrapper, then an erased review that the wrapper found.
        for _ in range(3):
            passed: Offsets = {}
            for stage in STAGES:
                self.waiting_for = stage.name
                passed = await self._pass(stage) | passed
                await self._pass_inbox(INBOX_HOPS.get(stage.name, 0))
            ends = await self._ends({*upstream, *(topic for sink in SINKS for topic in sink.reads)})
            if reached(passed, within(ends, upstream)):
                break
        for sink in SINKS:
            self.waiting_for = sink.name
            await self._until(partial(self._sink_reached, sink, ends))
        self._settled = inputs

    async def _pass(self, stage: Node) -> Offsets:
        """Wait for a stage to do all that its topics hold, and return how far that was."""
        # Only a topic that the stage itself writes can grow through its work on the earlier ones.
        hops: list[list[Topic[Any]]] = [[]]
        for topic in stage.reads:
            hops += [[]] if topic in stage.writes else []
            hops[-1].append(topic)
        passed: Offsets = {}
        for topics in filter(None, hops):
            passed |= (ends := await self._ends(topics))
            await self._wait_for(stage, ends)
        return passed

    async def _pass_inbox(self, hops: int) -> None:
        """Repeat until nothing moves. Under steady load something always does, so the longest chain sets a bound."""
        self.waiting_for, last = RECORDS.name, None
        for _ in range(hops):
            if (ends := await self._ends([INBOX])) == last:
                return
            await self._wait_for(RECORDS, last := ends)

    async def _wait_for(self, stage: Node, ends: Offsets) -> None:
        if not reached(self._done.get(stage.name, {}), ends):
            await self._until(partial(self._stage_reached, stage, ends))

    async def _none_recomputes(self) -> bool:
        for stage in STAGES:
            if RECOMPUTING in (await _patiently(partial(self._progress.positions, stage)))[1]:
                self.waiting_for = f"{stage.name}, which is recomputing after an upgrade or a clustering run,"
                return False
        return True

    async def _ends(self, topics: Collection[Topic[Any]]) -> Offsets:
        return await _patiently(partial(self._progress.ends, topics))

    async def _stage_reached(self, stage: Node, ends: Offsets) -> bool:
        positions, notes = await _patiently(partial(self._progress.positions, stage))
        if BUSY in notes or not await self._has_read(stage, positions, ends):
            return False
        self._done[stage.name] = self._done.get(stage.name, {}) | ends
        return True

    async def _sink_reached(self, sink: Node, ends: Offsets) -> bool:
        ends = within(ends, sink.reads)
        return not self._shown or await self._has_read(sink, await self._shown(sink.name, ends), ends)

    async def _has_read(self, node: Node, positions: Offsets, ends: Offsets) -> bool:
        """A position beyond the end of its log is from before a truncation, and the reader has yet to go back."""
        if not reached(positions, ends):
            return False
        beyond = {tp: at for tp, at in positions.items() if at > ends.get(tp, at)}
        return not beyond or reached(await self._ends(node.reads), beyond)

    async def _until(self, condition: Callable[[], Awaitable[bool]]) -> None:
        pause = self._pause
        while not await condition():
            await asyncio.sleep(pause)
            pause = min(pause * 1.3, 0.2)


def _upstream_topics() -> set[Topic[Any]]:
    """The topics that a stage writes and an earlier one reads, apart from the replies."""
    return {
        topic
        for n, stage in enumerate(STAGES)
        for topic in stage.writes
        if topic is not INBOX and any(topic in earlier.reads for earlier in STAGES[:n])
    }


async def _patiently(ask: Callable[[], Awaitable[T]]) -> T:
    while True:
        with suppress(Unavailable):
            return await ask()
        await asyncio.sleep(0.3)
