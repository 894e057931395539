import time

import pytest

from streams.records import owner
from streams.runtime.changelog import why_unusable
from topics.errors import Unavailable


def break_on(monkeypatch, key, error):
    real = owner.review_requests

    def review_requests(review, *rest):
        yield from real(review, *rest)
        if review.id == key:
            raise error

    monkeypatch.setattr(owner, "review_requests", review_requests)


def test_a_record_on_which_a_processor_raises_is_dead_lettered_alone(local, monkeypatch):
    break_on(monkeypatch, "7", ZeroDivisionError("boom"))
    local.publish("reviews", [{"id": n, "rating": 3} for n in range(30)])
    local.settle()
    assert {review["id"] for review in local.items("/v1/reviews")} == {str(n) for n in range(30)} - {"7"}
    (letter,) = local.dead_letters()
    assert (letter.reason, letter.topic, letter.payload) == ("processor_error", "reviews", b'{"id": 7, "rating": 3}')
    assert "ZeroDivisionError" in letter.detail


def test_a_record_that_fails_under_new_rules_does_not_stop_the_rescan(local, monkeypatch):
    local.publish("reviews", [{"id": n, "rating": 3} for n in range(10)])
    local.settle()
    break_on(monkeypatch, "7", ZeroDivisionError("boom"))
    local.decide("rules/active", {"sources": {"priority": ["a"]}})
    local.settle()
    assert [letter.reason for letter in local.dead_letters()] == ["processor_error"]
    assert len(list(local.items("/v1/reviews"))) == 10


def test_a_rescan_that_fails_is_given_up_and_the_stream_goes_on(local, monkeypatch):
    monkeypatch.setattr("streams.stages.match.Match.rescan", lambda self, cursor: 1 / 0)
    local.decide("rules/active", {"matching": {"cohesion": 0.9}})
    local.publish("objects", [{"id": "a", "name": "Lantern Bakery"}])
    local.settle()
    assert {(letter.stage, letter.topic) for letter in local.dead_letters()} == {("match", "rules")}
    assert local.find("objects", "a")["members"] == ["a"]


def test_an_object_that_match_cannot_take_does_not_hold_up_its_reviews(local, monkeypatch):
    monkeypatch.setattr("processors.matching.clustering.clusters.merge", lambda *_: 1 / 0)
    local.publish("objects", [{"id": "a", "name": "Lantern Bakery"}])
    local.publish("reviews", [{"id": "r", "rating": 3, "object": {"id": "a"}}])
    local.settle()
    assert [letter.stage for letter in local.dead_letters()] == ["match"]
    assert (local.find("reviews", "r")["status"], local.find("reviews", "r")["object_id"]) == ("published", None)


def test_an_infrastructure_failure_is_never_dead_lettered(local, monkeypatch):
    break_on(monkeypatch, "7", Unavailable("the disk is full"))
    local.publish("reviews", [{"id": 7, "rating": 3}])
    with pytest.raises(Unavailable):
        local.runner.settle()
    assert local.dead_letters() == []


@pytest.mark.parametrize(
    ("log", "age_days", "behind", "reason"),
    [
        ("ours", 1, True, None),
        ("ours", 30, False, None),
        ("ours", 30, True, "older"),
        ("theirs", 0, False, "another cluster"),
    ],
)
def test_a_store_is_wiped_only_if_it_cannot_catch_up(log, age_days, behind, reason):
    found = why_unusable({"log": log, "time": time.time() - age_days * 86_400}, "ours", behind)
    assert reason in found if reason else found is None
