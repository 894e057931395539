"""Measuring lag from outside the workers, so that it keeps growing when they are down."""

from contextlib import suppress

from sinks.api.service import Service
from streams import metrics
from streams.app import App
from streams.gateway import KafkaGateway
from topics.errors import Unavailable
from topics.graph import SINKS, STAGES

ROLE = "serve"


def install(app: App, service: Service, gateway: KafkaGateway) -> None:
    async def measure_lag() -> None:
        with suppress(Unavailable):
            for node in (*STAGES, *SINKS):
                ends = await gateway.progress.ends(node.reads)
                if node in SINKS:
                    positions = gateway.feeds[node.name].positions
                else:
                    positions, _ = await gateway.progress.positions(node)
                metrics.LAG.labels(node.name).set(sum(max(0, end - positions.get(p, 0)) for p, end in ends.items()))

    app.timer(5.0)(measure_lag)
