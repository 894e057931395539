"""The rights that Molva needs on a Kafka cluster, and naming the one that it was denied."""

from typing import NamedTuple

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AclOperation, AdminClient, TopicDescription

from topics.errors import MolvaError
from topics.graph import STAGES
from topics.settings import KafkaSettings


class Acl(NamedTuple):
    """Rights on every resource of a type whose name starts with the prefix."""

    resource: str
    prefix: str
    operations: tuple[str, ...]


def needed_acls(kafka: KafkaSettings) -> list[Acl]:
    return [
        Acl("topic", kafka.name(""), ("Read", "Write", "Describe", "DescribeConfigs")),
        Acl("group", kafka.name(""), ("Read", "Describe")),
        Acl("transactional-id", kafka.name(""), ("Write", "Describe")),
    ]


def denied(right: str, resource: str, name: str) -> MolvaError:
    return MolvaError(f"Kafka denies {right} on {resource} {name}; `molva topics` prints the topics and ACLs needed.")


def check_topics(described: list[TopicDescription]) -> None:
    """Ask before starting, since the clients report most denials without a name, and retry them for ever."""
    for topic in described:
        if (granted := topic.authorized_operations) and AclOperation.ALL not in granted:
            for right in (AclOperation.READ, AclOperation.WRITE):
                if right not in granted:
                    raise denied(right.name.title(), "topic", topic.name)


def check_groups(admin: AdminClient, kafka: KafkaSettings) -> None:
    asked = {}
    for stage in STAGES:
        place = TopicPartition(kafka.name(stage.reads[0].name), 0)
        group = ConsumerGroupTopicPartitions(kafka.name(stage.name), [place])
        asked |= admin.list_consumer_group_offsets([group], request_timeout=10)
    for name, answer in asked.items():
        error = answer.exception()
        if isinstance(error, KafkaException) and error.args[0].code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise denied("Read", "group", name)
