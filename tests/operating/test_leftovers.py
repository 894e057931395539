"""Erased text leaves Kafka's segments, WARC files and working folders with no further traffic."""

import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress

import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from ops.cli import run
from streams.fetcher.download import Response
from streams.fetcher.warc import WarcFolder
from streams.jobs.segments import append_aborted, append_period
from streams.recovery.scratch import remove_abandoned, scratch_folder
from streams.runtime.stage_loop import StageLoop
from tests.support.kafka import eventually, local_broker
from tests.support.systems import ROOT, KafkaSystem
from topics.errors import MolvaError
from topics.graph import STAGES, all_topics
from topics.kafka.provision import ensure_topics, topic_config
from topics.settings import KafkaSettings, Settings

DAY = 24 * 3600
ANSWER = Response(200, "200 OK", {}, [], b"<p>A review</p>", "2025-01-01T00:00:00Z", 0)
OLD_WARC = "molva-20250101000000000000-0a1b2c.warc.gz"


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * DAY,) * 2)


def test_the_default_settings_compact_within_two_days():
    for topic in (topic for topic in all_topics() if topic.form.compacted):
        config = topic_config(topic, KafkaSettings())
        rolled = int(config["segment.ms"]) / 1000 + append_period(KafkaSettings())
        assert max(rolled, int(config["max.compaction.lag.ms"]) / 1000) < 2 * DAY


@pytest.mark.kafka
@pytest.mark.slow
def test_erased_text_leaves_a_quiet_broker_s_files_and_nobody_sees_the_appends(tmp_path, capfd):
    hasty = {
        "log.cleaner.backoff.ms": "300",
        "log.retention.check.interval.ms": "500",
        "log.initial.task.delay.ms": "0",
    }
    short = {"segment.ms": 4000, "max.compaction.lag.ms": 4000, "file.delete.delay.ms": 100}
    kafka = {"topic": short, "client": {"compression.type": "none"}}

    def topics_holding(word):
        found = set()
        for path in (tmp_path / "kafka" / "log").glob(f"{system.prefix}.*/*.log*"):
            with suppress(FileNotFoundError):  # the cleaner renames files
                found.update([path.parent.name.split(".")[1][:-2]] if word in path.read_bytes() else [])
        return found

    (warc := tmp_path / "data" / "worker-0" / "warc").mkdir(parents=True)
    for name in (OLD_WARC, ".expiring-since"):
        (warc / name).touch()
    age(warc.iterdir(), 8)
    with (
        local_broker(tmp_path / "kafka", hasty) as broker,
        KafkaSystem(tmp_path / "data", broker.address, partitions=1, kafka=kafka) as system,
    ):
        system.publish("objects", [{"id": "o", "name": "Heron Hardware"}])
        reviews = [{"id": word, "author_id": word, "text": f"The {word} was rude."} for word in ("zanzibarov", "cook")]
        system.publish("reviews", [review | {"id": n, "author_id": n} for n, review in enumerate(reviews)])
        system.settle()
        assert topics_holding(b"zanzibarov") >= {"reviews", "documents", "records-changelog"}
        assert not (warc / OLD_WARC).exists()
        system.request("POST", "/v1/reviews/0/erasure", b"")
        system.settle()

        admin, retention = AdminClient({"bootstrap.servers": broker.address}), AlterConfigOpType.SET
        expiring = [f"{system.prefix}.{topic.name}" for topic in all_topics() if not topic.form.compacted]
        change = [ConfigEntry("retention.ms", "1000", incremental_operation=retention)]
        resources = [ConfigResource("topic", name, incremental_configs=change) for name in expiring]
        for future in admin.incremental_alter_configs(resources).values():
            future.result()
        eventually(lambda: not topics_holding(b"zanzibarov") and not topics_holding(b"zanzibarov"))
        assert {"documents", "records-changelog"} <= topics_holding(b"cook")

        assert {message.key() for message in system.read_topic("documents")} <= {b"review:0", b"review:1"}
        assert {message.key() for message in system.read_topic("clusters")} == {b"o"}
        assert not any(path.stat().st_size for path in tmp_path.glob("kafka/log/*.wrappers-0/*.log"))
        eventually(lambda: not any(step["lag"] for step in system.get("/v1/status")["stages"]))
        for name, role in (("worker-0", "worker"), ("serve", "serve")):
            system.children[name].process.terminate()
            system.children[name].process.wait()
            system.start(name, role)
        eventually(system.ready)
        assert run(["verify", "--url", system.url]) == 0
        printed = capfd.readouterr()
        assert "Compared: " in printed.out and "Wiping" not in printed.err
        assert system.search("rude") == ["1"]


def test_a_stage_that_was_idle_for_weeks_keeps_its_store_at_a_restart(tmp_path, brokers, caplog):
    kafka = {"brokers": brokers, "prefix": f"t{uuid.uuid4().hex[:8]}", "partitions": 1}
    settings = Settings({"kafka": kafka, "storage": {"data": str(tmp_path)}})
    topic_ids, node = ensure_topics(settings.get(KafkaSettings)), next(n for n in STAGES if n.name == "ratings")
    for _ in range(2):
        with closing(StageLoop(node, settings, topic_ids)) as loop:
            loop.run(eventually(loop.poll))
            append_aborted(settings.get(KafkaSettings))
            assert loop.poll() is None
            loop._tasks[0]._checkpoint.time -= 20 * DAY
            loop.run(eventually(loop.poll, 10))
            assert time.time() - loop._tasks[0]._store.checkpoint["time"] < DAY
            append_aborted(settings.get(KafkaSettings))
    assert "Wiping" not in caplog.text


def test_warc_files_expire_with_no_crawling_and_those_of_others_stay(tmp_path):
    WarcFolder(tmp_path, 1, "test", days=7).write("http://a.test/", ANSWER)
    (tmp_path / "mine.warc.gz").touch()
    for days, left in ((6.9, 2), (7.1, 1)):
        age(tmp_path.iterdir(), days)
        WarcFolder(tmp_path, 1, "test", days=7).expire()
        assert len(list(tmp_path.glob("*.warc.gz"))) == left
    assert (tmp_path / "mine.warc.gz").exists()


def test_warc_files_from_before_expiry_get_the_whole_period(tmp_path, caplog):
    (old := tmp_path / OLD_WARC).touch()
    for days in (7, 0, 7):  # an upgrade, then expiry is turned off for long, and on again
        age(tmp_path.iterdir(), 400)
        WarcFolder(tmp_path, 1, "test", days).expire()
        assert old.exists()
    assert "will be removed in 7 days" in caplog.text
    age(tmp_path.iterdir(), 7.1)
    WarcFolder(tmp_path, 1, "test", 7).expire()
    assert not old.exists()


def test_a_slow_crawl_does_not_keep_one_warc_file_young(tmp_path, monkeypatch):
    folder, start = WarcFolder(tmp_path, 2**30, "test", days=7), time.time()
    for hours in (0, 11, 13):
        monkeypatch.setattr(time, "time", lambda hours=hours: start + hours * 3600)
        folder.write("http://a.test/", ANSWER)
    assert len(list(tmp_path.glob("*.warc.gz"))) == 2


def test_a_working_folder_goes_when_its_process_group_is_killed(tmp_path):
    program = (
        "import sys; from streams.recovery.scratch import scratch_folder\n"
        "with scratch_folder('test', sys.argv[1]) as folder: (folder / 'table').touch(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], cwd=ROOT, process_group=0, **pipes) as child:
        child.stdout.readline()
        remove_abandoned(tmp_path)
        assert len(list(tmp_path.glob("*/table"))) == 1
        os.killpg(child.pid, signal.SIGKILL)
    eventually(lambda: not list(tmp_path.iterdir()))


def test_the_next_working_folder_clears_what_a_power_cut_left(tmp_path):
    for name in ("molva-verify-abandoned/.molva-scratch", "molva-verify-reports/monday.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    with scratch_folder("test", tmp_path) as folder:
        assert folder.stat().st_mode & 0o077 == 0
    assert [path.name for path in tmp_path.iterdir()] == ["molva-verify-reports"]
    with pytest.raises(MolvaError, match="No working folder"), scratch_folder("test", tmp_path / "missing"):
        pass
