"""Logs that lose their end, on a broker of their own. The tests share one system, and each leaves it sound."""

import json
import os
import signal
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import ConfigResource, NewTopic

from ops.broker.segments import batch_offsets
from ops.cli import run
from ops.client import ServiceError
from ops.local.supervisor import stop_children
from tests.support.kafka import eventually, local_broker
from tests.support.systems import KafkaSystem
from topics.kafka import clients
from topics.settings import KafkaSettings

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("truncation")
    with local_broker(folder / "kafka") as broker:
        system = KafkaSystem(folder, broker.address, partitions=1, posts={"mappings": str(folder)})
        admin, own = clients.admin(KafkaSettings(brokers=broker.address)), f"{system.prefix}.shop"
        admin.create_topics([NewTopic(own, 1)])[own].result()
        (folder / "shop.toml").write_text(f'topic = "{own}"\n[fields]\nid = "id"\nrating = "rating"\n')
        with system:
            publish(system, "old", 20)
            yield SimpleNamespace(broker=broker, admin=admin, system=system, logs=folder / "kafka" / "log")


@pytest.fixture
def molva(rig, capsys):
    def command(*words, status=0):
        code, printed = run([*words, "--url", rig.system.url]), capsys.readouterr().out
        assert code == status, printed
        return printed

    return command


def review(source, n):
    return {"source": source, "id": n, "rating": 4, "text": f"Visit {n} of {source}", "object": {"id": "cafe"}}


def publish(system, source, count):
    system.publish("reviews", [review(source, n) for n in range(count)])
    system.settle()


def held(system, *sources):
    return [system.get("/v1/search", source=source, status="any")["total"] for source in sources]


def sizes(rig, pattern):
    return {path: path.stat().st_size for path in rig.logs.glob(f"{rig.system.prefix}.{pattern}-0/*.log")}


def cut(rig, lengths):
    stop_children([rig.broker.child], timeout=None)
    for path, length in lengths.items():
        os.truncate(path, length)
    rig.broker.child.start()
    rig.broker.wait_until_ready()


@contextmanager
def stopped(system):
    system.kill("worker-0")
    system.kill("serve")
    yield
    system.start("worker-0", "worker")
    system.start("serve", "serve")
    eventually(system.ready)


def lost_topics(system):
    return {loss["topic"] for loss in system.get("/v1/status")["losses"]}


def accept(molva):
    molva("offsets", "--accept-loss")
    assert "No stage has lost" in molva("offsets")


def test_the_lone_broker_flushes_every_write_its_own_logs_included(rig):
    topics = [f"{rig.system.prefix}.reviews", "__transaction_state", "__consumer_offsets"]
    described = rig.admin.describe_configs([ConfigResource("topic", name) for name in topics])
    assert [config.result()["flush.messages"].value for config in described.values()] == ["1"] * 3


@pytest.mark.slow
def test_an_input_log_that_has_grown_again_past_the_stored_offset(rig, molva):
    def send(topic, source, numbers):
        for n in numbers:
            system.send_raw(topic, json.dumps(review(source, n)).encode())

    system, before = rig.system, sizes(rig, "reviews") | sizes(rig, "shop")
    publish(system, "read", 20)
    send("shop", "shop", range(5))
    eventually(lambda: held(system, "shop") == [5])
    with stopped(system):
        cut(rig, before)
        send("reviews", "next", range(30))
        send("shop", "shop", range(5, 13))
        assert "Partition 0 of reviews lost its messages from offset 20 on" in molva(
            "offsets", "--brokers", system.brokers, "--prefix", system.prefix, status=1
        )
    system.settle()
    assert held(system, "old", "read", "next") == [20, 20, 30]
    eventually(lambda: held(system, "shop") == [13])  # a user's own topic, read through a mapping
    assert "Events accepted between 20" in molva("status", status=1)
    assert "Not covered: Partition 0 of reviews" in molva("verify")
    assert f'molva_truncated_partitions{{prefix="{system.prefix}"}} 1' in system.get("/metrics")
    accept(molva)
    eventually(lambda: run(["status", "--url", system.url]) == 0)


def test_every_log_loses_its_end_and_the_stores_give_it_back(rig, molva):
    system, before = rig.system, sizes(rig, "*")
    publish(system, "cut", 20)
    system.delete("reviews", "old:0")
    system.settle()
    with stopped(system):
        cut(rig, before)
    token = system.publish("reviews", [review("later", n) for n in range(5)])["token"]
    assert system.get("/v1/search", source="later", status="any", after=token)["total"] == 5
    system.delete("reviews", "cut:0")
    system.settle()
    assert held(system, "old", "cut", "later") == [19, 19, 5]
    assert "review:cut:1" in {message.key().decode() for message in system.read_topic("documents")}
    assert {"reviews", "records-changelog", "documents"} <= lost_topics(system)
    assert "No difference." in molva("verify")
    accept(molva)


@pytest.mark.slow
def test_a_cut_that_takes_a_transactions_marker_stalls_nobody(rig, molva):
    system = rig.system
    publish(system, "marked", 5)
    with stopped(system):
        stop_children([rig.broker.child], timeout=None)
        logs = sizes(rig, "catalogs") | sizes(rig, "ratings-changelog")
        cut(rig, {path: batch_offsets(path)[-1] for path, size in logs.items() if size})
    system.publish(
        "reviews", [{"source": "bare", "id": 1, "rating": 1}]
    )  # it names no object, so records has no cause to write to catalogs
    system.settle()
    publish(system, "after", 5)
    assert held(system, "marked", "bare", "after") == [5, 1, 5]
    assert "No difference." in molva("verify")
    accept(molva)


@pytest.mark.slow
def test_a_cut_under_running_processes_and_one_of_events_that_nobody_had_read(rig, molva):
    system, before = rig.system, sizes(rig, "reviews") | sizes(rig, "documents")
    publish(system, "seen", 20)
    system.children["worker-0"].process.send_signal(signal.SIGSTOP)
    before |= sizes(rig, "objects")
    system.publish("objects", [{"id": "unread", "name": "Unread Works"}])
    cut(rig, before)
    eventually(lambda: "objects" in lost_topics(system))
    system.children["worker-0"].process.send_signal(signal.SIGCONT)
    token = system.publish("reviews", [review("running", n) for n in range(3)])["token"]
    system.settle()
    assert system.get("/v1/search", source="running", status="any", after=token)["total"] == 3
    assert held(system, "seen") == [20]
    assert {"reviews", "objects", "documents"} <= lost_topics(system)
    accept(molva)


def test_a_hanging_broker_is_never_taken_for_an_empty_one(rig):
    system = rig.system
    system.send_raw("reviews", b"not JSON")
    system.settle()
    assert system.get("/v1/dead-letters")["items"]
    rig.broker.child.process.send_signal(signal.SIGSTOP)
    try:
        for path in ("/v1/dead-letters", "/readyz"):
            with pytest.raises(ServiceError, match="503"):
                system.get(path)
        with pytest.raises(ServiceError, match="504"):
            system.request("POST", "/v1/settle", b"", timeout=5)
        assert run(["status", "--url", system.url]) == 1
    finally:
        rig.broker.child.process.send_signal(signal.SIGCONT)
