"""How far the flow has come."""

from importlib.metadata import version

import msgspec

from sinks.api.monitor import Step
from sinks.api.route import Read, Route
from sinks.api.service import Service
from topics.errors import Unavailable
from topics.kafka.notices import Loss
from topics.settings import KafkaSettings

_VERSION = version("molva")


class Kafka(msgspec.Struct):
    connected: bool
    brokers: str
    prefix: str
    partitions: int


class ReportedLoss(Loss):
    detail: str


class Status(msgspec.Struct):
    version: str
    ready: bool  # for reads
    age_seconds: float
    kafka: Kafka
    stages: list[Step]
    jobs: list[Step]
    losses: list[ReportedLoss]


async def status(service: Service, query: Read) -> Status:
    """The lag, owners and problem of every stage, sink and job, the age of the answers, and truncated logs.

    While Kafka does not answer, the lags are the last that were known.
    """
    kafka, monitor, ready = service.settings.get(KafkaSettings), service.monitor, True
    try:
        await service.gateway.check(writes=False)
    except Unavailable:
        ready = False
    steps = await monitor.steps()
    losses = [ReportedLoss(**msgspec.structs.asdict(loss), detail=loss.description) for loss in await monitor.losses()]
    connection = Kafka(monitor.connected, kafka.brokers, kafka.prefix, kafka.partitions)
    return Status(_VERSION, ready, round(monitor.age, 1), connection, steps, await monitor.jobs(), losses)


ROUTES = [Route("GET", "/v1/status", status)]
