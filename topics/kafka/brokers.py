"""Checking at start that the brokers can run the transactions that Molva depends on."""

import logging
from collections.abc import Callable
from contextlib import closing

from confluent_kafka import KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource

from topics.catalogue import REVIEWS
from topics.errors import MolvaError
from topics.kafka import clients
from topics.settings import KafkaSettings

log = logging.getLogger(__name__)

_TIMEOUT = 5
_NEW_IN_4_3 = "cordoned.log.dirs"  # brokers do not tell clients their version, but they list their settings


def check_brokers(admin: AdminClient, kafka: KafkaSettings) -> None:
    """Refuse brokers that cannot hold Kafka's own internal topics. It needs the right to read their settings."""
    try:
        brokers = admin.list_topics(timeout=_TIMEOUT).brokers
        broker = ConfigResource("broker", str(min(brokers)))
        config = admin.describe_configs([broker], request_timeout=_TIMEOUT)[broker].result()
    except KafkaException:
        return
    if _NEW_IN_4_3 in config:
        log.warning(
            "The brokers run Kafka 4.3 or later. 4.3.0 to 4.4.0 can leave a transaction open when a partition has no "
            "leader; see 'A hanging transaction' in the runbook."
        )
    for name, probe in _PROBES.items():
        # With a broker down the count is too low as well, but a topic that exists already goes on working.
        if name in config and int(config[name].value) > len(brokers) and not _works(probe, kafka):
            raise MolvaError(
                f"No stage could ever commit: Kafka has {name}={config[name].value} and {len(brokers)} running "
                f"broker{'s' * (len(brokers) > 1)}. Start more brokers, or set it to {len(brokers)} and restart them."
            )


def _works(probe: Callable[[KafkaSettings], None], kafka: KafkaSettings) -> bool:
    try:
        probe(kafka)
    except KafkaException:
        return False
    return True


def _probe_transactions(kafka: KafkaSettings) -> None:
    clients.producer(kafka, {"transactional.id": kafka.name("probe")}).init_transactions(_TIMEOUT)


def _probe_groups(kafka: KafkaSettings) -> None:
    with closing(clients.group_observer(kafka, "probe")) as observer:
        observer.committed([TopicPartition(kafka.name(REVIEWS.name), 0)], _TIMEOUT)


_PROBES = {
    "transaction.state.log.replication.factor": _probe_transactions,
    "transaction.state.log.min.isr": _probe_transactions,
    "offsets.topic.replication.factor": _probe_groups,
}
