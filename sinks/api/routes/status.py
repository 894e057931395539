"""How far the flow has come."""

from importlib.metadata import version

import msgspec

from sinks.api.monitor import Step
from sinks.api.route import Read, Route
from sinks.api.service import Service
from topics.errors import Unavailable
from topics.settings import KafkaSettings

_VERSION = version("molva")


class Kafka(msgspec.Struct):
    connected: bool
    brokers: str
    prefix: str
    partitions: int


class Status(msgspec.Struct):
    version: str
    ready: bool  # for reads
    age_seconds: float
    kafka: Kafka
    stages: list[Step]


async def status(service: Service, query: Read) -> Status:
    """The lag and owners of every stage and sink, and the age of this replica's answers.

    While Kafka does not answer, the lags are the last that were known.
    """
    kafka, monitor, ready = service.settings.get(KafkaSettings), service.monitor, True
    try:
        await service.gateway.check(writes=False)
    except Unavailable:
        ready = False
    steps = await monitor.steps()
    connection = Kafka(monitor.connected, kafka.brokers, kafka.prefix, kafka.partitions)
    return Status(_VERSION, ready, round(monitor.age, 1), connection, steps)


ROUTES = [Route("GET", "/v1/status", status)]
