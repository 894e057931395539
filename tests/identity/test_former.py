"""A company's life: dropped records, renames, moves and reused ids. The companies are made up."""

import random
from itertools import permutations

import pytest

from ops.client import ServiceError
from processors.matching.batch import Batch
from processors.matching.clustering.clusters import Clusters
from processors.records.histories import KEPT, earlier_records
from processors.records.versions import Versions
from processors.rules import RuleSet
from processors.state.table import Tables
from streams.recovery.replay import change_messages
from streams.recovery.snapshot import stored_changes
from tests.support.systems import LocalSystem
from topics.events import read_event
from topics.internal.requests import Lineage
from topics.objects import read_object
from topics.packing import pack

NAMES = "Amberkettle Blueheron Copperfox Dustypiano Elmcorner Fivelanterns Greywren Hollowoak Ironquill".split()
STREETS = "Quarry Alder Mill Harbour Kiln Orchard Viaduct Wharf Foundry".split()


def company(n, source="maps", day=1, **fields):
    return {
        "source": source,
        "id": str(n),
        "name": f"{NAMES[n]} Bakery",
        "address": f"{10 + n} {STREETS[n]} Street",
        "phone": f"+1 503 555 01{n}7",
        "city": "Salem",
        "country": "US",
        "updated_at": f"2025-01-{day:02}T00:00:00Z",
    } | fields


def dropped(record, day=20):
    return {"source": record["source"], "id": record["id"], "deleted": True, "updated_at": f"2025-01-{day}T00:00:00Z"}


def review(key, about, *fields):
    mention = {name: about[name] for name in fields} or {"id": f"{about['source']}:{about['id']}"}
    return {"id": key, "rating": 4, "object": mention}


def send(system, objects=(), reviews=()):
    for kinds, events in (("objects", objects), ("reviews", reviews)):
        assert not events or system.publish(kinds, events)["rejected"] == []
    system.settle()


def links(system):
    return {found["id"]: found["object_id"] for found in system.items("/v1/reviews")}


def test_a_dropped_record_passes_its_id_and_reviews_to_the_cluster(local):
    maps, acme = company(0, name="Amberkettle Bakery & Tearoom"), company(0, "acme")
    send(local, [maps, acme], [review("by-id", maps), review("by-name", maps, "name", "city")])
    send(local, [dropped(maps)], [review("new", maps)])
    assert links(local) == dict.fromkeys(("by-id", "by-name", "new"), "acme:0")
    cluster = local.find("objects", "acme:0")
    assert (cluster["members"], cluster["former_ids"], cluster["rating"]["count"]) == (["acme:0"], ["maps:0"], 3)
    assert local.get("/v1/ratings", ids="maps:0")["ratings"]["maps:0"]["count"] == 3
    assert local.get("/v1/objects/maps:0/ratings")["id"] == "acme:0"
    assert local.get("/v1/search", object="maps:0")["total"] == 3

    send(local, [dropped(acme)])
    assert set(links(local).values()) == {None}
    send(local, [company(0, "zeta")])
    assert set(links(local).values()) == {"zeta:0"}


def test_a_deleted_record_joins_no_clusters_and_obeys_decisions(local):
    vague, one, other = company(0, address=None), company(0, "acme"), company(0, "zeta", address="900 Kiln Road")
    send(local, [vague, dropped(vague), one, other, company(1)], [review("r", vague)])
    assert [cluster["members"] for cluster in local.items("/v1/objects")] == [["acme:0"], ["maps:1"], ["zeta:0"]]
    for pair, same, head in (("acme:0", False, "zeta:0"), ("maps:1", True, "maps:1")):
        local.request("PUT", f"/v1/pairs/maps:0/{pair}", {"same": same})
        local.settle()
        assert links(local) == {"r": head}


def test_a_vague_record_does_not_hand_a_closed_branch_to_another(local):
    closed, other, vague = company(0, address="900 Kiln Road"), company(0, "acme"), company(0, "zeta", address=None)
    send(local, [closed, dropped(closed), other, vague], [review("r", closed)])
    assert (local.find("objects", "acme:0")["members"], links(local)) == (["acme:0", "zeta:0"], {"r": None})


@pytest.mark.parametrize(
    ("change", "inherits"),
    [
        ({"name": "Zephyr"}, True),
        ({"address": "900 Kiln Road"}, True),
        ({"address": "900 Kiln Road", "city": "Eugene"}, True),
        ({"name": "Zephyr", "phone": "+1 503 555 0999"}, False),  # a new tenant
        ({"address": "900 Kiln Road", "phone": "+1 503 555 0999"}, False),  # another branch
        ({"name": "Zephyr", "address": "900 Kiln Road"}, False),  # a phone number that was given out again
    ],
)
def test_only_a_rename_or_a_move_inherits(local, change, inherits):
    send(local, [old := company(0)], [review("r", old, "name", "address", "city")])
    send(local, [company(0, day=2, **change)])
    assert links(local) == {"r": "maps:0" if inherits else None}
    renamed = inherits and "name" in change
    assert local.find("objects", "maps:0")["former_names"] == [old["name"]] * renamed


def test_a_feed_that_lags_stays_in_the_cluster_and_gives_way_in_the_merged_record(local):
    moved = company(0, day=2, address="900 Kiln Road")
    send(local, [company(0), company(0, "acme"), moved, moved | {"source": "new"}])
    cluster = local.find("objects", "acme:0")
    assert (cluster["members"], cluster["address"]) == (["acme:0", "maps:0", "new:0"], "900 Kiln Road")
    assert local.get("/v1/pairs/acme:0/maps:0")["reason"] == "A former identity of one matches the other."
    assert local.get("/v1/pairs/acme:0/new:0")["path"] == ["acme:0", "maps:0", "new:0"]
    run = local.request("POST", "/v1/clustering-runs", {"dry_run": True})["id"]
    while (found := local.get(f"/v1/clustering-runs/{run}"))["status"] == "running":
        local.settle()
    assert found["counts"]["splits"] == 0


def test_a_feed_that_shuffles_the_ids_of_branches_does_not_merge_them(local):
    chain = {"name": "Amberkettle", "phone": None, "url": "https://amberkettle.example"}
    send(local, [company(n, **chain) for n in range(3)])
    send(local, [company(n, day=2, id=str((n + 1) % 3), **chain) for n in range(3)])
    assert [len(cluster["members"]) for cluster in local.items("/v1/objects")] == [1, 1, 1]


def test_a_live_record_wins_a_mention_that_a_former_name_fits_as_well(local):
    a, b = company(0), company(1)
    reviews = [review("name", a, "name", "city"), review("address", a, "name", "address")]
    send(local, [a, b, company(0, day=2, name=b["name"]), company(1, day=2, name=a["name"])], reviews)
    assert links(local) == {"name": "maps:1", "address": "maps:0"}


def test_erasing_an_object_empties_its_past(local):
    old = company(0)
    send(local, [old, company(0, day=2, name="Zephyr"), dropped(old), company(0, "acme", name="Zephyr")])
    assert local.find("objects", "acme:0")["former_names"] == [old["name"]]
    local.request("POST", "/v1/objects/maps:0/erasure", b"")
    local.settle()
    send(local, [old, company(0, day=25)])
    cluster = local.find("objects", "acme:0")
    assert (cluster["members"], cluster["former_names"], cluster["former_ids"]) == (["acme:0"], [], [])
    with pytest.raises(ServiceError, match="410"):
        local.get("/v1/objects/maps:0")
    stores = [task.store for task in local.runner.tasks.values()]
    assert not any(b"Amberkettle" in value for store in stores for _, value in store.scan(b"", b"\xff"))


def test_a_copy_of_the_source_of_truth_keeps_former_identities(local, tmp_path):
    old = company(0)
    send(local, [old, company(0, day=2, name="Zephyr"), dropped(old), company(0, "acme", name="Zephyr")])
    stores = [task.store for (stage, _), task in local.runner.tasks.items() if stage == "records"]
    with LocalSystem(tmp_path / "copy", partitions=1) as copy:
        copy.runner.send(list(change_messages((change for s in stores for change in stored_changes(s)), 1)))
        send(copy, reviews=[review("r", old, "name", "city")])
        assert links(copy) == {"r": "acme:0"}


def settled(events):
    versions = Versions(Tables())
    for n, event in enumerate(events):
        list(versions.apply([read_event("object", event, 1_800_000_000_000, n)]))
    return versions.entries.get("object:maps:0").current


def test_a_record_edited_ten_thousand_times_keeps_a_bounded_history():
    edits = [
        company(0, name=f"Shop {n}", updated_at=f"2025-01-01T00:00:00.{n:04}Z", notes="x" * 5000) for n in range(10_000)
    ]
    random.Random(0).shuffle(edits)
    current = settled(edits)
    assert [record.name for record in earlier_records(current)] == [f"Shop {9998 - n}" for n in range(KEPT - 1)]
    assert len(pack(current.history)) < 3000


def test_a_cycle_of_renames_leaves_one_history_in_any_order():
    cycle = [company(0, day=day, name=name) for day, name in enumerate("ABCAB", 1)] + [dropped(company(0))]
    assert {tuple(r.name for r in earlier_records(settled(order))) for order in permutations(cycle)} == {
        ("B", "A", "C")
    }


@pytest.mark.parametrize("seed", range(6))
def test_reviews_stay_with_their_company_through_any_life_in_any_order(tmp_path, seed):
    """Feed `maps` renames, moves and drops; feed `acme` lags, follows or drops. Each review names some past version."""
    rng, objects, reviews, owner, live = random.Random(seed), [], [], {}, {}
    for n in range(len(NAMES)):
        versions = [company(n)]
        for day in range(2, rng.randint(2, 6)):
            change = rng.choice(
                [{"name": f"{NAMES[n][::-1]}{'qxzjv'[day - 2] * 6} {day}"}, {"address": f"{day}0{n} Pier Road"}]
            )
            versions.append(versions[-1] | change | {"updated_at": f"2025-01-{day:02}T00:00:00Z"})
        lagging = [version | {"source": "acme"} for version in versions[: rng.randint(1, len(versions))]]
        gone = rng.choice([[], [], [dropped(versions[0])], [dropped(lagging[0])]])
        objects += versions + lagging + gone
        live[n] = sorted({f"maps:{n}", f"acme:{n}"} - {f"{event['source']}:{n}" for event in gone})
        for version in versions + lagging:
            owner[key := f"r{len(owner)}"] = n
            reviews.append(review(key, version, *rng.choice([(), ("name", "city"), ("name", "address", "city")])))
    events = [("object", event) for event in objects * 2] + [("review", event) for event in reviews]
    rng.shuffle(events)
    with LocalSystem(tmp_path, partitions=rng.randint(1, 4)) as system:
        for kind, event in events:
            assert system.runner.publish(kind, [event]) == []
            for _ in range(rng.choice((0, 0, 1, 10))):
                system.runner.step(rng)
        system.runner.settle(rng)
        assert [cluster["members"] for cluster in system.items("/v1/objects")] == sorted(live.values())
        assert links(system) == {key: live[n][0] for key, n in owner.items()}
        assert system.dead_letters() == []


@pytest.mark.parametrize("seed", range(8))
def test_incremental_clusters_with_pasts_equal_those_from_scratch(seed, monkeypatch):
    for module in ("blocking.index", "batch"):
        monkeypatch.setattr(f"processors.matching.{module}.FORMER_BLOCK_CAP", 3 + 50 * (seed % 2))
    rng, ids = random.Random(seed), [f"{source}:{n}" for source in "abcd" for n in range(4)]
    rules = RuleSet({"matching": {"company": {"block_cap": rng.choice((3, 60))}}})
    tables, given, decisions, published = Tables(), {}, {}, {}
    live = Clusters(tables, rules)

    def version(key):
        fields = {"name": rng.choice(NAMES[:3]), "address": rng.choice(["12 Quarry St", "480 Alder Ave", None])}
        fields |= {"phone": rng.choice(["503 555 0142", "503 555 0177"]), "country": rng.choice(["US"] * 8 + ["CA"])}
        return read_object({"source": key[0], "id": key[2:], **{k: v for k, v in fields.items() if v}})

    def lineage(key):
        return Lineage(version(key), [version(key) for _ in range(rng.randrange(3))], deleted=rng.random() < 0.25)

    for _ in range(40):
        changes = {key: lineage(key) if rng.random() < 0.85 else None for key in rng.sample(ids, rng.randint(0, 3))}
        decided = {tuple(sorted(rng.sample(ids, 2))): rng.choice((True, False, None))} if rng.random() < 0.3 else {}
        published |= live.update(changes, decided).clusters
        given = {key: one for key, one in (given | changes).items() if one}
        decisions = {pair: same for pair, same in (decisions | decided).items() if same is not None}
        clusters = {head: cluster for head, cluster in published.items() if cluster}
        assert clusters == Clusters(Tables(), rules).update(given, decisions).clusters
        present = {key: one for key, one in given.items() if not one.deleted}
        batch = Batch((one.record for one in present.values()), rules)
        expected = batch.heads(decisions, {key: one.earlier for key, one in present.items()})
        assert {member: head for head, cluster in clusters.items() for member in cluster.members} == expected
    live.update(dict.fromkeys(ids), dict.fromkeys(decisions))
    assert not any(value is not None for _, value in tables.rows())
