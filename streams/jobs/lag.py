"""Keeping the lags, and the age of the answers, up to date."""

from sinks.api.service import Service
from streams.app import App
from streams.gateway import KafkaGateway

ROLE = "serve"


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    async def measure_lag() -> None:
        await gateway.monitor.measure()

    app.timer(3.0)(measure_lag)
