"""The history of decisions."""

import random

import pytest

from ops.client import ServiceError, quote
from tests.support import votes
from topics.internal.identity import pair_name


def ids(system, **query):
    return [decision["id"] for decision in system.items("/v1/decisions", **query)]


@pytest.mark.parametrize("seed", range(3))
def test_the_history_holds_what_stands_with_the_newest_first_in_any_order_of_arrival(local, seed):
    rng, events, last = random.Random(seed), [], {}
    values = {
        "moderation": {"action": "hide", "reason": "r"},
        "pair": {"same": False},
        "link": {"object_id": "a", "mention": "0" * 16},
    }
    for minute in range(60):
        kind = rng.choice(list(values))
        name = f"{kind}/{pair_name(*rng.sample('abcd', 2)) if kind == 'pair' else rng.randrange(5)}"
        last.pop(name, None)
        last[name] = rng.random() < 0.7
        events.append((name, values[kind], {"updated_at": votes.at(minutes=minute), "deleted": not last[name]}))
    for name, value, fields in rng.sample(events, len(events)):
        local.decide(name, value, **fields)
        local.runner.step(rng)
    local.settle()
    standing, found, cursor = [name for name in reversed(last) if last[name]], [], None
    while cursor := (page := local.get("/v1/decisions", limit=3, cursor=cursor))["next"]:
        found += page["items"]
    assert [decision["id"] for decision in found + page["items"]] == standing
    assert ids(local, review="1") == [name for name in standing if name.endswith("/1")]
    assert ids(local, object="a") == [name for name in standing if '"a"' in name or name.startswith("link/")]


def test_each_decision_on_a_growing_incident_is_one_entry_and_is_withdrawn_alone(local):
    local.publish("objects", [votes.ELM])
    for reviews in ([*votes.history(), *votes.mob(30)], votes.mob(5, first=30)):
        votes.send(local, *reviews)
        (incident,) = local.items("/v1/incidents")
        choice = {"action": "hide", "reason": "a mob", "version": incident["version"]}
        local.request("POST", f"/v1/incidents/{quote(incident['id'])}/moderation", choice)
        local.settle()
    later, earlier = local.items("/v1/decisions", object="elm")
    assert (later["reviews"], earlier["reviews"]) == (5, 30)
    assert ids(local, review="mob3") == ["moderation/mob3"]
    local.request("DELETE", path := f"/v1/decisions/{quote(earlier['id'])}", version=earlier["version"])
    with pytest.raises(ServiceError, match="409"):
        local.request("DELETE", path, version=earlier["version"])
    assert local.get("/v1/moderation", status="hidden")["total"] == 5


def test_a_moderator_cannot_withdraw_a_rule_set_through_the_history(local):
    local.decide("rules/active", {})
    with pytest.raises(ServiceError, match="404"):
        local.request("DELETE", "/v1/decisions/rules%2Factive")
