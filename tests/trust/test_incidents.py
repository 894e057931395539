"""The moderators' queue, and decisions that name what was seen."""

import pytest
from prometheus_client import REGISTRY

from ops.client import ServiceError
from streams.jobs.incidents import measure
from tests.support.systems import LocalSystem
from tests.support.votes import ELM, FOX, at, history, mob, rating, send, vote

CALM = (21, pytest.approx(4.67, abs=0.01))
LINK = "Photos at https://photos.test/1"


@pytest.fixture
def bombed(tmp_path):
    """The mob names the company in three ways."""
    names = [{"id": "elm"}, {"id": "twin"}, {key: ELM[key] for key in ("name", "address", "city")}]
    with LocalSystem(tmp_path, partitions=1) as system:
        system.publish("objects", [ELM, ELM | {"id": "twin"}, FOX])
        send(system, *history(), *(review | {"object": names[n % 3]} for n, review in enumerate(mob(30))))
        yield system


def queue(system, **query):
    return system.get("/v1/moderation", **query)


def decide(system, kinds, seen, action):
    body = {"action": action, "reason": "read it", "version": seen["version"]}
    return system.request("POST", f"/v1/{kinds}/{seen['id']}/moderation", body)


def waiting(system):
    system.settle()
    measure(system.service)
    found = [item["incident"] for item in queue(system)["items"]]
    assert REGISTRY.get_sample_value("molva_incidents_waiting") == len(found)
    return found


def test_an_incident_is_one_item_with_its_evidence(bombed):
    (incident,) = waiting(bombed)
    assert (rating(bombed), queue(bombed)["total"], bombed.find("incidents", incident["id"])) == (CALM, 1, incident)
    evidence = {"side": "low", "first_day": "2025-06-01", "reviews": 30, "average": 1, "earlier_average": 4.67}
    assert incident.items() >= evidence.items()
    path = f"/v1/incidents/{incident['id']}/reviews"
    first = bombed.get(path, limit=20)
    held = first["items"] + bombed.get(path, cursor=first["next"])["items"]
    assert [(r["id"], r["reasons"]) for r in held] == [(f"mob{n}", ["object_burst"]) for n in range(30)]
    send(bombed, *({"id": f"mob{n}", "deleted": True} for n in range(20)))
    assert (waiting(bombed), list(bombed.items("/v1/incidents")), rating(bombed)[0]) == ([], [], 31)


@pytest.mark.parametrize(("action", "count", "status"), [("publish", 51, "published"), ("hide", 21, "hidden")])
def test_one_decision_covers_what_was_seen_and_can_be_withdrawn(bombed, action, count, status):
    (seen,) = waiting(bombed)
    decide(bombed, "incidents", seen, action)
    with pytest.raises(ServiceError, match="409"):
        decide(bombed, "incidents", seen, "hide")
    assert (waiting(bombed), rating(bombed)[0], bombed.find("reviews", "mob7")["status"]) == ([], count, status)

    send(bombed, *mob(2, first=30))
    assert ([incident["waiting"] for incident in waiting(bombed)], rating(bombed)[0]) == ([2], count)
    bombed.request("DELETE", f"/v1/incidents/{seen['id']}/moderation")
    assert ([incident["waiting"] for incident in waiting(bombed)], rating(bombed)) == ([32], CALM)


def test_an_incident_that_has_changed_is_not_decided_and_single_decisions_stay(bombed):
    (seen,) = waiting(bombed)
    bombed.publish("reviews", mob(1, text="Other words"))
    with pytest.raises(ServiceError, match="409"):
        decide(bombed, "incidents", seen, "publish")
    decide(bombed, "reviews", bombed.find("reviews", "mob3"), "publish")
    decide(bombed, "incidents", waiting(bombed)[0], "hide")
    bombed.request("DELETE", f"/v1/incidents/{seen['id']}/moderation")
    assert ([(i["waiting"], i["published"]) for i in waiting(bombed)], rating(bombed)[0]) == ([(29, 1)], 22)


def test_a_new_rule_judges_stored_votes_again(bombed):
    for rule, count, flagged in (({"action": "flag"}, 51, 30), ({}, 21, 0), ({"reviews": 30, "minutes": 30}, 51, 0)):
        bombed.decide("rules/active", {"quality": {"object_burst": rule}})
        assert len(waiting(bombed)) == (count == 21)
        assert (rating(bombed)[0], queue(bombed, status="flagged")["total"]) == (count, flagged)


def test_the_queue_filters_by_company_author_and_reason(bombed):
    send(bombed, vote("a", 3, at(days=5), text=LINK), vote("b", 3, at(days=6), "fox", text=LINK, author_id="a"))
    for query, expected in (
        ({}, ["mob0", "a", "b"]),
        ({"object": "twin"}, ["mob0", "a"]),
        ({"author": "a"}, ["a", "b"]),
        ({"author": "mob7"}, ["mob7"]),
        ({"reason": "link"}, ["a", "b"]),
        ({"reason": "object_burst", "object": "elm"}, ["mob0"]),
        ({"author": "a", "object": "fox", "reason": "link"}, ["b"]),
        ({"object": "nowhere"}, []),
    ):
        found = queue(bombed, **query)
        assert ([item["id"] for item in found["items"]], found["total"]) == (expected, len(expected))


def test_a_decision_on_a_review_that_has_changed_or_was_decided_gets_409(local):
    send(local, {"id": "r", "text": LINK})
    (seen,) = queue(local)["items"]
    local.publish("reviews", [{"id": "r", "text": "Pills at https://pills.test/"}])
    with pytest.raises(ServiceError, match="409"):
        decide(local, "reviews", seen, "publish")
    seen = local.find("reviews", "r")
    local.publish("reviews", [{"id": "r", "text": seen["text"], "helpful": 3}])
    decide(local, "reviews", seen, "hide")
    with pytest.raises(ServiceError, match="409"):
        decide(local, "reviews", seen, "publish")
    with pytest.raises(ServiceError, match="409"):
        local.request("DELETE", f"/v1/reviews/r/moderation?version={seen['version']}")
    assert local.find("reviews", "r")["status"] == "hidden"
