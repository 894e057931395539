"""Asking the rank job for a generation when links, seeds or rules have changed."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import datetime

from sinks.api.service import Service
from sinks.ranks.generation import Summary
from sinks.ranks.metrics import FAILURES
from sinks.ranks.settings import RankSettings
from streams.app import App
from streams.gateway import KafkaGateway
from topics.catalogue import PAGE_SIGNALS, RANKS
from topics.errors import Unavailable
from topics.graph import RANK
from topics.internal.links import RankRequest

log = logging.getLogger(__name__)

ROLE = "serve"


def is_due(last: Summary, settings: RankSettings, moment: float) -> bool:
    """Every replica reckons from the last generation, so more replicas cause no more generations."""
    built, interval = datetime.fromisoformat(last.built_at).timestamp(), settings.interval_seconds
    next_interval = not interval or moment // interval > built // interval
    return next_interval and moment >= built + last.seconds * (1 / settings.busy_share - 1)


async def rank_if_due(service: Service, moment: float) -> None:
    try:
        last = await service.read((ranks := service.ranks()).generation)
        if last and not is_due(last.summary, service.settings.get(RankSettings), moment):
            return
        if await asyncio.to_thread(lambda: ranks.is_stale(service.links().checksum())):
            await service.gateway.request(RANK, RankRequest(after=last.summary.generation if last else 0), wait=True)
    except Unavailable as error:
        FAILURES.inc()
        log.error("Ranking failed, and the last generation goes on serving. %s", error)


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    async def rank_links() -> None:
        if gateway.sinks["links"].caught_up and gateway.sinks["ranks"].caught_up:
            await rank_if_due(service, time.time())

    async def restore_ranks() -> None:
        """Signals with no generation mean that the ranks were lost, as in an upgrade. Rank even with no timer."""
        with suppress(Unavailable, TimeoutError):
            ends = await gateway.progress.ends([RANKS, PAGE_SIGNALS])
            if not ends[RANKS.name, 0] and any(ends.values()):
                await gateway.settle(None, 24 * 3600)
                await rank_if_due(service, time.time())

    app.task(restore_ranks)
    if interval := service.settings.get(RankSettings).interval_seconds:
        app.timer(interval, max_drift_correction=0)(rank_links)
