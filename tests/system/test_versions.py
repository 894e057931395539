"""A write that got its 202 takes effect: equal dates, dates in the future and snapshots."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ops.cli import run
from tests.support.systems import KafkaSystem, LocalSystem
from topics.catalogue import DEAD_LETTERS
from topics.dead_letters import DeadLetter

DAY = "2025-03-04"
AHEAD = (datetime.now(UTC) + timedelta(hours=3)).strftime("%Y-%m-%d %H:%M:%S")  # a wall clock east of Greenwich


@pytest.fixture(scope="module")
def live(tmp_path_factory, brokers):
    with KafkaSystem(tmp_path_factory.mktemp("versions"), brokers, partitions=2) as running:
        yield running


def send(system, kinds, *events):
    assert system.publish(kinds, events)["rejected"] == []
    system.settle()


def held(system, source, field="text"):
    system.settle()
    return {r["id"].partition(":")[2]: r[field] for r in system.items("/v1/reviews") if r["source"] == source}


def page(url, words, **fields):
    found = {"@type": "Review", "author": "Ann", "reviewBody": words}
    return {"url": url, "html": f'<script type="application/ld+json">{json.dumps(found)}</script>', **fields}


def snapshot(system, path, kinds, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    assert run(["publish", kinds, str(path), "--source", "daily", "--snapshot", "--wait", "--url", system.url]) == 0


def test_at_equal_dates_the_later_received_wins(live):
    for value in (1, 5, 2):
        send(live, "reviews", *({"source": "same", "id": n, "rating": value, "updated_at": DAY} for n in range(20)))
        send(live, "objects", {"id": "same", "name": f"Mill {value}", "updated_at": DAY})
        send(live, "pages", {"url": "http://same.test/", "title": f"Day {value}", "fetched_at": DAY})
        live.decide("moderation/same:0", {"action": "hide", "reason": str(value)}, updated_at=DAY)
        assert list(held(live, "same", "rating").values()) == [value] * 20
        assert live.find("objects", "same")["name"] == f"Mill {value}"
        assert live.find("pages", "http://same.test/")["title"] == f"Day {value}"
        assert live.find("reviews", "same:0")["moderation"]["reason"] == str(value)
    for n, fields in enumerate([{"text": "a"}, {"deleted": True}, {"text": "b"}, {"text": "c"}]):
        event = {"source": "hop", "id": 1, "updated_at": DAY, **fields}
        live.send_raw("reviews", json.dumps(event).encode(), partition=n % 2)
        assert held(live, "hop").get("1") == fields.get("text")


def test_an_undated_write_replaces_a_version_dated_in_the_future(live):
    reviews = [{"source": "east", "id": key, "text": "old", "updated_at": AHEAD} for key in ("gone", "edit", "anew")]
    found = page("http://east.test/", "Fine loquat", fetched_at=AHEAD)
    send(live, "reviews", *reviews)
    send(live, "pages", found)
    for key in ("east:gone", "east:anew", *live.search("loquat")):
        live.delete("reviews", key)
    send(live, "reviews", *({"source": "east", "id": key, "text": "new"} for key in ("edit", "anew")))
    for _ in range(2):  # the second time after a retry of the old versions
        assert (held(live, "east"), held(live, "east.test")) == ({"edit": "new", "anew": "new"}, {})
        send(live, "reviews", *reviews)
        send(live, "pages", found)


def test_a_row_in_todays_snapshot_exists(live, tmp_path):
    rows = [{"id": n, "name": f"Firm {n}", "text": f"row {n}", "updated_at": DAY} for n in range(10)]
    for kinds, path in (("objects", "/v1/records"), ("reviews", "/v1/reviews")):
        for day in (rows, rows[:9], rows, rows):
            snapshot(live, tmp_path / "rows.ndjson", kinds, day)
            kept = [row for row in live.items(path) if row.get("source") == "daily"]
            assert len(kept) == len(day)
            assert not any("_snapshot" in row.get("attributes", ()) for row in kept)
            live.delete(kinds, "daily:0")


def test_a_replayed_dead_letter_does_not_undo_a_later_edit_of_the_same_date(live):
    event = {"source": "letter", "id": 1, "updated_at": DAY}
    send(live, "reviews", event | {"text": "kept"})
    failed = {"stage": "records", "topic": "reviews", "partition": 0, "offset": 0, "reason": "", "detail": ""}
    payload, now = json.dumps(event | {"text": "failed"}).encode(), int(datetime.now(UTC).timestamp() * 1000)
    letter = DeadLetter(**failed, timestamp=now - 1, payload=payload, truncated=False)
    live.send_raw("dead-letters", DEAD_LETTERS.encode(letter))
    send(live, "reviews", event | {"text": "kept"})
    assert run(["dlq", "replay", "--all", "--url", live.url]) == 0
    assert held(live, "letter") == {"1": "kept"}


def test_verify_and_a_merged_backup_agree_with_the_order_of_receipt(live, tmp_path):
    event = {"source": "merged", "id": 1, "updated_at": DAY}
    send(live, "reviews", *(event | {"id": n, "text": "before"} for n in range(8)))
    assert run(["backup", str(tmp_path / "backup"), "--url", live.url]) == 0
    send(live, "reviews", *(event | {"id": n, "text": "after"} for n in range(8)))
    expected = list(live.items("/v1/reviews"))
    assert run(["restore", str(tmp_path / "backup"), "--merge", "--wait", "--url", live.url]) == 0
    assert list(live.items("/v1/reviews")) == expected
    assert run(["verify", "--url", live.url]) == 0


def test_a_repeated_row_or_page_goes_no_further_than_its_first_stage(tmp_path, monkeypatch):
    def daily():
        send(system, "reviews", {"id": 1, "text": "Fine", "author_id": 7, "updated_at": DAY, "_snapshot": True})
        send(system, "objects", {"id": 1, "name": "Mill", "updated_at": DAY})
        send(system, "pages", page("http://a.test/", "Fine medlar", fetched_at=DAY))

    with LocalSystem(tmp_path) as system:
        daily()
        topics, forward = set(), system.runner.send
        monkeypatch.setattr(system.runner, "send", lambda sent: topics.update(m.topic for m in sent) or forward(sent))
        daily()
    assert topics == {"reviews", "objects", "pages"}
