"""Creating the topics, and checking those that exist."""

import logging
import time
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, ConfigResource
from confluent_kafka.cimpl import NewTopic

from topics import clients
from topics.errors import MolvaError
from topics.graph import all_topics
from topics.settings import KafkaSettings
from topics.topic import Form, Topic

log = logging.getLogger(__name__)

DAY_MS = 24 * 3600 * 1000
TOMBSTONE_MS = 7 * DAY_MS
"""How long a compacted topic remembers a delete, and so how long a stopped store stays usable."""

_VITAL = ("cleanup.policy", "message.timestamp.type")


def topic_config(topic: Topic[Any], kafka: KafkaSettings) -> dict[str, str]:
    config: dict[str, object] = {"max.message.bytes": kafka.message_bytes, "segment.ms": DAY_MS}
    if topic.form.compacted:
        config |= {"cleanup.policy": "compact", "max.compaction.lag.ms": DAY_MS, "delete.retention.ms": TOMBSTONE_MS}
    else:
        config |= {"cleanup.policy": "delete", "retention.ms": 7 * DAY_MS}
    if topic.form is Form.EVENTS:
        config["message.timestamp.type"] = "LogAppendTime"
    return {name: str(value) for name, value in config.items()}


def ensure_topics(kafka: KafkaSettings, patience: float = 15) -> dict[str, str]:
    """Create what is missing and check the rest. Returns Kafka's unique id of each topic."""
    admin, wanted = clients.admin(kafka), {kafka.name(topic.name): topic for topic in all_topics()}
    try:
        existing = admin.list_topics(timeout=patience).topics
    except KafkaException:
        raise MolvaError(f"No Kafka broker answers at {kafka.brokers}.") from None
    found = {name: topic for name, topic in wanted.items() if name in existing}
    for name in found:
        if (count := len(existing[name].partitions)) != kafka.partitions:
            raise MolvaError(
                f"Topic {name} has {count} partitions and the settings say {kafka.partitions}: "
                f"start with --partitions {count}, as state is tied to its partition."
            )
    _check(admin, kafka, found)
    _create(admin, kafka, {name: topic for name, topic in wanted.items() if name not in existing})
    return {wanted[name].name: found_id for name, found_id in _ids(admin, list(wanted), patience).items()}


def _create(admin: AdminClient, kafka: KafkaSettings, missing: dict[str, Topic[Any]]) -> None:
    new = [
        NewTopic(name, kafka.partitions, kafka.replication_factor, config=topic_config(topic, kafka))
        for name, topic in missing.items()
    ]
    for name, future in (admin.create_topics(new) if new else {}).items():
        try:
            future.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise MolvaError(f"Topic {name} cannot be created: {error.args[0].str()}") from None


def _check(admin: AdminClient, kafka: KafkaSettings, found: dict[str, Topic[Any]]) -> None:
    resources = [ConfigResource("topic", name) for name in found]
    for resource, future in (admin.describe_configs(resources) if resources else {}).items():
        actual = future.result()
        for key, value in topic_config(found[resource.name], kafka).items():
            if key in actual and actual[key].value != value:
                problem = f"Topic {resource.name} has {key}={actual[key].value} and Molva needs {value}."
                if key in _VITAL or (key == "max.message.bytes" and int(actual[key].value) < int(value)):
                    raise MolvaError(problem)
                log.warning(problem)


def _ids(admin: AdminClient, names: list[str], patience: float) -> dict[str, str]:
    deadline = time.monotonic() + patience
    while True:
        try:
            described = admin.describe_topics(TopicCollection(names))
            return {name: str(future.result().topic_id) for name, future in described.items()}
        except KafkaException as error:  # a new topic takes a moment to reach every broker
            if time.monotonic() > deadline:
                raise MolvaError(f"The topics cannot be described: {error.args[0].str()}") from None
            time.sleep(0.1)
