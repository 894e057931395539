"""Nothing lost and nothing doubled, on real Kafka."""

import shutil
import subprocess
from collections import Counter
from contextlib import closing

from confluent_kafka import Consumer

from ops.broker.local import java_command
from ops.settings import UpSettings, load_settings
from tests.support import world
from tests.support.kafka import eventually
from tests.support.systems import KafkaSystem


def test_a_worker_killed_before_inside_and_after_a_commit(tmp_path, brokers):
    sent = []
    with KafkaSystem(tmp_path, brokers, partitions=2, workers=0) as system:
        for point in ("before", "inside", "after"):
            sent += [f"{point}-{n}" for n in range(20)]
            system.publish("reviews", [{"id": key, "rating": 5} for key in sent[-20:]])
            system.send_raw("reviews", point.encode())
            assert system.start("worker-0", point, module="tests.support.dying_worker").process.wait(120) == -9
        system.start("worker-0", "worker")
        system.settle()
        assert sorted(review["id"] for review in system.items("/v1/reviews")) == sorted(sent)
        # Versions would hide a doubled record from the API, so count on the topics.
        assert Counter(m.key().decode() for m in system.read_topic("documents")) == Counter(f"review:{k}" for k in sent)
        logged = (m.key() for m in system.read_topic("records-changelog") if m.key().startswith(b"records\0"))
        assert Counter(key.decode().partition(":")[2] for key in logged) == Counter(sent)
        assert [letter.payload for letter in system.dead_letters()] == [b"before", b"inside", b"after"]


def test_wiped_state_directories_are_restored(live, tmp_path):
    events = world.history(2)
    world.publish(live, events[::2])
    live.settle()
    for name, role in (("worker-0", "worker"), ("serve", "serve")):
        live.kill(name)
        shutil.rmtree(live.folder / name)
        live.start(name, role)
    eventually(live.ready)
    world.publish(live, events[1::2])
    assert world.answers(live) == world.recomputed(events, tmp_path / "plain")


def test_partitions_move_to_a_worker_that_joins_and_back_when_it_dies(live, tmp_path):
    events = world.history(3)
    world.publish(live, events[::3])
    live.settle()
    live.start("worker-1", "worker")
    eventually(lambda: list((live.folder / "worker-1").glob("stages/records-*")))
    world.publish(live, events[1::3])
    live.settle()
    live.kill("worker-1")
    world.publish(live, events[2::3])
    assert world.answers(live) == world.recomputed(events, tmp_path / "plain")


def test_a_line_from_the_java_console_producer_becomes_searchable(live):
    arguments = ("--bootstrap-server", live.brokers, "--topic", f"{live.prefix}.reviews")
    command = java_command(load_settings().get(UpSettings), "org.apache.kafka.tools.ConsoleProducer", *arguments)
    subprocess.run(command, input='{"id": "java", "text": "Хурма и kumquat"}\n'.encode(), check=True, timeout=120)
    live.settle()
    assert live.search("хурма") == ["java"]


def test_a_stage_that_is_fenced_out_of_its_group_joins_it_again(live):
    live.settle()
    config = {"bootstrap.servers": live.brokers, "group.id": f"{live.prefix}.ratings", "group.instance.id": "worker-0"}
    with closing(Consumer(config | {"enable.auto.commit": False, "partition.assignment.strategy": "range"})) as rival:
        rival.subscribe([f"{live.prefix}.votes"])
        eventually(lambda: (message := rival.poll(0.1)) and message.error() and "fenced" in message.error().str())
    live.publish("reviews", [{"id": "1", "rating": 5}])
    live.settle()
    assert live.find("reviews", "1")["rating"] == 5
    assert live.children["worker-0"].running
