"""Getting the search kernels ready as the service starts."""

import asyncio

from sinks.api.service import Service
from sinks.search.warmup import prepare_to_serve
from streams.app import App
from streams.gateway import KafkaGateway

ROLE = "serve"


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    if not service.remote:
        asyncio.get_running_loop().run_in_executor(None, prepare_to_serve)
