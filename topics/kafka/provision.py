"""Creating the topics, and checking those that exist."""

import logging
import time
from collections.abc import Iterable
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, ConfigResource
from confluent_kafka.cimpl import NewTopic

from topics import retired
from topics.catalogue import REVIEWS
from topics.errors import MolvaError, Unavailable
from topics.graph import STAGES, all_topics
from topics.kafka import clients
from topics.kafka.acls import check_groups, check_topics, denied
from topics.kafka.brokers import check_brokers
from topics.settings import KafkaSettings
from topics.topic import Form, Topic

log = logging.getLogger(__name__)

DAY_MS = 24 * 3600 * 1000
TOMBSTONE_MS = 7 * DAY_MS
"""How long a compacted topic remembers a delete, and so how long a stopped store stays usable."""

_VITAL = ("cleanup.policy", "message.timestamp.type")


def topic_config(topic: Topic[Any], kafka: KafkaSettings) -> dict[str, str]:
    config: dict[str, object] = {"max.message.bytes": kafka.message_bytes, "segment.ms": DAY_MS}
    if kafka.replication_factor >= 3:
        config["min.insync.replicas"] = 2
    if topic.form.compacted:
        config |= {"cleanup.policy": "compact", "max.compaction.lag.ms": DAY_MS, "delete.retention.ms": TOMBSTONE_MS}
    else:
        config |= {"cleanup.policy": "delete", "retention.ms": 7 * DAY_MS}
    if topic.form is Form.EVENTS:
        config["message.timestamp.type"] = "LogAppendTime"
    config |= {name: value for name, value in kafka.topic.items() if name not in _VITAL}
    return {name: str(value) for name, value in config.items() if value != ""}


def ensure_topics(kafka: KafkaSettings, timeout: float = 15) -> dict[str, str]:
    """Create what is missing and check the rest, and the rights to use them. Returns Kafka's unique id of each."""
    wanted = {kafka.name(topic.name): topic for topic in all_topics()}
    admin, existing = _connect(kafka, timeout)
    found = {name: topic for name, topic in wanted.items() if name in existing}
    for name in found:
        if (count := existing[name]) != kafka.partitions:
            raise MolvaError(
                f"Topic {name} has {count} partitions and the settings say {kafka.partitions}, and state is tied to "
                f"its partition: start with --partitions {count}, or resize with `molva rebuild --partitions`."
            )
    check_brokers(admin, kafka)
    _check(admin, kafka, found)
    _create(admin, kafka, missing := {name: topic for name, topic in wanted.items() if name not in existing})
    described = _describe(admin, list(wanted), timeout)
    _check(admin, kafka, missing)  # someone else may have made one a moment ago
    check_topics(described)
    if clients.has_identity(kafka):
        check_groups(kafka)
    return {wanted[topic.name].name: str(topic.topic_id) for topic in described}


def partition_count(kafka: KafkaSettings) -> int | None:
    """The partitions of a prefix's topics, or None if it has none."""
    return _connect(kafka, 15)[1].get(kafka.name(REVIEWS.name))


def existing_topics(kafka: KafkaSettings) -> dict[str, str]:
    """Kafka's unique id of each of the prefix's topics that exist. Nothing is created."""
    return _ids(kafka, [*(topic.name for topic in all_topics()), *retired.TOPICS])


def retired_topics(kafka: KafkaSettings) -> dict[str, str]:
    """The same for the topics of format 1 alone. They exist until its upgrade is done."""
    return _ids(kafka, retired.TOPICS)


def require_topics(kafka: KafkaSettings) -> None:
    if partition_count(kafka) is None:
        raise MolvaError(f"There are no topics under the prefix {kafka.prefix} at {kafka.brokers}.")


def delete_topics(kafka: KafkaSettings) -> int:
    """Delete the topics of a prefix that no worker runs on, and return how many there were."""
    if groups := groups_with_members(kafka, [*(stage.name for stage in STAGES), *retired.STAGES]):
        raise MolvaError(f"Group {groups[0]} has members: stop its workers, and wait ten seconds.")
    delete_named(kafka, names := list(existing_topics(kafka)))
    return len(names)


def delete_named(kafka: KafkaSettings, topics: list[str]) -> None:
    """A topic that someone else has just deleted is no error."""
    admin = clients.admin(kafka)
    for answer in (admin.delete_topics(list(map(kafka.name, topics))) if topics else {}).values():
        try:
            answer.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise MolvaError(f"The topics under {kafka.prefix} cannot be deleted: {error.args[0].str()}") from None


def groups_with_members(kafka: KafkaSettings, stages: Iterable[str]) -> list[str]:
    admin = clients.admin(kafka)
    try:
        answers = admin.describe_consumer_groups(list(map(kafka.name, stages)))
        return [group for group, answer in answers.items() if answer.result().members]
    except KafkaException as error:
        raise Unavailable(f"The groups under {kafka.prefix} cannot be described: {error.args[0].str()}") from None


def _ids(kafka: KafkaSettings, topics: Iterable[str]) -> dict[str, str]:
    admin, existing = _connect(kafka, 15)
    names = {name: topic for topic in topics if (name := kafka.name(topic)) in existing}
    return {names[topic.name]: str(topic.topic_id) for topic in _describe(admin, list(names), 15)} if names else {}


def _connect(kafka: KafkaSettings, timeout: float) -> tuple[AdminClient, dict[str, int]]:
    """A client, and the partition count of every topic that it may see."""
    errors: list[KafkaError] = []
    admin = clients.admin(kafka, errors.append)
    try:
        topics = admin.list_topics(timeout=timeout).topics
    except KafkaException:
        admin.poll(0)
        causes = [error.str() for error in errors if error.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL)]
        if causes:
            raise MolvaError(f"The Kafka brokers refuse the connection: {causes[0]}") from None
        raise MolvaError(f"No Kafka broker answers at {kafka.brokers}.") from None
    return admin, {name: len(topic.partitions) for name, topic in topics.items()}


def _create(admin: AdminClient, kafka: KafkaSettings, missing: dict[str, Topic[Any]]) -> None:
    new = [
        NewTopic(name, kafka.partitions, kafka.replication_factor, config=topic_config(topic, kafka))
        for name, topic in missing.items()
    ]
    for name, future in (admin.create_topics(new) if new else {}).items():
        try:
            future.result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:  # a hidden topic looks absent
                raise denied("Create or Describe", "topic", name) from None
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise MolvaError(f"Topic {name} cannot be created: {error.args[0].str()}") from None


def _check(admin: AdminClient, kafka: KafkaSettings, found: dict[str, Topic[Any]]) -> None:
    resources = [ConfigResource("topic", name) for name in found]
    for resource, future in (admin.describe_configs(resources) if resources else {}).items():
        try:
            actual = future.result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise denied("DescribeConfigs", "topic", resource.name) from None
            if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:  # another process has just created it
                continue
            raise MolvaError(f"Topic {resource.name} cannot be checked: {error.args[0].str()}") from None
        for key, value in topic_config(found[resource.name], kafka).items():
            if key in actual and actual[key].value != value:
                problem = f"Topic {resource.name} has {key}={actual[key].value} and Molva needs {value}."
                if key in _VITAL or (key == "max.message.bytes" and int(actual[key].value) < int(value)):
                    raise MolvaError(problem)
                if key != "max.message.bytes":
                    log.warning(problem)


def _describe(admin: AdminClient, names: list[str], timeout: float) -> list[Any]:
    deadline = time.monotonic() + timeout
    while True:
        try:
            described = admin.describe_topics(TopicCollection(names), include_authorized_operations=True)
            return [future.result() for future in described.values()]
        except KafkaException as error:  # a new topic takes a moment to reach every broker
            if time.monotonic() > deadline:
                raise MolvaError(f"The topics cannot be described: {error.args[0].str()}") from None
            time.sleep(0.1)
