import json
import random

import pytest

from ops.batch.matching import fitted
from ops.cli import run
from processors.matching.batch import Batch
from processors.matching.clustering.clusters import Clusters
from processors.matching.clustering.grouping import ordered
from processors.matching.kinds.company import Companies
from processors.rules import RuleSet
from processors.state.table import Tables
from tests.support.systems import LocalSystem
from topics.objects import read_mention, read_object

SHOP = {"name": "Heron Hardware", "address": "9 Mill Lane", "city": "Salem", "country": "US", "phone": "503 555 0142"}
OPTIONAL = {"url": "heron.test", "category": "tools", "region": "OR"}


def near_copy(n, rng):
    """The shop as one of many feeds has it. Each copy keeps the address or the phone."""
    event = SHOP | {key: value for key, value in OPTIONAL.items() if rng.random() < 0.5}
    event |= {"lat": 44.94 + rng.random() / 5000, "lon": -123.03} if rng.random() < 0.5 else {}
    event.pop(rng.choice(["address", "phone", "none"]), None)
    event.pop(rng.choice(["city", "none", "none"]), None)
    style = rng.choice([str, str.upper, str.lower, lambda text: text.replace(" ", "  ")])
    event = {key: style(value) if key in ("name", "address", "city") else value for key, value in event.items()}
    return event | {"id": str(n), "source": f"feed{n % 7}"}


def clustered_live(records, step, rules=None):
    live, published = Clusters(Tables(), rules or RuleSet()), {}
    for start in range(0, len(records), step):
        published |= live.update({record.id: record for record in records[start : start + step]}, {}).clusters
    return {member: head for head, cluster in published.items() if cluster for member in cluster.members}


@pytest.mark.parametrize("count", [61, 300, 2000])
def test_near_copies_are_one_cluster_at_a_linear_cost_and_mentions_find_it(count, monkeypatch):
    compared, scores, rng = [], Companies.scores, random.Random(count)
    monkeypatch.setattr(Companies, "scores", lambda self, pairs: compared.extend(pairs) or scores(self, pairs))
    records = [read_object(near_copy(n, rng)) for n in range(count)]
    batch, heads = fitted(records, RuleSet())
    assert set(heads.values()) == {"feed0:0"}
    assert len(compared) < 4 * count + 2000
    for fields in (["name"], ["name", "city"], ["name", "phone"], SHOP):
        assert batch.link(read_mention({key: SHOP[key] for key in fields}), heads)[0] == "feed0:0"
    compared.clear()
    assert clustered_live(sorted(records, key=lambda record: record.id, reverse=True), 100) == heads
    assert len(compared) < 20 * count + 5000


@pytest.mark.parametrize(
    "event",
    [
        lambda n: SHOP | {"url": f"directory{n}.test"},
        lambda n: SHOP | {"phone": [SHOP["phone"], f"503 777 {n:04}"]},
        lambda n: {
            "kind": "product",
            "name": "Elm Kettle K200",
            "note": f"sold by shop{n}, who ships it in a week" * 2,
        },
        lambda n: {"kind": "product", "name": f"Elm Kettle, offer {n}", "gtin": "4006381333931"},
        lambda n: {"kind": "car", "name": "Lada Niva", "years": "1990-1999"},
    ],
)
def test_copies_of_any_kind_may_each_have_a_detail_of_their_own(event):
    records = [read_object(event(n) | {"id": str(n)}) for n in range(1100)]
    assert set(fitted(records, RuleSet())[1].values()) == set(clustered_live(records, 400).values()) == {"0"}


@pytest.mark.parametrize("branches", [2, 25, 100])
@pytest.mark.parametrize(
    "place",
    [
        lambda n: {"address": f"{n + 1} {random.Random(n).getrandbits(40):x} Lane"},
        lambda n: {"address": "", "phone": f"503 777 {n:04}", "lat": 40 + n / 10, "lon": -100},
    ],
)
def test_branches_stay_apart_however_many_copies_they_and_a_vague_record_have(branches, place):
    events = [SHOP | place(n) | {"id": f"{n}/{copy}"} for n in range(branches) for copy in range(70 if n < 3 else 1)]
    records = list(map(read_object, events + [SHOP | {"id": f"vague/{n}", "address": ""} for n in range(70)]))
    for heads in (fitted(records, RuleSet())[1], clustered_live(records, 50)):
        found = {(key.partition("/")[0], head) for key, head in heads.items() if not key.startswith("vague")}
        assert len(found) == len({head for _, head in found}) == branches


def test_copies_that_say_too_little_to_match_take_no_mention():
    records = [read_object({"id": str(n), "name": "Terzi Yılmaz", "country": "TR"}) for n in range(100)]
    batch, heads = fitted(records, RuleSet())
    assert len(set(heads.values())) == 100
    assert batch.link(read_mention({"name": "Terzi Yılmaz"}), heads)[0] is None


def test_a_cannot_link_takes_one_copy_out():
    records = [read_object(SHOP | {"id": f"{n:03}"}) for n in range(100)]
    heads = Batch(records, RuleSet()).heads({("040", "070"): False})
    assert heads["040"] != heads["070"]
    assert len(set(heads.values())) == 2


@pytest.mark.parametrize("seed", range(6))
def test_edits_among_copies_end_as_from_scratch(seed, monkeypatch):
    monkeypatch.setattr("processors.matching.blocking.index._INLINE", 5)
    rng, ids = random.Random(seed), [f"o{n:02}" for n in range(50)]
    rules = RuleSet({"matching": {"company": {"block_cap": rng.choice((4, 9, 60))}}})
    tables, records, decisions, published = Tables(), {}, {}, {}

    def version(key):
        other = rng.choice([{}, {}, {}, {"address": "11 Mill Lane"}, {"phone": "503 555 0177"}, {"url": f"{key}.test"}])
        event = {name: value for name, value in near_copy(0, rng).items() if name != "source"}
        return read_object(event | other | {"id": key}) if rng.random() < 0.8 else None

    for _ in range(40):
        changes = {key: version(key) for key in rng.sample(ids, rng.randint(0, 6))}
        decided = {ordered(*rng.sample(ids, 2)): rng.choice((True, False))} if rng.random() < 0.15 else {}
        published |= Clusters(tables, rules).update(changes, decided).clusters
        records, decisions = {key: record for key, record in (records | changes).items() if record}, decisions | decided
        heads = {member: head for head, cluster in published.items() if cluster for member in cluster.members}
        assert heads == Batch(records.values(), rules).heads(decisions)
    Clusters(tables, rules).update(dict.fromkeys(ids), dict.fromkeys(decisions))
    assert not any(value is not None for _, value in tables.rows())


def test_the_file_command_joins_copies(tmp_path, capsys):
    rng = random.Random(1)
    (path := tmp_path / "shops.ndjson").write_text("".join(json.dumps(near_copy(n, rng)) + "\n" for n in range(300)))
    assert run(["cluster", str(path)]) == 0
    assert [json.loads(line)["cluster"] for line in capsys.readouterr().out.splitlines()] == ["feed0:0"] * 300


def test_copies_that_an_earlier_release_left_apart_are_joined_at_the_start(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(Companies, "copy_key", lambda self, item: None)
        earlier.setattr("streams.stages.match.Match.revision", 0)
        with LocalSystem(tmp_path) as system:
            system.publish("objects", [SHOP | {"id": n} for n in range(70)])
            system.publish("reviews", [{"id": "r", "rating": 4, "object": SHOP}])
            system.settle()
            assert len(list(system.items("/v1/objects"))) == 70
    with LocalSystem(tmp_path) as system:
        system.publish("objects", [SHOP | {"id": "other", "address": "1 Elm Row"}])
        system.settle()
        cluster = system.find("objects", "0")
        assert (len(cluster["members"]), cluster["rating"]["count"]) == (70, 1)


@pytest.mark.slow
def test_a_company_keeps_its_rating_as_copies_come_and_go_on_kafka(live):
    rng = random.Random(2)
    events = [near_copy(n, rng) for n in range(1200)]
    live.publish(
        "reviews", [{"id": n, "rating": 4, "object": SHOP if n % 2 else {"name": SHOP["name"]}} for n in range(30)]
    )

    def current():
        live.settle()
        return [(len(cluster["members"]), cluster["rating"]["count"]) for cluster in live.items("/v1/objects")]

    for start, end in ((0, 60), (60, 61), (61, 1200)):
        live.publish("objects", events[start:end])
        assert current() == [(end, 30)]
    live.kill("worker-0")
    live.start("worker-0", "worker", storage={"data": str(live.folder / "restored")})
    live.publish("objects", [event | {"deleted": True} for event in events[:1100]])
    assert current() == [(100, 30)]
