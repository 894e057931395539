"""One replica's view of a sink that the workers run: which generation serves, and how much of it is searchable."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from prometheus_client import Gauge

from sinks.opensearch.generations import Design, Generation, Generations, Manifest
from sinks.opensearch.indexes import Indexes
from sinks.opensearch.lifecycle import Lifecycle
from topics.errors import Unavailable
from topics.graph import Node
from topics.kafka.progress import Progress
from topics.kafka.publisher import Offsets
from topics.kafka.settling import reached

log = logging.getLogger(__name__)

UP = Gauge("molva_opensearch_up", "Whether OpenSearch answers for a sink.", ["stage"], multiprocess_mode="mostrecent")
BUILDING = Gauge(
    "molva_opensearch_build_remaining",
    "Messages that a new generation lacks.",
    ["stage"],
    multiprocess_mode="mostrecent",
)
PURGE_AGE = Gauge(
    "molva_opensearch_purge_age_seconds", "Time since the last whole purge.", ["stage"], multiprocess_mode="mostrecent"
)
PURGE_PERIOD = Gauge(
    "molva_opensearch_purge_period_seconds", "How often a purge is due.", ["stage"], multiprocess_mode="mostrecent"
)

_CLOSE_SECONDS = 30  # a new generation serves once it is less than this behind
_NOTED_SECONDS = 3600  # how often the manifest learns that a generation keeps up


class _Goal(NamedTuple):
    ends: Offsets
    time: float


class SinkFollower:
    """It runs on the event loop. Other threads may read its attributes."""

    def __init__(self, node: Node, generations: Generations, progress: Progress, design: Callable[[], Design]) -> None:
        self.node, self._generations, self._progress, self._design = node, generations, progress, design
        self.lifecycle = Lifecycle(generations)
        self.positions, self.committed = Offsets(), Offsets()
        self.problem: str | None = None
        self.stored_at = time.time()
        self._manifest, self._goals, self._advancing = Manifest(), dict[str, _Goal](), asyncio.Lock()
        self._serving: Generation | None = None
        self._readable = False
        PURGE_PERIOD.labels(node.name).set(generations.connection.settings.purge_seconds)

    @property
    def indexes(self) -> Indexes:
        if not (serving := self._serving):
            raise Unavailable(self.problem or f"The workers have yet to fill OpenSearch with the {self.node.name}.")
        return self._generations.indexes(serving)

    @property
    def building(self) -> Indexes | None:
        return self._generations.indexes(building) if (building := self._manifest.building) else None

    @property
    def caught_up(self) -> bool:
        return self._readable and self._serving is not None

    @property
    def group(self) -> str | None:
        generation = self._serving or self._manifest.building
        return self._generations.group(generation) if generation else None

    async def shown(self, ends: Offsets) -> Offsets:
        if not reached(self.positions, ends):
            with suppress(Unavailable):
                await self._advance(self._serving, ends)
        return self.positions

    async def follow(self) -> None:
        """Call it every few seconds. It never raises Unavailable, but sets `problem` if that is OpenSearch's."""
        self._readable = await self._read_manifest()
        UP.labels(self.node.name).set(self.problem is None)
        if self._readable:
            PURGE_AGE.labels(self.node.name).set(time.time() - self._manifest.purged_at)
            with suppress(Unavailable):
                await self._watch_progress()
            with suppress(Unavailable):
                await self._take_serving()

    async def _read_manifest(self) -> bool:
        """A cluster that takes no writes, or no more indexes, has a problem and can still serve."""
        try:
            self._manifest, self.problem = await asyncio.to_thread(self.lifecycle.tend, self._design()), None
        except Unavailable as error:
            if str(error) != self.problem:
                log.error("%s", error)
            self.problem = str(error)
            try:
                self._manifest, _ = await asyncio.to_thread(self._generations.read)
            except Unavailable:
                return False
        return True

    async def _watch_progress(self) -> None:
        """Each generation chases the ends that its topics had when it last got to them."""
        serving, building = self._manifest.serving, self._manifest.building
        overdue = serving if serving and time.time() - serving.complete_at > _NOTED_SECONDS else None
        if not building:
            BUILDING.labels(self.node.name).set(0)
        for generation in filter(None, (overdue, building)):
            now = _Goal(await self._progress.ends(self.node.reads), time.time())
            goal, committed = self._goals.setdefault(generation.id, now), await self._committed(generation)
            if generation is building:
                BUILDING.labels(self.node.name).set(sum(max(0, end - committed[tp]) for tp, end in now.ends.items()))
                self.committed = self.committed if self._serving else committed
            if reached(committed, now.ends) or reached(committed, goal.ends):
                moment = now.time if reached(committed, now.ends) else goal.time
                close = not serving or now.time - moment < _CLOSE_SECONDS or reached(committed, self.committed)
                note = self.lifecycle.note_complete
                self._manifest = await asyncio.to_thread(note, generation, moment, promote=close)
                del self._goals[generation.id]

    async def _take_serving(self) -> None:
        """A new generation is taken only once it shows all that the old one has, or a reader could lose its write."""
        own, newest = self._serving, self._manifest.serving
        if own and all(own.id != one.id for one in self._manifest.generations):
            self._serving, self.positions = None, {}
        if newest and newest.design.layout == self._design().layout and not (own and own.id == newest.id):
            await self._advance(newest, None)
        await self._advance(self._serving, {})

    async def _advance(self, generation: Generation | None, wanted: Offsets | None) -> None:
        """Make searchable what a generation's group has committed, if that is as far as wanted.

        With None for `wanted` the generation is to take over, and must be as far as the present one.
        """
        async with self._advancing:
            if not generation or (wanted is not None and generation is not self._serving):
                return
            committed = await self._committed(generation)
            if wanted is not None:
                self.committed = committed
            if not reached(committed, self.positions if wanted is None else wanted):
                return
            if generation is self._serving and committed == self.positions:
                return
            await asyncio.to_thread(self._generations.connection.refresh, self._generations.names(generation))
            self._serving = generation
            self.positions = self.committed = committed

    async def _committed(self, generation: Generation) -> Offsets:
        return (await self._progress.positions(replace(self.node, name=self._generations.group(generation))))[0]
