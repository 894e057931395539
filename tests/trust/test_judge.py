"""Verdicts: their names, their independence of order, and their cost."""

import random

import pytest

from ops.batch.deduplication import find_duplicates
from processors.duplicates import judge as judging
from processors.duplicates.buckets import LEADERS
from processors.duplicates.rules import DuplicateRules
from processors.duplicates.sketch import sketch_review
from processors.duplicates.verdicts import compare
from processors.rules import RuleSet
from processors.state.table import Tables
from processors.text.arrays import tokenize
from tests.support.prose import day, prose
from topics.internal.parts import Part
from topics.objects import Mention
from topics.packing import pack
from topics.reviews import Review

RULES = RuleSet()
TEXT = prose(1, 60)
WORDS = TEXT.split()
PRAISE = "{0} is the best place in town and I tell all my friends that {0} is the one"
CHINESE = (
    "我们周末带孩子去了湖边的小饭馆，老板推荐的清蒸鱼很新鲜，窗外还能看见落日，只是停车的地方太远，走了十多分钟才到"
)


def sketch(review):
    return sketch_review(review, tokenize(review.full_text), RULES)


def part(key, review):
    return Part("review", key, "sketch", 0, 0, review and pack(sketch(review)))


def about(name, text=TEXT, **fields):
    return {"text": text, "object": Mention(name=name), **fields}


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ({}, {"text": TEXT.upper().replace(" ", ", ", 3)}, "exact"),
        ({}, {"text": " ".join([*WORDS[:30], "quince", *WORDS[31:]])}, "near"),
        ({}, {"text": " ".join(WORDS[40:] + WORDS[:40])}, "near"),
        ({}, {"text": f"{prose(2, 60)} {TEXT}"}, "copied"),
        ({}, {"text": " ".join(WORDS[20:45])}, "copied"),
        ({"text": CHINESE}, {"text": CHINESE.replace("孩子", "父母")}, "near"),
        ({"author_id": "7"}, {"author_id": "7"}, "cross_post"),
        ({"author_id": "7", "source": "a"}, {"author_id": "7", "source": "b"}, "exact"),
        ({"author": "Guest"}, {"author": "Guest"}, "exact"),
        (about("Blue Heron"), about("Copper Fox"), "template"),
        (about("Blue Heron"), about("Blue Heron Cafe"), "exact"),
        (about("Elm", PRAISE.format("Elm")), about("Old Copper Fox", PRAISE.format("Old Copper Fox")), "template"),
        (about("Elm", "Great food!", author_id="7"), about("Elm", "great food", author_id="7"), "cross_post"),
        (about("Elm", "Great food!", author_id="7"), about("Elm", "Great food!", author_id="8"), None),
        (about("Elm", "Great food!", author_id="7"), about("Fox", "Great food!", author_id="7"), None),
        ({"text": "非常好吃，送餐很快"}, {"text": "非常好吃，送餐很快"}, None),
        ({}, {"text": prose(2, 60)}, None),
        ({"text": prose(3, 20)}, {"text": f"{prose(4, 200)} {prose(3, 20)}"}, None),  # a quotation
    ],
)
def test_the_relation_is_named(tmp_path, first, second, relation):
    later = Review(**{"id": "a", "text": TEXT, "published_at": day(2)} | second)
    earlier = Review(**{"id": "b", "text": TEXT, "published_at": day(1)} | first)
    found = {key: (v.original, v.relation) for key, v in find_duplicates([later, earlier], RULES, tmp_path).items()}
    assert found == ({"a": ("b", relation)} if relation else {})


def plain_verdicts(reviews):
    ranked = sorted((sketch(review).precedence, key, sketch(review)) for key, review in reviews.items())
    found = {}
    for n, (_, key, own) in enumerate(ranked):
        leaders = {m for bucket in own.keys for m in [m for m in range(n) if bucket in ranked[m][2].keys][:LEADERS]}
        originals = [
            ranked[m][1] for m in sorted(leaders) if compare(own, ranked[m][2], RULES.get(DuplicateRules).reviews)
        ]
        found[key] = originals[0] if originals else None
    return found


@pytest.mark.parametrize("seed", range(10))
def test_any_history_gives_the_verdicts_of_the_texts_that_stand(seed, monkeypatch):
    monkeypatch.setattr(judging, "SLICE", 3)
    rng, judge, current, told = random.Random(seed), judging.Judge(Tables(), RULES), {}, {}
    blocks = [prose(n, 20) for n in range(5)]
    for step in range(120):
        batch = []
        for key in map(str, rng.choices(range(50), k=rng.choice((1, 1, 6)))):
            text = " ".join([*rng.sample(blocks, rng.randint(1, 3)), prose(rng.random(), rng.choice((0, 70)))])
            current[key] = (
                Review(id=key, text=text, published_at=day(rng.randint(1, 9))) if rng.random() < 0.8 else None
            )
            batch.append(part(key, current[key]))
        answers = judge.update(batch)
        while judge.sweeping and (step % 20 == 19 or rng.random() < 0.5):
            answers += judge.sweep()
        told |= {asked.id: verdict and verdict.original for asked, verdict in answers}
        if step % 20 == 19:
            assert told == dict.fromkeys(current) | plain_verdicts({k: r for k, r in current.items() if r})


@pytest.mark.parametrize("order", [1, -1])
def test_a_flood_costs_linear_work_whichever_end_comes_first(order, monkeypatch):
    compared = []
    monkeypatch.setattr(judging, "SLICE", 10)
    monkeypatch.setattr(judging, "compare", lambda *pair: compared.append(1) or compare(*pair))
    judge, body = judging.Judge(Tables(), RULES), part("", Review(id="", text=TEXT)).body
    for n in range(1000)[::order]:
        judge.update([Part("review", f"{n:04}", "sketch", 0, 0, body)])
        judge.sweep()
    while judge.sweeping:
        judge.sweep()
    assert [verdict.original for _, verdict in judge.verdicts.scan()] == ["0000"] * 999
    assert len(compared) < 20 * 1000
