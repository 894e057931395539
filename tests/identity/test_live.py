import asyncio
import json
import random
import time
import urllib.error
import urllib.request

import pytest
from prometheus_client import REGISTRY

from ops.batch.matching import fitted
from ops.bench.harness.companies import companies
from ops.cli import run
from ops.client import ServiceError
from processors.matching.batch import Batch
from processors.rules import RuleSet
from sinks.identity.rule_sets import now
from streams.jobs.clustering import start_due_runs, start_runs_for_growth
from streams.runtime.partition import StagePartition
from tests.identity.test_former import links
from tests.support.systems import LocalSystem
from topics.objects import read_mention, read_object

BAKERY = {"name": "Lantern Bakery", "address": "12 Quarry St", "city": "Portland", "country": "US"}
HERONS = {"name": "Two Herons", "address": "480 Alder Ave", "city": "Portland", "country": "US"}
ANYTHING_MATCHES = {"matching": {"company": {"model": {"bias": 5}, "doubts": False}}}


def publish(system, kinds, *events):
    assert system.publish(kinds, events)["rejected"] == []
    system.settle()


def groups(system):
    system.settle()
    return sorted(cluster["members"] for cluster in system.items("/v1/objects"))


def heads(system):
    return {member: members[0] for members in groups(system) for member in members}


def finished_runs(system):
    while True:
        system.settle()
        if all(found["status"] != "running" for found in system.get("/v1/clustering-runs")["items"]):
            return system.get("/v1/clustering-runs")["items"]
        time.sleep(0.02)


def molva(system, capsys, *arguments):
    status = run([*map(str, arguments), "--url", system.url])
    return status, *capsys.readouterr()


def test_no_write_waits_for_the_rescan_of_a_run_but_an_activation_waits_for_its_own(tmp_path, monkeypatch):
    def noting(task, *arguments):
        sent = compute(task, *arguments)
        if task.node.name == "match" and task.busy:
            awaited.add(not task.in_background)
        return sent

    compute, awaited = StagePartition.compute, set()
    monkeypatch.setattr(StagePartition, "compute", noting)
    with LocalSystem(tmp_path, partitions=1) as system:
        publish(system, "objects", {"id": "a", **BAKERY}, {"id": "b", **HERONS})
        system.request("POST", "/v1/clustering-runs", {})
        assert [found["status"] for found in finished_runs(system)] == ["done"]
        assert awaited == {False}
        awaited.clear()
        system.decide("rules/active", ANYTHING_MATCHES)
        system.settle()
        assert awaited == {True}


def test_a_merged_record_names_the_source_of_each_field(local):
    local.decide("rules/active", {"sources": {"priority": ["registry"]}})
    maps = {"source": "maps", "id": "1", "phone": "503 555 0142", "lat": 0, "lon": 0, **BAKERY}
    publish(local, "objects", maps, {"source": "registry", "id": "9", **BAKERY})
    cluster = local.find("objects", "maps:1")
    assert cluster["members"] == ["registry:9", "maps:1"]
    assert [cluster["origins"][field]["source"] for field in ("name", "phone")] == ["registry", "maps"]
    assert cluster["warnings"] == ["maps:1: lat, lon: 0, 0 is no place and was ignored"]
    assert [record["id"] for record in local.get("/v1/objects/maps:1/records")["items"]] == cluster["members"]
    assert 2 in [REGISTRY.get_sample_value("molva_largest_cluster", {"partition": p}) for p in "012"]


def test_a_deleted_id_is_gone_and_names_the_cluster_that_it_left(local):
    publish(local, "objects", {"id": "a", **BAKERY}, {"id": "b", **BAKERY})
    publish(local, "objects", {"id": "a", "deleted": True})
    with pytest.raises(urllib.error.HTTPError) as raised:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{local.url}/v1/objects/a")
    assert (raised.value.code, json.load(raised.value)["cluster"]) == (410, "b")
    publish(local, "objects", {"id": "a", **BAKERY, "country": "TR"})
    assert local.find("objects", "a")["members"] == ["a"]


def test_reviews_and_ratings_follow_arrivals_merges_and_splits(local):
    reviews = [{"id": "named", "rating": 5, "object": BAKERY}, {"id": "by-id", "rating": 3, "object": {"id": "b"}}]
    publish(local, "reviews", *reviews)
    assert local.get("/v1/reviews/named/link")["verdict"] == "no_candidate"

    def counts():
        return {cluster["id"]: cluster["rating"]["count"] for cluster in local.items("/v1/objects")}

    publish(local, "objects", {"id": "b", **BAKERY})
    assert counts() == {"b": 2}
    publish(local, "objects", {"id": "a", **BAKERY})
    assert counts() == {"a": 2}
    assert local.get("/v1/reviews/named/link")["offers"][0]["candidates"][0]["id"] == "a"
    publish(local, "objects", {"id": "b", **HERONS})
    assert counts() == {"a": 1, "b": 1}


def test_decisions_on_pairs_overrule_the_scores_and_can_be_withdrawn(local):
    publish(local, "objects", {"id": "a", **BAKERY}, {"id": "b", **BAKERY}, {"id": "c", **HERONS})
    explained = local.get("/v1/pairs/a/b")
    assert (explained["same_cluster"], explained["fields"][0]["a"]) == (True, "Lantern Bakery")
    odds = explained["base"] + sum(field["contribution"] for field in explained["fields"])
    assert 1 / (1 + 2.718282**-odds) == pytest.approx(explained["score"], abs=1e-3)
    assert local.get("/v1/pairs/a/c")["conflict"] == "the addresses differ"

    local.request("PUT", "/v1/pairs/c/b", {"same": True})
    assert groups(local) == [["a", "b", "c"]]
    assert local.get("/v1/pairs/b/c")["reason"] == "A must-link joins them."
    local.request("PUT", "/v1/pairs/a/c", {"same": True})
    local.request("PUT", "/v1/pairs/a/b", {"same": False, "note": "two owners"})
    assert groups(local) == [["a", "c"], ["b"]]
    decided = list(local.items("/v1/pairs/decisions"))
    assert [(d["a"], d["b"], d["same"]) for d in decided] == [("a", "b", False), ("a", "c", True), ("b", "c", True)]
    for decision in decided:
        local.request("DELETE", f"/v1/pairs/{decision['a']}/{decision['b']}")
    assert groups(local) == [["a", "b"], ["c"]]


def test_an_uncertain_pair_waits_until_it_is_decided(local):
    tailor = {"name": "Terzi Yılmaz", "address": "Moda Cad.", "country": "TR"}
    publish(local, "objects", {"id": "a", **tailor}, {"id": "b", **tailor})
    (pair,) = local.items("/v1/pairs/uncertain", country="tr")
    assert (pair["a"]["id"], pair["b"]["id"], pair["same_cluster"]) == ("a", "b", False)
    token = local.request("PUT", "/v1/pairs/a/b", {"same": False})["token"]
    assert local.get("/v1/pairs/uncertain", after=token)["items"] == []


def test_a_cars_ratings_roll_up_to_its_model(local):
    cars = [{"id": f"g{n}", "kind": "car", "name": "Lada Niva", "years": f"{n}0-{n}9"} for n in (199, 200)]
    publish(local, "objects", *cars, {"id": "other", "kind": "car", "name": "Lada Vesta"})
    mentions = {"ВАЗ Нива 1995": 2, "Lada Niva 2004": 5, "Lada Vesta": 1}
    publish(local, "reviews", *({"id": k, "rating": r, "object": {"name": k}} for k, r in mentions.items()))
    model = local.get("/v1/objects/g199/model")
    assert [generation["rating"]["average"] for generation in model["generations"]] == [2, 5]
    assert (model["rating"]["count"], model["rating"]["average"]) == (2, 3.5)


def test_a_rule_set_can_be_tried_activated_and_rolled_back(local, capsys, tmp_path):
    publish(local, "objects", {"id": "a", **BAKERY}, {"id": "b", **BAKERY, "name": "Copper Fox", "phone": "5550177"})
    (path := tmp_path / "rules.json").write_text(json.dumps(ANYTHING_MATCHES))
    tried = json.loads(molva(local, capsys, "rules", "run", path, "--dry-run")[1])
    assert (tried["status"], tried["examples"]) == ("done", [{"change": "merge", "groups": [["a"], ["b"]]}])
    assert groups(local) == [["a"], ["b"]]
    molva(local, capsys, "rules", "activate", tried["result"])
    assert groups(local) == [["a", "b"]]

    path.write_text("[matching]\ncohesion = 7")
    status, _, error = molva(local, capsys, "rules", "activate", path)
    assert status == 2
    assert "rules.json" in error
    assert "matching.cohesion" in error
    assert local.get("/v1/rule-sets")["active"] == tried["result"]

    assert molva(local, capsys, "rules", "rollback")[1] == "default\n"
    assert groups(local) == [["a"], ["b"]]
    with pytest.raises(ServiceError, match="409"):
        local.request("POST", "/v1/rule-sets/rollback", b"")


def test_after_a_run_the_live_clusters_are_those_of_the_file_command(local, capsys):
    events = [event | {"region": event["city"]} for event in companies(400, 2)]
    publish(local, "objects", *events)
    region = next(event["region"] for event in events if event["country"] == "RU")
    molva(local, capsys, "rules", "run", "--country", "ru", "--region", region)
    assert list(local.get("/v1/rule-sets/active")["rules"]["matching"]["statistics"]) == [
        f"company/RU/{region.lower()}"
    ]
    assert molva(local, capsys, "rules", "run", "--country", "BR")[0] == 1
    done = json.loads(molva(local, capsys, "rules", "run")[1])
    batch, expected = fitted(list(map(read_object, events)), RuleSet())
    assert (done["result"], done["counts"]["records"]) == (batch.rules.name, 400)
    assert heads(local) == expected


def test_a_scheduled_run_starts_once_in_its_period(tmp_path):
    with LocalSystem(tmp_path, clustering={"every_hours": 24, "scopes": ["US"]}) as system:
        publish(system, "objects", {"id": "a", **BAKERY})
        for moment in (100, 200, 86_500):
            asyncio.run_coroutine_threadsafe(start_due_runs(system.service, moment), system._loop).result()
        assert [found["status"] for found in finished_runs(system)] == ["done", "done"]


def test_a_silent_run_was_interrupted_unless_it_waits_for_an_earlier_one(local):
    for key, seen in enumerate(("2020-01-01T00:00:00Z", now(), "2020-01-03T00:00:00Z"), 1):
        local.decide(f"run/{key}", {"id": str(key), "started_at": f"2020-01-0{key}T00:00:00Z", "seen_at": seen})
    local.settle()
    assert [run["status"] for run in local.get("/v1/clustering-runs")["items"]] == ["running", "running", "interrupted"]


def test_a_snapshot_deletes_what_it_lacks_unless_that_is_much(local, capsys, tmp_path):
    def snapshot(count, *flags, junk=""):
        rows = "".join(json.dumps({"id": n, "name": f"Shop {n}"}) + "\n" for n in range(count))
        (path := tmp_path / "today.ndjson").write_text(rows + junk)
        status = molva(local, capsys, "publish", "objects", path, "--source", "feed", "--snapshot", *flags)[0]
        return status, len(groups(local)) - 1

    publish(local, "objects", {"id": "feed:other", "name": "Not of that source"})
    assert snapshot(10) == (0, 10)
    position = local.get("/v1/changes", type="object")["next"]
    assert snapshot(10) == (0, 10)
    assert local.get("/v1/changes", type="object", since=position)["changes"] == []
    assert snapshot(9, junk='{"id": 9, "na') == (2, 10)
    assert snapshot(9) == (0, 9)
    assert snapshot(3) == (2, 9)
    assert snapshot(3, "--force") == (0, 3)


@pytest.mark.parametrize("seed", range(3))
def test_edits_during_rule_changes_end_as_from_scratch(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("processors.matching.rescan.RESCAN_SLICE", 4)
    rng, pool, records, events = random.Random(seed), list(companies(40, seed)), {}, []
    fields = ("name", "city", "country", "address")
    mentions = [{k: e[k] for k in fields[: rng.randint(1, 4)] if k in e} for e in pool]
    choices = [{}, {"matching": {"company": {"block_cap": 2, "link_margin": 0.9}}}, ANYTHING_MATCHES]
    reviews = [{"id": str(n), "rating": 4, "object": m} for n, m in enumerate(mentions)]
    with LocalSystem(tmp_path / "edited", partitions=seed + 1) as system:
        system.publish("reviews", reviews)
        for step in range(120):
            key, stamp = f"o{rng.randrange(50)}", f"2025-01-01T00:00:00.{step:03}Z"
            records[key] = {**rng.choice(pool), "id": key, "source": None} if rng.random() < 0.8 else None
            events.append((records[key] or {"id": key, "deleted": True}) | {"updated_at": stamp})
            system.runner.publish("object", events[-1:])
            if step % 12 == 11:
                system.decide("rules/active", sections := rng.choice(choices), updated_at=stamp)
            for _ in range(rng.choice((0, 3, 12))):
                system.runner.step(rng)
        found = heads(system), links(system)
        assert system.dead_letters() == []
    with LocalSystem(tmp_path / "plain", partitions=1) as system:
        system.decide("rules/active", sections)
        publish(system, "objects", *events)
        publish(system, "reviews", *reviews)
        assert (heads(system), links(system)) == found


def test_live_links_are_those_of_the_file_command(local):
    events = list(companies(60, 4))
    mentions = [
        {k: e[k] for k in ("name", "city", "country", "address")[: 1 + n % 4] if k in e} for n, e in enumerate(events)
    ]
    publish(local, "objects", *events)
    publish(local, "reviews", *({"id": n, "rating": 4, "object": mention} for n, mention in enumerate(mentions)))
    batch = Batch(map(read_object, events), RuleSet())
    assert heads(local) == (expected := batch.heads())
    assert links(local) == {str(n): batch.link(read_mention(m), expected)[0] for n, m in enumerate(mentions)}


def test_two_clusters_are_asked_about_once_and_one_decision_joins_them(local):
    near = BAKERY | {"address": "14 Quarry St"}
    publish(local, "objects", *({"id": key, **(BAKERY if key < "c" else near)} for key in "abcd"))
    publish(local, "objects", {"id": "far", **BAKERY, "address": "900 Quarry St"})
    (pair,) = local.items("/v1/pairs/uncertain")
    assert (pair["a"]["id"], pair["b"]["id"], pair["conflict"]) == ("a", "c", "the addresses differ")
    for same, expected in ((False, [["a", "b"], ["c", "d"]]), (True, [["a", "b", "c", "d"]])):
        local.request("PUT", "/v1/pairs/b/d", {"same": same})
        assert groups(local) == [*expected, ["far"]]
        assert [found for found in local.items("/v1/pairs/uncertain") if not found["same_cluster"]] == []


def test_a_field_that_is_missing_is_no_evidence(local):
    publish(local, "objects", {"id": "a", **BAKERY, "phone": "503 555 0142"}, {"id": "b", **BAKERY})
    shares = {field["field"]: field["contribution"] for field in local.get("/v1/pairs/a/b")["fields"]}
    assert {field for field, share in shares.items() if share} == {"name", "address"}


def test_a_run_starts_by_itself_after_a_large_load_and_when_the_catalog_has_doubled(tmp_path):
    with LocalSystem(tmp_path, clustering={"first_run_records": 4}) as system:
        sizes = {}

        def runs_after(count, looks):
            nonlocal sizes
            publish(system, "objects", *({"id": n, **BAKERY, "address": f"{n + 1}00 Mill St"} for n in range(count)))
            for _ in range(looks):
                sizes = asyncio.run_coroutine_threadsafe(
                    start_runs_for_growth(system.service, sizes), system._loop
                ).result()
            return [found["id"] for found in finished_runs(system)]

        assert runs_after(3, 2) == runs_after(5, 1) == []
        assert runs_after(5, 1) == runs_after(7, 2) == ["grown-company-US-4"]
        assert runs_after(8, 2) == ["grown-company-US-8", "grown-company-US-4"]
        statistics = system.get("/v1/rule-sets/active")["rules"]["matching"]["statistics"]
        assert statistics["company/US"]["names"] == {"lanternbakery": 8}


def test_a_run_on_a_very_large_catalog_counts_a_sample(local, monkeypatch):
    monkeypatch.setattr("sinks.clustering.job._COUNTED", 20)
    publish(local, "objects", *({"id": n, "name": f"Shop {n}", "country": "US"} for n in range(80)))
    local.request("POST", "/v1/clustering-runs", {"catalog": "company/US"})
    assert [(found["status"], found["counts"]) for found in finished_runs(local)] == [("done", None)]
    assert 8 < local.get("/v1/rule-sets/active")["rules"]["matching"]["statistics"]["company/US"]["distinct"] < 35
