"""Starting clustering runs on a schedule."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from sinks.api.service import Service
from sinks.api.services.runs import settled_identity, start_run
from sinks.identity.settings import ClusteringSettings
from sinks.identity.sink import IdentitySink
from streams.app import App
from streams.gateway import KafkaGateway
from topics.errors import Unavailable
from topics.internal.runs import RunRequest

ROLE = "serve"


async def start_due_runs(service: Service, moment: float) -> None:
    """A run is named by its period, so a restart or another replica sees that it has been started."""
    settings = service.settings.get(ClusteringSettings)
    period = settings.every_hours * 3600
    start = datetime.fromtimestamp(moment // period * period, UTC)
    for n, scope in enumerate(settings.scopes or [""]):
        key = f"{start:%Y%m%dT%H%M%S}-scheduled-{n}"
        if service.sink(IdentitySink).read().note(f"run/{key}"):
            continue
        if not (await settled_identity(service)).note(f"run/{key}"):
            country, _, region = scope.partition("/")
            await start_run(service, RunRequest(country=country or None, region=region or None), key)


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    async def run_on_schedule() -> None:
        with suppress(Unavailable, TimeoutError):
            await start_due_runs(service, time.time())

    if service.settings.get(ClusteringSettings).every_hours:
        app.timer(30.0)(run_on_schedule)
