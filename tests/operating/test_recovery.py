"""The recovery commands on real Kafka. The tests share one system, and each leaves it sound."""

import json
import random
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest
from confluent_kafka import OFFSET_END, TopicPartition
from msgspec.structs import replace

from ops.cli import run
from ops.local.claims import free_port
from ops.recovery.compare import Comparison
from ops.recovery.replica import start_from
from processors.state.store import Store
from processors.state.table import Tables
from sinks.documents.review_rows import ReviewRows
from tests.support import world
from tests.support.kafka import eventually, eventually_answers
from tests.support.systems import Api, KafkaSystem, LocalSystem
from topics.catalogue import DEAD_LETTERS
from topics.dead_letters import DeadLetter
from topics.graph import STAGES
from topics.kafka import clients
from topics.settings import KafkaSettings

RULES = {"sources": {"priority": ["favourite"]}}


@pytest.fixture(scope="module")
def system(tmp_path_factory, brokers):
    with KafkaSystem(tmp_path_factory.mktemp("recovery"), brokers, partitions=2) as system:
        world.publish(system, world.history(4))
        # Under the default rules the earlier of two copies is the original, so these show whether the rules came along.
        text = " ".join(reversed(world.WORDS))
        copies = [
            {"id": n, "source": s, "text": text, "published_at": f"202{n}-01-01"}
            for n, s in enumerate(("other", "favourite"))
        ]
        system.publish("reviews", copies)
        system.decide("rules/active", RULES)
        system.settle()
        assert system.find("reviews", "other:0")["duplicate_of"] == "favourite:1"
        yield system


@pytest.fixture
def molva(system, capsys):
    def command(*words, status=0, url=system.url):
        code = run([*map(str, words), "--url", url])
        printed = capsys.readouterr()
        assert code == status, printed
        return printed.out if "--json" in words else printed.out + printed.err

    return command


def test_status_shows_every_stage_with_its_owner(system, molva):
    assert "worker-0@127.0.0.1 [0, 1]" in molva("status")
    eventually(lambda: not any(step["lag"] for step in system.get("/v1/status")["stages"]))


def test_a_backup_restored_into_a_fresh_prefix_gives_the_same_answers(system, molva, tmp_path):
    molva("backup", tmp_path / "backup")
    assert "has been written to" in molva("restore", tmp_path / "backup", status=2)
    with KafkaSystem(tmp_path, system.brokers, partitions=1, workers=0) as fresh:
        for n in range(2):  # stages can be given to different workers
            fresh.start(f"worker-{n}", "worker", "--stages", ",".join(stage.name for stage in STAGES[n::2]))
        molva("restore", tmp_path / "backup", "--wait", url=fresh.url)
        world.publish(fresh, [pair for pair in world.history(4) if not pair[1].get("deleted")])  # deletes still hold
        assert world.answers(fresh) == world.answers(system)


@pytest.mark.slow
def test_a_rebuild_with_more_partitions_follows_live_writes_while_the_old_state_serves(system, molva, tmp_path):
    new = Api(f"http://127.0.0.1:{(port := free_port())}")
    flags = ["--to", f"{system.prefix}b", "--partitions", "3", "--scratch", str(tmp_path), "--port", str(port)]
    # The crawler refuses loopback addresses, so a round ends at once and nothing is fetched.
    crawl = "/v1/crawls/" + system.request("POST", "/v1/crawls", {"seeds": ["127.0.0.1:9"], "every": 86_400})["id"]
    due = eventually(lambda: system.get(crawl)["next_at"])
    rebuild = system.start("rebuild", "rebuild", *flags, "--url", system.url)
    eventually_answers(lambda: new.find("reviews", "other:0"), 240)
    system.publish("reviews", [{"id": "meanwhile", "text": "written to the old prefix"}])
    eventually_answers(lambda: new.find("reviews", "meanwhile"))
    assert world.answers(new) == world.answers(system)
    assert new.get("/v1/status")["kafka"]["partitions"] == 3
    assert eventually_answers(lambda: new.get(crawl))["next_at"] == due
    system.request("DELETE", crawl)
    eventually(lambda: new.get(crawl)["state"] == "cancelled")
    assert "has members" in molva("topics", "--delete", f"{system.prefix}b", status=2)
    assert list(tmp_path.rglob("records-0"))
    rebuild.process.terminate()
    assert rebuild.process.wait(90) == 0
    assert not list(tmp_path.iterdir()) and not Path(f"{system.prefix}b-data").exists()


def test_verify_raises_no_alarm_under_live_writes(system, molva):
    done, rng = threading.Event(), random.Random(1)

    def write():
        while not done.wait(0.2):  # few values, so that records keep coming back to an earlier state
            about = {"id": rng.choice(["o1", "o2"])}
            review = {"id": f"hot{rng.randrange(3)}", "rating": rng.choice((1, 5)), "object": about}
            system.publish("reviews", [review | {"text": rng.choice(world.WORDS)}])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        report = molva("verify")
    finally:
        done.set()
        writer.join()
    assert "Cut-off: all that was accepted before 20" in report
    assert "No difference." in report


def test_a_changed_review_moves_no_count_but_that_of_its_own_words(tmp_path):
    with LocalSystem(tmp_path / "a", partitions=1) as early, LocalSystem(tmp_path / "b", partitions=1) as late:
        for one, text in ((early, "Quinces"), (late, "Corner")):
            one.publish("objects", [{"id": "o1", "name": "Corner Inn"}, {"id": "o2", "name": "Heron"}])
            near = [{"id": f"r{n}", "text": "Quinches"} for n in range(3)]
            one.publish("reviews", [*near, {"id": "hot", "text": text, "object": {"id": "o2"}}])
            one.settle()
        counts = {key: found.distance for key, found in Comparison(early, late).run().items() if found.distance}
    assert counts == {("review search", "quinces"): 1}


def test_verify_reports_each_row_of_a_damaged_table(system, molva, tmp_path):
    system.settle()
    changed, removed = [review["id"] for review in system.items("/v1/reviews")][-2:]
    replica, data = Api(f"http://127.0.0.1:{(port := free_port())}"), tmp_path / "sinks"
    start_from(system.url, data)
    with closing(Store(data / "documents")) as store:
        tables = Tables(store)
        reviews = ReviewRows(tables.table("reviews"))
        reviews.put(changed, replace(reviews.get(changed), title="scribbled"))
        reviews.put(removed, None)
        ratings = tables.records("ratings", dict)
        head, rating = next(row for row in ratings.scan() if row[1]["months"])
        ratings.put(head, rating | {"months": {}})
        store.write(tables.rows())
    system.start("damaged", "serve", "--data", str(tmp_path), "--port", str(port))
    eventually(replica.ready)
    report = json.loads(molva("verify", "--json", status=1, url=replica.url))
    system.kill("damaged")
    found = {
        difference["id"]: difference["what"] for difference in report["differences"] if difference["table"] == "reviews"
    }
    assert found == {changed: "title is 'scribbled' and should be None", removed: "is missing"}
    (wrong,) = (difference for difference in report["differences"] if difference["table"] == "cluster-ratings")
    assert (wrong["id"], wrong["what"].partition(" and ")[0]) == (head, "months is {}")


def test_dead_letters_are_listed_shown_and_replayed(system, molva):
    for n in range(3):
        system.send_raw("reviews", b"not JSON \x1b[2J%d" % n, partition=n % 2)
    origin = {"stage": "records", "topic": "reviews", "partition": 0, "offset": 0, "timestamp": 1000}
    for key in ("mended", "edited"):  # as a fault in an earlier release would have left them
        payload = json.dumps({"id": key, "text": "first version"}).encode()
        letter = DeadLetter(**origin, reason="processor_error", detail="", payload=payload, truncated=False)
        system.send_raw("dead-letters", DEAD_LETTERS.encode(letter))
    system.publish("reviews", [{"id": "edited", "text": "second version"}])
    system.settle()
    listed = [json.loads(line) for line in molva("dlq", "list", "--json").splitlines()]
    first = system.get("/v1/dead-letters", limit=2)
    assert first["items"] + system.get("/v1/dead-letters", cursor=first["next"])["items"] == listed
    bad = [letter["id"] for letter in listed if letter["reason"] == "invalid_json"]
    assert len(bad) == 3
    assert "not JSON \\x1b[2J" in molva("dlq", "show", bad[0])
    assert "2 replayed, 3 skipped" in molva("dlq", "replay", "--all", status=1)
    system.settle()
    assert [system.find("reviews", key)["text"] for key in ("mended", "edited")] == ["first version", "second version"]


def test_the_archive_holds_what_is_served_and_drops_what_is_erased(system, molva, tmp_path):
    def archived():
        system.settle()
        molva("archive", tmp_path)
        return sorted(duckdb.sql(f"select id, text from '{tmp_path}/reviews/*/*.parquet'").fetchall())

    system.publish("reviews", [{"id": "private", "text": "Zq7 my own words"}])
    assert ("private", "Zq7 my own words") in archived()
    system.decide("erasure/review/private", {"at": datetime.now(UTC).isoformat()})
    assert archived() == sorted((review["id"], review["text"]) for review in system.items("/v1/reviews"))
    assert "private" not in dict(archived())
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"Zq7" in path.read_bytes()]


@pytest.mark.slow
def test_unread_events_are_backed_up_and_expired_ones_hold_their_stage_until_skipped(system, molva, tmp_path):
    system.settle()
    system.kill("worker-0")
    system.send_raw("reviews", b'{"id": "expired", "rating": 1}')
    assert {step["name"]: step["lag"] for step in system.get("/v1/status")["stages"]}["records"] >= 1
    molva("backup", tmp_path / "backup")
    admin = clients.admin(system.settings.get(KafkaSettings))
    for deleted in admin.delete_records([TopicPartition(f"{system.prefix}.reviews", 0, OFFSET_END)]).values():
        deleted.result()
    system.send_raw("reviews", b'{"id": "left", "rating": 1}')
    system.start("worker-0", "worker", "--metrics-port", str(port := free_port()))
    worker = Api(f"http://127.0.0.1:{port}")
    eventually_answers(lambda: 'molva_stage_blocked{stage="records"} 1' in worker.get("/metrics"))
    assert f"records  {system.prefix}.reviews" in molva("offsets", status=1)
    molva("offsets", "--skip-expired")
    system.settle()
    assert (system.find("reviews", "expired"), system.find("reviews", "left")["rating"]) == (None, 1)
    molva("restore", tmp_path / "backup", "--merge", "--wait")
    assert system.find("reviews", "expired")["rating"] == 1
