"""A real broker for the tests, and plain clients of it."""

import time
from contextlib import closing, contextmanager, suppress

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from ops.broker.local import LocalBroker
from ops.settings import UpSettings, load_settings
from ops.supervisor import stop_children
from topics.errors import MolvaError


@contextmanager
def kafka_address(folder):
    container = _container()
    if container:
        with container:
            yield container.get_bootstrap_server()
    else:
        with local_broker(folder) as broker:
            yield broker.address


def _container():
    """Kafka in a container, if a Docker engine answers."""
    import docker
    from testcontainers.community.kafka import KafkaContainer

    try:
        with closing(docker.from_env(timeout=5)) as engine:
            engine.ping()
    except (docker.errors.DockerException, OSError):
        return None
    return KafkaContainer().with_kraft()


@contextmanager
def local_broker(folder, properties=None):
    broker = LocalBroker(folder, load_settings().get(UpSettings), properties)
    broker.child.start()
    try:
        broker.wait_until_ready()
        yield broker
    finally:
        stop_children([broker.child], patience=1)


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
