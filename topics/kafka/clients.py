"""Kafka clients, configured in one place."""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, murmur2
from confluent_kafka.admin import AdminClient

from topics.errors import MolvaError
from topics.kafka.tokens import token_source
from topics.settings import KafkaSettings

C = TypeVar("C")

_log = logging.getLogger("kafka")
_log.addHandler(logging.NullHandler())  # a tool reports a failure in its own words, once


def partition_of(key: str, partitions: int) -> int:
    """The partition that Kafka's Java client picks for a key."""
    return int(murmur2(key.encode(), partitions))


def has_identity(kafka: KafkaSettings) -> bool:
    """The clients say who they are, so the cluster may well have ACLs."""
    return bool(kafka.token_provider) or str(kafka.client.get("security.protocol", "plaintext")).lower() != "plaintext"


def admin(kafka: KafkaSettings, on_error: Callable[[KafkaError], object] | None = None) -> AdminClient:
    return _make(AdminClient, _config(kafka, {}, {"error_cb": on_error} if on_error else {}))


def producer(kafka: KafkaSettings, required: dict[str, Any] | None = None) -> Producer:
    # Every sender ends with a flush, which does not linger. Until then, messages gather into few and large requests.
    defaults = {"compression.type": "lz4", "linger.ms": 1000, "queue.buffering.max.kbytes": 128 * 1024}
    fixed = {
        "acks": "all",
        "enable.idempotence": True,
        "partitioner": "murmur2_random",
        "message.max.bytes": kafka.message_bytes,
        "batch.size": min(1_000_000, kafka.record_bytes),
    }
    return _make(Producer, _config(kafka, defaults, fixed | (required or {})))


def consumer(kafka: KafkaSettings, group: str, required: dict[str, Any] | None = None) -> Consumer:
    defaults = {
        "fetch.wait.max.ms": 5000,  # data ends the wait at once, so this only sets what standing idle costs
        "fetch.queue.backoff.ms": 10,
        "fetch.error.backoff.ms": 100,
        "queued.max.messages.kbytes": 16 * 1024,
        "session.timeout.ms": 10_000,
        "heartbeat.interval.ms": 3000,
        "max.poll.interval.ms": 3_600_000,  # a restore happens between two polls
    }
    fixed = {
        "group.id": kafka.name(group),
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "error",
    }
    return _make(Consumer, _config(kafka, defaults, fixed | (required or {})))


def range_membership(member: str) -> dict[str, Any]:
    """The properties by which a consumer gets the same partition of every topic, under its lasting name if any."""
    membership = {"partition.assignment.strategy": "range", "group.protocol": "classic"}
    return membership | ({"group.instance.id": member} if member else {})


def group_observer(kafka: KafkaSettings, group: str) -> Consumer:
    """For reading a group's offsets without joining it, and without waiting for open transactions.

    The admin client could do so too, but it crashes its process when the group's coordinator has moved.
    """
    return consumer(kafka, group, {"isolation.level": "read_uncommitted"})


@contextmanager
def serving_callbacks() -> Iterator[None]:
    """Put it around a producer's calls that run delivery callbacks, such as poll and flush.

    After a fatal error the client goes on to the next callback with its KafkaException still pending, and Python turns
    that into a SystemError.
    """
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KafkaException):
            raise cause from None
        raise


def _make(client: Callable[[dict[str, Any]], C], config: dict[str, Any]) -> C:
    try:
        return client(config)
    except KafkaException as error:
        raise MolvaError(f"The [kafka.client] settings are wrong: {error.args[0].str()}") from None


def _config(kafka: KafkaSettings, defaults: dict[str, Any], fixed: dict[str, Any]) -> dict[str, Any]:
    """The user's client properties replace defaults, but nothing that the guarantees rest on."""
    if not kafka.brokers:
        raise MolvaError("No brokers are given: pass --brokers, or set kafka.brokers.")
    common = {
        "bootstrap.servers": kafka.brokers,
        "client.id": f"{socket.gethostname()}-{os.getpid()}",
        "logger": _log,
        "retry.backoff.ms": 20,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "enable.metrics.push": False,
    }
    config = common | defaults | kafka.client | fixed
    return _with_tokens(config, kafka.token_provider) if kafka.token_provider else config


def _with_tokens(config: dict[str, Any], provider: str) -> dict[str, Any]:
    """Every kind of client renews its token in a thread of its own, so none has to be polled for that."""
    config = {"security.protocol": "SASL_SSL", "sasl.mechanism": "OAUTHBEARER"} | config
    mechanism = config.get("sasl.mechanisms", config["sasl.mechanism"])  # librdkafka has both names
    if mechanism != "OAUTHBEARER" or not str(config["security.protocol"]).upper().startswith("SASL_"):
        raise MolvaError("kafka.token_provider needs the mechanism OAUTHBEARER, over SASL_SSL or SASL_PLAINTEXT.")
    source = token_source(provider, str(config.get("sasl.oauthbearer.config", "")))
    source.token()  # raises with the cause, which the client's constructor would report as a wrong setting
    return config | {"oauth_cb": lambda _: source.token()}
