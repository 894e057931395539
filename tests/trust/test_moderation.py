"""Duplicates, bursts, moderation and erasure through the whole flow."""

import json
import random

import pytest
from prometheus_client import REGISTRY

from ops.client import ServiceError
from processors.duplicates import candidates
from processors.records.versions import Versions
from streams.recovery.replay import change_messages
from tests.support.prose import day, prose, state
from tests.support.systems import LocalSystem

TEXT, PUBLISHED = prose(1), ("published", None, None)


def send(system, *reviews):
    assert system.publish("reviews", reviews)["rejected"] == []
    system.settle()


def post(system, path, body=b""):
    system.request("POST", path, body)
    system.settle()


def queue(system, **query):
    return [review["id"] for review in system.get("/v1/moderation", **query)["items"]]


def holders(system, word):
    """The stores in which a row holds the word."""
    stores = [task.store for task in system.runner.tasks.values()] + [s.store for s in system.runner.sinks.values()]
    return {s.path.name for s in stores for key, row in s.scan(b"", b"\xff") if word.encode() in key + row}


def test_deleting_or_editing_the_original_promotes_the_next_even_in_a_crowd(local, monkeypatch):
    monkeypatch.setattr(candidates, "SLICE", 4)
    send(local, *({"id": f"r{n}", "text": TEXT, "published_at": day(n)} for n in range(25, 0, -1)))
    assert (state(local, "r1"), state(local, "r25")) == (PUBLISHED, ("duplicate", "r1", "exact"))
    send(local, {"id": "r1", "deleted": True}, {"id": "r2", "text": prose(2), "published_at": day(2)})
    assert [r["duplicate_of"] for r in local.items("/v1/reviews/r3/copies")] == ["r3"] * 22
    assert (state(local, "r2"), state(local, "r3")) == (PUBLISHED, PUBLISHED)


def test_a_review_shows_its_group_and_the_passages_in_common(local):
    copy = {"id": "copy", "text": f"Mine: {TEXT}. {prose(2)}", "published_at": day(2)}
    send(local, copy, {"id": "first", "text": TEXT, "published_at": day(1)}, {"id": "alone", "text": prose(3)})
    shown = local.find("reviews", "copy")
    assert {"field": "text", "start": 6, "end": 6 + len(TEXT), "text": TEXT} in shown["passages"]
    assert (shown["reasons"], shown["group"]) == (["duplicate:copied"], local.find("reviews", "first")["group"])
    assert [(m["id"], m["relation"]) for m in shown["group"]["members"]] == [("first", None), ("copy", "copied")]
    assert local.find("reviews", "alone")["group"] is None


def test_new_thresholds_rejudge_what_is_stored(local):
    send(local, {"id": "a", "text": TEXT}, {"id": "b", "text": f"{TEXT} {prose(2)}"})
    assert state(local, "b") == ("duplicate", "a", "copied")
    local.decide("rules/active", {"duplicates": {"reviews": {"copied": []}}})
    local.settle()
    assert state(local, "b") == PUBLISHED


def test_an_authors_burst_is_held_and_freed_when_it_shrinks(local):
    local.decide("rules/active", {"quality": {"author_burst": {"reviews": 10}}})
    times = [f"2024-01-01T10:{n + 25}:00Z" for n in range(11)]
    send(local, *({"id": n, "rating": 5, "author_id": 7, "published_at": time} for n, time in enumerate(times)))
    assert [r["id"] for r in local.items("/v1/moderation")] == list(map(str, range(11)))
    first = local.get("/v1/moderation", limit=4)
    assert (first["total"], queue(local, limit=2, cursor=first["next"])) == (11, ["4", "5"])
    assert first["items"][0]["reasons"] == ["author_burst"]
    send(local, {"id": 3, "deleted": True})
    assert local.get("/v1/moderation") == {"total": 0, "items": [], "next": None}


def test_a_moderator_s_decision_outlasts_a_recrawl_but_leave_to_publish_not_a_rewrite(local):
    counted = REGISTRY.get_sample_value("molva_review_reasons_total", {"reason": "link"}) or 0
    review = {"id": "r", "text": "Quince photos at https://photos.test/1"}
    send(local, review)
    assert (queue(local), local.search("quince")) == (["r"], [])
    assert REGISTRY.get_sample_value("molva_review_reasons_total", {"reason": "link"}) == counted + 1
    post(local, "/v1/reviews/r/moderation", {"action": "publish", "reason": "own photos"})
    send(local, review | {"rating": 4})
    assert (queue(local), local.search("quince")) == ([], ["r"])
    send(local, {"id": "r", "text": "Quince pills at https://pills.test"})
    assert queue(local) == ["r"]

    post(local, "/v1/reviews/r/moderation", {"action": "hide", "reason": "pills"})
    send(local, {"id": "r", "deleted": True})
    send(local, {"id": "r", "text": "Quince jam"})
    assert (queue(local, status="hidden"), local.search("quince")) == (["r"], [])
    assert local.find("reviews", "r")["moderation"]["reason"] == "pills"
    token = local.request("DELETE", "/v1/reviews/r/moderation")["token"]
    assert local.search("quince", after=token) == ["r"]


def test_a_decision_needs_a_review_and_a_reason(local):
    send(local, {"id": "r", "rating": 1})
    for key, reason, problem in (("r", " ", r"400.*reason"), ("nobody", "rude", "404")):
        with pytest.raises(ServiceError, match=problem):
            local.request("POST", f"/v1/reviews/{key}/moderation", {"action": "hide", "reason": reason})


def test_an_erased_author_leaves_no_text_and_a_replay_brings_none_back(local):
    reviews = [{"source": "s", "id": n, "author_id": 7, "text": f"{prose(n)} zanzibar"} for n in range(6)]
    send(local, *reviews, {"source": "t", "id": 1, "author_id": 7, "text": "quince"})
    assert "documents" in holders(local, "zanzibar")
    post(local, "/v1/authors/s:7/erasure")
    send(local, *reviews)
    assert (holders(local, "zanzibar"), local.search("zanzibar")) == (set(), [])
    assert [review["id"] for review in local.items("/v1/reviews")] == ["t:1"]


def test_a_recrawl_does_not_bring_an_erased_review_back(local):
    found = {"@type": "Review", "author": "Guest", "reviewBody": "Fine tamarind"}
    pages = [
        {"url": f"http://a.test/{n}", "html": f'<script type="application/ld+json">{json.dumps(found)}</script>'}
        for n in range(3)
    ]
    local.publish("pages", pages[:2])
    local.settle()
    (key,) = local.search("tamarind")
    local.decide(f"erasure/review/{key}", {"at": day(1)})
    local.settle()
    local.publish("pages", pages)
    local.settle()
    assert local.find("reviews", key) is None
    assert not holders(local, "tamarind")


@pytest.mark.parametrize("seed", range(4))
def test_erasures_and_decisions_give_one_outcome_in_any_order(tmp_path, seed):
    def review(key, author, written, changed):
        return "review", {
            "id": key,
            "author_id": author,
            "text": TEXT,
            "published_at": day(written),
            "updated_at": day(changed),
        }

    events = [
        review("old", "gone", 1, 1),
        review("old", "gone", 1, 9),
        review("anew", "gone", 8, 8),
        review("passed", "gone", 2, 2),
        review("passed", "heir", 2, 3),
        review("single", "other", 1, 1),
        review("copy", "other", 3, 3),
        ("decision", {"id": "erasure/author/gone", "value": {"at": day(5)}}),
        ("decision", {"id": "erasure/review/single", "value": {"at": day(5)}}),
        ("decision", {"id": "moderation/copy", "value": {"action": "publish", "reason": "a twin"}}),
    ]
    rng = random.Random(seed)
    with LocalSystem(tmp_path, partitions=seed + 1) as system:
        for kind, event in rng.sample(events, len(events)):
            system.runner.publish(kind, [event])
            for _ in range(rng.choice((0, 3, 50))):
                system.runner.step(rng)
        system.settle()
        found = {r["id"]: r["duplicate_of"] for r in system.items("/v1/reviews")}
        assert found == {"anew": "old", "passed": "old", "copy": None}  # a moderator published the last
        assert [r["id"] for r in system.items("/v1/authors/gone/reviews")] == ["anew"]


def test_bursts_crowds_and_authors_come_back_from_the_logged_rows(local):
    local.decide("rules/active", {"quality": {"author_burst": {"reviews": 10, "words": 100}}})
    fields = {"text": TEXT, "author_id": 7, "published_at": "2024-01-01T10:00:00Z"}
    send(local, *({"id": f"r{n:02}", **fields} for n in range(11)))
    assert local.find("reviews", "r05")["flags"] == ["author_burst"]
    derived = {b"buckets", b"followers", b"author-spans", b"author-counts", b"authored"}
    for (stage, _), task in local.runner.tasks.items():
        if stage in ("records", "dedup"):
            rows = [row for row in task.store.scan(b"a", b"\xff") if row[0].partition(b"\0")[0] not in derived]
            task.store.wipe()
            task.restore(rows, {})
    send(local, {"id": "r00", "deleted": True})
    assert (state(local, "r10"), local.find("reviews", "r05")["flags"]) == (("duplicate", "r01", "cross_post"), [])
    post(local, "/v1/authors/7/erasure")
    assert list(local.items("/v1/reviews")) == []


def test_decisions_and_erasures_outlast_a_rebuild(local, tmp_path):
    send(local, *({"id": key, "text": prose(key), "updated_at": day(1)} for key in ("hidden", "erased", "kept")))
    post(local, "/v1/reviews/hidden/moderation", {"action": "hide", "reason": "rude"})
    post(local, "/v1/reviews/erased/erasure")
    tasks = [task for (stage, _), task in local.runner.tasks.items() if stage == "records"]
    truth = [entry.direct for task in tasks for _, entry in Versions(task.store.view()).entries.scan()]
    with LocalSystem(tmp_path / "rebuilt", partitions=2) as rebuilt:
        rebuilt.runner.send(change_messages(truth, 2))
        send(rebuilt, {"id": "erased", "text": TEXT})
        assert {r["id"]: r["status"] for r in rebuilt.items("/v1/reviews")} == {"hidden": "hidden", "kept": "published"}
