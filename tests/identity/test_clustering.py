import math
import random

import pytest

from ops.batch.matching import fitted
from ops.bench.harness.companies import labelled_companies
from processors.matching.batch import Batch
from processors.matching.clustering.clusters import Clusters
from processors.matching.clustering.grouping import Component, group, ordered
from processors.matching.features import COMPANY, PRODUCT
from processors.matching.kinds.company import Companies
from processors.matching.rules import MatchingRules, Model, Split
from processors.matching.scoring.model import Scorer, bundled_model
from processors.rules import RuleSet, parse_rules
from processors.state.table import Tables
from topics.errors import Refused
from topics.objects import read_object

RULES = RuleSet().get(MatchingRules)


def shop(key, name="Lantern Bakery", **fields):
    return read_object({"id": str(key), "name": name, "country": "US", **fields})


def test_one_weak_pair_does_not_join_two_large_clusters():
    left, right = "abcd", "wxyz"
    matches = {(a, b): 0.95 for side in (left, right) for a in side for b in side if a < b} | {("d", "w"): 0.6}
    found = group(Component({key: shop(key) for key in left + right}, matches), lambda pairs: [0.1] * len(pairs), RULES)
    assert sorted("".join(sorted(members)) for members in found) == [left, right]


def test_a_vague_record_does_not_bridge_two_branches():
    branches = [shop(n, address=a, phone="503 555 0142") for n, a in enumerate(("12 Quarry St", "480 Alder Ave"))]
    heads = fitted([*branches, shop("vague", phone="503 555 0142")], RuleSet())[1]
    assert heads["0"] != heads["1"]


def test_frequent_words_and_shared_phones_are_learnt():
    names = random.Random(0)
    records = [
        shop(n, f"Municipal {names.getrandbits(30):x}", address=f"{n + 1} Quarry St", phone="503 555 0142")
        for n in range(50)
    ]
    batch, heads = fitted(records, RuleSet())
    statistics = batch.rules.get(MatchingRules).statistics["company/US"]
    assert (statistics.words, statistics.phones) == ({"municipal": 50}, {"5550142": 50})
    assert len(set(heads.values())) == 50


def test_branches_that_share_one_name_and_phone_cost_no_pairs(monkeypatch):
    compared, scores = [], Companies.scores
    monkeypatch.setattr(Companies, "scores", lambda self, pairs: compared.extend(pairs) or scores(self, pairs))
    records = [shop(n, address=f"{n + 1} Quarry St", phone="503 555 0142") for n in range(3000)]
    live = Clusters(Tables(), RuleSet())
    fitted(records, RuleSet())
    for start in range(0, len(records), 50):
        live.update({record.id: record for record in records[start : start + 50]}, {})
    assert len(compared) <= RULES.company.block_cap**2
    assert live.largest == 1


def test_generated_feeds_come_out_as_their_companies():
    labelled = [(company, read_object(event)) for company, event in labelled_companies(1500, 3)]
    heads = fitted([record for _, record in labelled], RuleSet())[1]
    companies, mixed = {company for company, _ in labelled}, {(heads[r.id], company) for company, r in labelled}
    assert len(mixed) - len(set(heads.values())) < 0.01 * len(companies)
    assert len(mixed) - len(companies) < 0.08 * len(companies)


@pytest.mark.parametrize("seed", range(8))
def test_incremental_clusters_equal_those_from_scratch(seed, monkeypatch):
    monkeypatch.setattr("processors.matching.blocking.index._INLINE", 3)
    monkeypatch.setattr("processors.matching.linking.mentions._INLINE", 3)
    rng, ids = random.Random(seed), [f"o{n:02}" for n in range(24)]
    rules = RuleSet({"matching": {"largest_cluster": 6, "company": {"block_cap": rng.choice((3, 5, 60))}}})
    tables, records, decisions, published = Tables(), {}, {}, {}
    live = Clusters(tables, rules)

    def random_shop(key):
        fields = {
            "address": rng.choice(["12 Quarry St", "12 Quarry Street", "14 Quarry St", "Quarry St", None]),
            "phone": rng.choice(["503 555 0142", "503 555 0177", []]),
            "country": rng.choice(["US"] * 6 + ["CA"]),
        }
        return shop(key, rng.choice(["Lantern Bakery", "Lantern", "Lantern Heron", "Heron Bakery"]), **fields)

    for _ in range(40):
        changes = {key: random_shop(key) if rng.random() < 0.75 else None for key in rng.sample(ids, rng.randint(0, 4))}
        decided = {ordered(*rng.sample(ids, 2)): rng.choice((True, False))} if rng.random() < 0.3 else {}
        decided |= {rng.choice(sorted(decisions)): None} if decisions and rng.random() < 0.1 else {}
        published |= live.update(changes, decided).clusters
        records = {key: record for key, record in (records | changes).items() if record}
        decisions = {pair: same for pair, same in (decisions | decided).items() if same is not None}
        heads = {member: head for head, cluster in published.items() if cluster for member in cluster.members}
        assert heads == Batch(records.values(), rules).heads(decisions)
    live.update(dict.fromkeys(ids), dict.fromkeys(decisions))
    assert not any(value is not None for _, value in tables.rows())


@pytest.mark.parametrize(
    "model",
    [
        "bias = -5\nweights = { phone_same = 10 }",
        'trees = [{ if = "phone_same", above = 0.5, then = 5, else = -5 }]',
    ],
)
def test_a_rule_set_compares_by_weights_or_by_a_tree(model):
    rules = parse_rules(f"[matching.company.model]\n{model}".encode())
    records = [shop("a", "Heron", phone="503 555 0142"), shop("b", phone="503 555 0142"), shop("c", "Heron")]
    assert fitted(records, rules)[1] == {"a": "a", "b": "a", "c": "c"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[matching.company]\nthreshold = 2", "matching.company.threshold"),
        ("[matching.company]\ntreshold = 0.5", "treshold"),
        ("[matching.company.model.weights]\nfax_same = 1", "company.model: there is no feature 'fax_same'"),
    ],
)
def test_a_broken_rule_set_is_refused_with_its_key(text, named):
    with pytest.raises(Refused, match=named):
        parse_rules(text.encode())


@pytest.mark.parametrize(
    "fields", [{"lat": 0, "lon": 0}, {"lat": "north", "lon": 3}, {"lat": 91, "lon": 3}, {"lat": 5}]
)
def test_bad_coordinates_are_ignored_with_a_warning(fields):
    record = shop(1, phone=["n/a", "503 555 0142"], **fields)
    assert (record.lat, record.lon, record.phone) == (None, None, ["503 555 0142"])
    assert [warning[:3] for warning in record.warnings] == ["pho", "lat"]


@pytest.mark.parametrize("seed", range(3))
def test_any_text_can_be_clustered_and_linked(seed):
    rng = random.Random(seed)
    pieces = [
        *"()-/#.,№'İß²٣号市路 \t\u0301\0",
        "12",
        "0",
        "д.",
        "к2",
        "Mah.",
        "No:",
        "ooo",
        "5 л",
        "ste",
        "2015",
        "II",
    ]

    def text():
        return "".join(rng.choices(pieces, k=rng.randint(1, 6)))

    records = [
        read_object(
            {"id": str(n), "name": rng.choice("-x(") + text(), "kind": rng.choice(["company"] * 3 + ["product", "car"])}
            | {"country": rng.choice(["RU", "TR", "CN", "US", "DE"]), "phone": "5550142" + text()}
            | {field: text() for field in ("address", "city", "url", "category", "make", "generation", "aliases")}
        )
        for n in range(150)
    ]
    batch, heads = fitted(records, RuleSet())
    assert heads.keys() == {record.id for record in records}
    for record in records:
        record.id = None
        assert batch.link(record, heads)[0] in (None, *heads)


@pytest.mark.parametrize(("kind", "features"), [("company", COMPANY), ("product", PRODUCT)])
def test_the_scoring_kernel_agrees_with_walking_each_tree(kind, features):
    rng, trees = random.Random(1), bundled_model(kind).trees
    model = Model(0.3, {name: rng.uniform(-1, 1) for name in rng.sample(list(features), 5)}, trees)

    def walk(row):
        values = dict(zip(features, row, strict=True))
        odds = model.bias + sum(weight * values[name] for name, weight in model.weights.items())
        for node in trees:
            while isinstance(node, Split):
                node = node.then if values[node.feature] > node.above else node.otherwise
            odds += node
        return 1 / (1 + math.exp(-odds))

    rows = [[rng.choice((0, 1, True, rng.random())) for _ in features] for _ in range(300)]
    assert Scorer(model, features).scores(rows) == pytest.approx(list(map(walk, rows)), abs=1e-4)
