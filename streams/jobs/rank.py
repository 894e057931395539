"""Rank generations on a schedule. Each replica builds its own."""

import asyncio
import logging
import time

from sinks.api.service import Service
from sinks.links.metrics import FAILURES
from sinks.links.ranks.ranking import rank
from sinks.links.settings import RankSettings
from sinks.links.sink import LinkSink
from streams.app import App
from streams.gateway import KafkaGateway

log = logging.getLogger(__name__)

ROLE = "serve"

_TIMEOUT_SECONDS = 60


class Schedule:
    def __init__(self, service: Service) -> None:
        self._service, self._settings = service, service.settings.get(RankSettings)
        self._not_before = 0.0
        # A crash may have come between the last generation and its signals.
        self._unfinished = service.sink(LinkSink).generations.current is not None

    async def run_if_due(self) -> None:
        began, generations = time.monotonic(), self._service.sink(LinkSink).generations
        if began < self._not_before:
            return
        try:
            if self._unfinished or await asyncio.to_thread(generations.is_stale):
                self._unfinished = True
                seconds = (await rank(self._service, _TIMEOUT_SECONDS)).summary.seconds
                self._unfinished, self._not_before = False, began + seconds / self._settings.busy_share
        except Exception:
            if generations.closed:
                return
            FAILURES.inc()
            log.exception("Ranking failed. The last generation goes on serving.")


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    schedule = Schedule(service)

    async def rank_links() -> None:
        # A replica that is still loading would publish the signals of part of the graph.
        if gateway.loops["links"].caught_up:
            await schedule.run_if_due()

    if interval := service.settings.get(RankSettings).interval_seconds:
        app.timer(interval, max_drift_correction=0)(rank_links)
