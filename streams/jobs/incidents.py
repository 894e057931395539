"""Reporting how many incidents wait for a moderator."""

from contextlib import suppress

from prometheus_client import Gauge

from sinks.api.service import Service
from sinks.documents.lists import queue_name
from streams.app import App
from topics.errors import Unavailable
from topics.reviews import OBJECT_BURST

ROLE = "serve"

WAITING = Gauge("molva_incidents_waiting", "Bursts of votes that wait for a moderator.", multiprocess_mode="mostrecent")


def install(app: App, service: Service, *_: object) -> None:
    async def measure_incidents() -> None:
        with suppress(Unavailable):
            await service.read(measure, service)

    app.timer(10.0)(measure_incidents)


def measure(service: Service) -> None:
    WAITING.set(service.documents().lists.size(queue_name("pending", "reason", OBJECT_BURST)))
