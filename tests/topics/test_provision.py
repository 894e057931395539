from types import SimpleNamespace

import pytest
from confluent_kafka.admin import NewTopic

from ops.cli import run
from ops.local.claims import free_port
from tests.support.kafka import local_broker
from topics.errors import MolvaError
from topics.kafka import clients
from topics.kafka.brokers import check_brokers
from topics.kafka.provision import ensure_topics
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
        ensure_topics(KafkaSettings(brokers=f"127.0.0.1:{free_port()}"), timeout=0.3)


@pytest.mark.kafka
def test_a_lone_broker_that_wants_three_copies_of_its_transaction_log_is_refused(tmp_path, capsys):
    with local_broker(tmp_path / "kafka", {"transaction.state.log.replication.factor": "3"}) as broker:
        assert run(["up", "--brokers", broker.address, "--data", str(tmp_path / "data"), "--port", "0"]) == 2
    said = capsys.readouterr()
    assert "transaction.state.log.replication.factor=3 and 1 running broker." in said.err
    assert "ready" not in said.out


@pytest.mark.parametrize(("config", "warned"), [({"cordoned.log.dirs": ""}, True), ({"log.dirs": ""}, False)])
def test_brokers_with_a_setting_that_came_with_kafka_4_3_get_a_warning(caplog, config, warned):
    admin = SimpleNamespace(
        list_topics=lambda timeout: SimpleNamespace(brokers={1: None}),
        describe_configs=lambda asked, request_timeout: {asked[0]: SimpleNamespace(result=lambda: config)},
    )
    check_brokers(admin, KafkaSettings())
    assert ("4.3.0 to 4.4.0" in caplog.text) == warned
