import pytest
from confluent_kafka.admin import NewTopic

from ops.claims import free_port
from topics import clients
from topics.errors import MolvaError
from topics.provision import ensure_topics
from topics.settings import KafkaSettings


def test_topics_are_made_once_and_another_partition_count_is_refused(brokers):
    kafka = KafkaSettings(brokers=brokers, prefix="provision", partitions=1)
    assert ensure_topics(kafka) == ensure_topics(kafka)
    with pytest.raises(MolvaError, match="has 1 partitions"):
        ensure_topics(KafkaSettings(brokers=brokers, prefix="provision", partitions=2))


def test_a_compacted_input_topic_is_reported(brokers):
    kafka = KafkaSettings(brokers=brokers, prefix="mismatch", partitions=1)
    config = {"cleanup.policy": "compact", "max.message.bytes": str(kafka.message_bytes)}
    admin = clients.admin(kafka)
    admin.create_topics([NewTopic("mismatch.reviews", 1, config=config)])["mismatch.reviews"].result()
    with pytest.raises(MolvaError, match=r"mismatch\.reviews has cleanup\.policy=compact"):
        ensure_topics(kafka)


def test_an_absent_broker_gives_one_sentence():
    with pytest.raises(MolvaError, match="No Kafka broker answers"):
        ensure_topics(KafkaSettings(brokers=f"127.0.0.1:{free_port()}"), patience=0.3)
