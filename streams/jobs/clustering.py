"""Starting clustering runs as catalogs grow, and on a schedule."""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from sinks.api.service import Service
from sinks.api.services.runs import settled_identity, start_run
from sinks.identity.settings import ClusteringSettings
from streams.app import App
from streams.gateway import KafkaGateway
from topics.errors import Unavailable
from topics.internal.runs import RunRequest

ROLE = "serve"

_QUIET = 0.01  # a catalog that grows by more than this share between two looks is still being loaded


async def start_due_runs(service: Service, moment: float) -> None:
    """A run is named by its period, so a restart or another replica sees that it has been started."""
    settings = service.settings.get(ClusteringSettings)
    period = settings.every_hours * 3600
    start = datetime.fromtimestamp(moment // period * period, UTC)
    for n, scope in enumerate(settings.scopes or [""]):
        country, _, region = scope.partition("/")
        request = RunRequest(country=country or None, region=region or None)
        await _start_once(service, request, f"{start:%Y%m%dT%H%M%S}-scheduled-{n}")


async def start_runs_for_growth(service: Service, before: Mapping[str, int]) -> dict[str, int]:
    """Start a run for each catalog that has reached the first size, or has doubled again, once its load has ended.

    A run is named by the size that it is for, so it starts once, and a rollback stands until the next doubling. Returns
    the sizes to pass as `before` next time.
    """
    least = service.settings.get(ClusteringSettings).first_run_records
    sizes = await service.read(lambda: dict(service.identity().catalog_sizes()))
    for catalog, size in sizes.items():
        if size >= least and size - before.get(catalog, 0) <= size * _QUIET and catalog != "car":
            reached = least << ((size // least).bit_length() - 1)
            await _start_once(service, RunRequest(catalog=catalog), f"grown-{catalog.replace('/', '-')}-{reached}")
    return sizes


async def _start_once(service: Service, request: RunRequest, key: str) -> None:
    name = f"run/{key}"
    if await service.read(service.identity().note, name):
        return
    if not await service.read((await settled_identity(service)).note, name):
        await start_run(service, request, key)


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    settings, sizes = service.settings.get(ClusteringSettings), dict[str, int]()

    async def start_runs() -> None:
        with suppress(Unavailable, TimeoutError):
            if settings.every_hours:
                await start_due_runs(service, time.time())
            if settings.first_run_records:
                sizes.update(await start_runs_for_growth(service, sizes))

    app.timer(30.0)(start_runs)
