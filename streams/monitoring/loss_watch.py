"""A replica's watch on the end of every log, and its view of the losses that any process has reported.

A stage or sink notices a truncation only if it had read the part that was lost. The watch notices the others: it keeps
the furthest that it has seen each log reach, also across restarts, and a log must never be shorter than that.
"""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from streams.monitoring import metrics
from topics.errors import Unavailable
from topics.graph import all_topics
from topics.kafka.notices import Loss, read_losses, report_losses
from topics.kafka.progress import Progress
from topics.kafka.publisher import Offsets
from topics.settings import KafkaSettings

_REFRESH_SECONDS = 30


class LossWatch:
    """All calls come from the event loop."""

    def __init__(self, kafka: KafkaSettings, progress: Progress, path: Path, topic_ids: Mapping[str, str]) -> None:
        self._kafka, self._progress, self._path, self._ids = kafka, progress, path, topic_ids
        stored: list[tuple[str, int, int]] = []
        with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
            stored = msgspec.json.decode(path.read_bytes(), type=list[tuple[str, int, int]])
        names = {topic_id: name for name, topic_id in topic_ids.items()}
        # It is replaced and never changed, so that a caller can hold on to it while it waits for Kafka.
        self.known: Offsets = {(names[topic], partition): end for topic, partition, end in stored if topic in names}
        self._saved, self._refreshed = self.known, -math.inf
        self._refreshing = asyncio.Lock()
        self._unreported: list[Loss] = []
        self.losses: list[Loss] = []
        self.on_truncation: list[Callable[[], None]] = []

    async def ends(self) -> Offsets:
        """Ask Kafka for the end of every log, and report those that have shrunk."""
        before = self.known
        ends = await self._progress.ends(all_topics())
        self._note(ends, {tp: end for tp, end in ends.items() if end < before.get(tp, 0)})
        if self._unreported or time.monotonic() - self._refreshed > _REFRESH_SECONDS:
            await self.refresh()
        self.save()
        return ends

    def note_write(self, before: Offsets, ends: Offsets) -> None:
        """`before` is `known` as it was when the write began."""
        self._note(ends, {tp: end - 1 for tp, end in ends.items() if end <= before.get(tp, 0)})

    async def refresh(self) -> None:
        async with self._refreshing:
            self._refreshed, news = time.monotonic(), list(self._unreported)
            with suppress(Unavailable):
                await asyncio.to_thread(report_losses, self._kafka, news)
                del self._unreported[: len(news)]
                self.losses = await asyncio.to_thread(read_losses, self._kafka)
                metrics.TRUNCATED.labels(self._kafka.prefix).set(len(self.losses))

    def save(self) -> None:
        if self.known != self._saved and not self._unreported:
            rows = [(self._ids[topic], partition, end) for (topic, partition), end in self.known.items()]
            with suppress(OSError):  # the sinks report a full disk
                (draft := self._path.with_suffix(".draft")).write_bytes(msgspec.json.encode(rows))
                draft.replace(self._path)
                self._saved = self.known

    def _note(self, ends: Offsets, cuts: Offsets) -> None:
        moved = {tp: end for tp, end in ends.items() if end > self.known.get(tp, 0) or tp in cuts}
        self.known = self.known | moved
        waiting = {(loss.topic, loss.partition) for loss in self._unreported}
        self._unreported += [Loss.noticed(*tp, at, None) for tp, at in cuts.items() if tp not in waiting]
        for callback in self.on_truncation if cuts else ():
            callback()
