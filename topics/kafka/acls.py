"""The rights that Molva needs on a Kafka cluster, and naming the one that it was denied."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AclOperation, TopicDescription

from topics.errors import MolvaError
from topics.graph import JOBS, STAGES, Node
from topics.kafka import clients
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


def check_groups(kafka: KafkaSettings) -> None:
    def check(stage: Node) -> None:
        with closing(clients.group_observer(kafka, stage.name)) as observer:
            errors = []
            try:
                observer.committed([TopicPartition(kafka.name(stage.reads[0].name), 0)], 2)
            except KafkaException as error:  # a denial makes it time out, and comes as an event
                errors = [error.args[0], *(event.error() for event in observer.consume(100, 0))]
        if any(error and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED for error in errors):
            raise denied("Read", "group", kafka.name(stage.name))

    with ThreadPoolExecutor(len(STAGES)) as pool:
        list(pool.map(check, [*STAGES, *JOBS]))
