"""What can be checked of the tests' Kafka container with no Docker."""

import subprocess
from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from ops.broker.local import java_command
from ops.settings import UpSettings, load_settings
from tests.support import kafka


def test_docker_is_used_only_on_request(monkeypatch, tmp_path):
    monkeypatch.setattr(kafka, "local_broker", lambda folder: nullcontext(Mock(address="local:9092")))
    monkeypatch.setattr(kafka, "kafka_container", lambda: container)
    (container := Mock()).start().get_bootstrap_server.return_value = "docker:9093"
    for choice, expected in (("", "local:9092"), ("docker", "docker:9093")):
        monkeypatch.setenv("TEST_KAFKA", choice)
        with kafka.kafka_address(tmp_path) as address:
            assert address == expected
    container.stop.assert_called_once()
    monkeypatch.setenv("TEST_KAFKA", "dokcer")
    with pytest.raises(ValueError, match="local or docker"), kafka.kafka_address(tmp_path):
        pass


def test_kafka_accepts_the_container_s_properties_and_one_broker_can_commit(monkeypatch, tmp_path):
    monkeypatch.setattr("testcontainers.core.container.DockerClient", Mock())
    (container := kafka.kafka_container()).configure()
    # As the image turns its environment into properties. The library's start script adds the advertised listeners.
    properties = {name[6:].lower().replace("_", "."): v for name, v in container.env.items() if name[:6] == "KAFKA_"}
    properties |= {"advertised.listeners": "PLAINTEXT://localhost:9093,BROKER://localhost:9092", "log.dirs": tmp_path}
    for name in ("offsets.topic.replication.factor", "transaction.state.log.replication.factor"):
        assert properties[name] == "1"
    assert (properties["transaction.state.log.min.isr"], properties["auto.create.topics.enable"]) == ("1", "false")
    (config := tmp_path / "kafka.properties").write_text("".join(f"{k}={v}\n" for k, v in properties.items()))
    arguments = ("format", "--ignore-formatted", "-t", container.cluster_id, "-c", str(config))
    command = java_command(load_settings().get(UpSettings), "kafka.tools.StorageTool", *arguments)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "meta.properties").exists()
