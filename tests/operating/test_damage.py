"""Damaged stores, stray bytes and a faulty release, on real Kafka. The tests share one system, and leave it sound."""

import os
from contextlib import closing

import pytest
from confluent_kafka import Producer

from ops.cli import run
from processors.state.store import Store
from tests.support import world
from tests.support.kafka import eventually, eventually_answers
from tests.support.systems import KafkaSystem
from topics.graph import all_topics
from topics.topic import Form

ROLES = {"worker-0": "worker", "serve": "serve"}


@pytest.fixture(scope="module")
def system(tmp_path_factory, brokers):
    with KafkaSystem(tmp_path_factory.mktemp("damage"), brokers, partitions=1) as system:
        world.publish(system, world.history(6))
        system.settle()
        yield system


def restart(system, harm=lambda: None, module="ops"):
    for name in ROLES:
        system.kill(name)
    harm()
    for name, role in ROLES.items():
        system.start(name, role, module=module)
    eventually(system.ready)


def table_files(system):
    """Opening a store turns its log into a table file."""
    for stamp in system.folder.glob("*/*/*/CURRENT"):
        with closing(Store(stamp.parent)):
            yield from list(stamp.parent.glob("*.sst"))


def test_stores_that_do_not_open_are_rebuilt(system):
    def cut():
        for path in list(table_files(system)):
            os.truncate(path, path.stat().st_size // 2)

    before = world.answers(system)
    restart(system, cut)
    assert world.answers(system) == before


@pytest.mark.slow
def test_stores_whose_damage_shows_only_in_a_read_are_rebuilt(system):
    def scribble():
        for path in list(table_files(system)):
            if path.stat().st_size > 8000:  # past the first block, which has the mark, and before the index
                with path.open("r+b") as file:
                    file.seek(path.stat().st_size // 2)
                    file.write(b"scribble")

    restart(system)
    before = world.answers(system)
    restart(system, scribble)
    eventually_answers(lambda: not world.publish(system, world.history(6)))  # the same again, so every row is read
    assert eventually_answers(lambda: world.answers(system)) == before
    assert all(child.running for child in system.children.values())
    assert system.dead_letters() == []


def test_stray_bytes_on_any_internal_topic_are_a_dead_letter(system):
    producer, strays = Producer({"bootstrap.servers": system.brokers}), b"\x08\x96\x01"
    internal = {topic.name for topic in all_topics() if topic.form not in (Form.EVENTS, Form.LOG)}

    def write():  # while no worker runs, as only a restore reads a changelog
        for topic in internal:
            for key in (b"\xff\x96", b"\0positions"):
                producer.produce(f"{system.prefix}.{topic}", strays, key)
        assert producer.flush(60) == 0

    restart(system, write)
    system.publish("reviews", [{"id": "after-strays", "text": "quandong"}])
    system.settle()
    assert system.search("quandong") == ["after-strays"]
    eventually(lambda: {letter.topic for letter in system.dead_letters()} == internal)
    assert {(letter.reason, letter.payload) for letter in system.dead_letters()} == {("unreadable", strays)}


@pytest.mark.slow
def test_a_faulty_release_makes_its_stage_wait_and_the_next_release_loses_nothing(system, capsys):
    def problem(name):
        return next(step["problem"] for step in system.get("/v1/status")["stages"] if step["name"] == name)

    def publish(source, numbers):
        system.publish("reviews", [{"source": source, "id": n, "text": f"Private words {n}"} for n in numbers])

    def errors():
        return [letter.stage for letter in system.dead_letters() if letter.reason == "processor_error"]

    restart(system, module="tests.support.faulty_release")
    publish("breaks-stage", ["alone"])
    system.settle()
    assert errors() == ["records"]
    publish("breaks-sink", range(120))
    assert "ZeroDivisionError in faulty_apply" in eventually(lambda: problem("documents"))
    assert 'molva_stage_failing{stage="documents"} 1' in system.get("/metrics")
    publish("breaks-stage", range(300))
    assert "worker.max_error_share" in eventually(lambda: problem("records"))
    assert run(["status", "--url", system.url]) == 1
    said = capsys.readouterr().out
    assert "STUCK    records: Molva failed on" in said
    assert "Private" not in said
    assert errors().count("records") <= 101

    restart(system)
    assert run(["dlq", "replay", "--all", "--reason", "processor_error", "--url", system.url]) == 0
    system.settle()
    totals = [system.get("/v1/search", source=f"breaks-{it}", status="any")["total"] for it in ("stage", "sink")]
    assert totals == [301, 120]
    eventually(lambda: run(["status", "--url", system.url]) == 0)
