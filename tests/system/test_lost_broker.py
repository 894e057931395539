"""A cluster that has lost all its data takes no other copy with it, and each copy leads back."""

import shutil
from types import SimpleNamespace

import duckdb
import pytest

from ops.broker.local import has_cluster
from ops.cli import run
from tests.support import world
from tests.support.kafka import eventually
from tests.support.systems import KafkaSystem
from topics.errors import MolvaError
from topics.kafka.provision import partition_count
from topics.settings import KafkaSettings

# The crawler refuses loopback addresses, so a round ends at once and nothing is fetched.
CRAWL = {"seeds": ["http://127.0.0.1:9/"], "every": 86_400}


@pytest.fixture(scope="module")
def lost(tmp_path_factory, brokers):
    """The data directory, backup and archive of a system that has stopped."""
    folder = tmp_path_factory.mktemp("lost")
    with KafkaSystem(folder / "data", brokers, partitions=2) as system:
        crawl, cancelled = (system.request("POST", "/v1/crawls", CRAWL)["id"] for _ in range(2))
        system.request("DELETE", f"/v1/crawls/{cancelled}")
        world.publish(system, world.history(7))
        eventually(lambda: system.get(f"/v1/crawls/{crawl}")["state"] == "waiting")
        answers = world.answers(system)
        for copy in ("backup", "archive"):
            assert run([copy, str(folder / copy), "--url", system.url]) == 0
        return SimpleNamespace(folder=folder, answers=answers, crawl=system.get(f"/v1/crawls/{crawl}"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.suffix in (".sst", ".log", ".parquet") or path.name == "backup")
    return {path: path.read_bytes() for path in files if ".state" not in path.parts}


def schedule(crawl):
    return [crawl[name] for name in ("id", "state", "request", "round", "next_at")]


def test_no_role_starts_on_an_empty_cluster(lost, brokers, capsys):
    data, before, empty = lost.folder / "data", contents(lost.folder), ["--brokers", brokers, "--prefix", "empty"]
    assert run(["up", "--data", str(data), "--port", "0"]) == 2
    assert f"kafka holds no broker's data, so the tables in {data} may be the last copy" in capsys.readouterr().err
    for role, own in (("up", ""), ("worker", "worker-0"), ("serve", "serve")):
        assert run([role, "--data", str(data / own), *empty]) == 2
        assert f"molva backup FILE --data {data / own}" in capsys.readouterr().err
    assert contents(lost.folder) == before
    assert not (data / "kafka").exists()
    assert partition_count(KafkaSettings(brokers=brokers, prefix="empty")) is None


def test_the_backup_and_the_archive_outlast_an_empty_cluster_and_the_tables_lead_back(lost, brokers, tmp_path, capsys):
    def archived():
        files = f"{tmp_path}/archive/archive/reviews/*/*.parquet"
        return sorted(key for (key,) in duckdb.sql(f"select id from '{files}'").fetchall())

    before, rescued = contents(lost.folder), str(tmp_path / "rescued")
    with KafkaSystem(tmp_path, brokers, partitions=1) as fresh:
        fresh.publish("reviews", [{"id": "first", "rating": 5}])
        fresh.settle()
        for copy in ("backup", "archive", "archive"):
            assert run([copy, str(lost.folder / copy), "--url", fresh.url]) == 2
            assert "last copy" in capsys.readouterr().err
        assert run(["backup", rescued, "--data", str(lost.folder / "data")]) == 0
        assert contents(lost.folder) == before

        fresh.delete("reviews", "first")
        assert run(["restore", rescued, "--merge", "--wait", "--url", fresh.url]) == 0
        assert world.answers(fresh) == lost.answers
        assert list(map(schedule, fresh.items("/v1/crawls"))) == [schedule(lost.crawl)]
        for copy in ("archive", "backup"):
            assert run([copy, str(shutil.copytree(lost.folder, tmp_path / copy) / copy), "--url", fresh.url]) == 0
        assert archived() == sorted(lost.answers["reviews"])


def test_old_directories_follow_a_restore_and_keep_their_records_aside(lost, brokers, tmp_path, capsys):
    system = KafkaSystem(shutil.copytree(lost.folder / "data", tmp_path / "data"), brokers, partitions=2)
    assert run(["restore", str(lost.folder / "backup"), "--brokers", brokers, "--prefix", system.prefix]) == 0
    restored = capsys.readouterr().err.removeprefix("Restored")
    assert restored.endswith(" 1 crawls.\n")
    with system:
        assert world.answers(system) == lost.answers
        assert list(map(schedule, system.items("/v1/crawls"))) == [schedule(lost.crawl)]
    assert run(["backup", str(tmp_path / "aside"), "--data", str(system.folder / "worker-0" / "replaced")]) == 0
    assert restored.replace("1 crawls", "0 crawls") in capsys.readouterr().err


def test_topics_without_their_metadata_are_never_formatted_over(tmp_path):
    (segment := tmp_path / "log" / "molva.reviews-0" / "0.log").parent.mkdir(parents=True)
    assert not has_cluster(tmp_path)
    segment.touch()
    with pytest.raises(MolvaError, match="Kafka would discard"):
        has_cluster(tmp_path)
