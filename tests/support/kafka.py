"""A real broker for the tests, and plain clients of it."""

import os
import time
from contextlib import closing, contextmanager, suppress
from importlib.resources import files

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from ops.broker.local import LocalBroker
from ops.local.supervisor import stop_children
from ops.settings import UpSettings, load_settings
from topics.errors import MolvaError

# Kafka 4.1, as the local broker. The library's start script runs only Confluent's images.
IMAGE = "confluentinc/cp-kafka:8.1.1"


@contextmanager
def kafka_address(folder):
    """The local broker, or with TEST_KAFKA=docker a container."""
    if (choice := os.environ.get("TEST_KAFKA") or "local") == "local":
        with local_broker(folder) as broker:
            yield broker.address
    elif choice == "docker":
        container = kafka_container()
        try:
            yield container.start(timeout=300).get_bootstrap_server()
        finally:
            container.stop()
    else:
        raise ValueError(f"TEST_KAFKA is {choice!r}, and must be local or docker")


def kafka_container():
    """A broker with the local one's properties. The library's own leave transactions needing three brokers."""
    from testcontainers.community.kafka import KafkaContainer

    container = KafkaContainer(IMAGE).with_kraft()
    for line in (files("ops.broker") / "server.properties").read_text().splitlines():
        if line and not line.startswith("#"):
            name, _, value = line.partition("=")
            container.with_env(f"KAFKA_{name.upper().replace('.', '_')}", value)
    return container


@contextmanager
def local_broker(folder, properties=None):
    broker = LocalBroker(folder, load_settings().get(UpSettings), properties)
    broker.child.start()
    try:
        broker.wait_until_ready()
        yield broker
    finally:
        stop_children([broker.child], timeout=1)


def read_topic(brokers, topic, partitions):
    """Every committed message, as an outside consumer sees it."""
    config = {"bootstrap.servers": brokers, "group.id": "test", "enable.partition.eof": True}
    with closing(Consumer(config | {"enable.auto.commit": False, "fetch.wait.max.ms": 50})) as consumer:
        consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in range(partitions)])
        messages, ended = [], set()
        while len(ended) < partitions:
            message = consumer.poll(60)
            assert message is not None, f"{topic} did not reach its end"
            if message.error():
                ended.add(message.partition())
            else:
                messages.append(message)
        return messages


def eventually(condition, seconds=120):
    """The first true value of a condition."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return value


def eventually_answers(ask, seconds=120):
    """The first true answer of a process that may not be listening yet."""

    def attempt():
        with suppress(MolvaError):
            return ask()

    return eventually(attempt, seconds)
