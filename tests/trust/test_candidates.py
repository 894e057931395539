"""Verdicts: their names, their independence of order, and their cost."""

import random

import pytest

from ops.batch.deduplication import find_duplicates
from processors.duplicates import candidates
from processors.duplicates.buckets import REPRESENTATIVES
from processors.duplicates.rules import DuplicateRules
from processors.duplicates.sketch import sketch_of
from processors.duplicates.verdicts import compare
from processors.rules import RuleSet
from processors.state.table import Tables
from tests.support.prose import day, prose
from tests.support.systems import LocalSystem
from topics.internal.requests import Request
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
TURKISH = "Çay bahçesinde oturduk, gözlemesi sıcacıktı, İzmir körfezine bakan masalar öğleden sonra gölgede kalıyor"
RUSSIAN = "Вареники с вишней принесли остывшими. Наверху есть терраса, откуда хорошо видно старую пристань и баржи"
REPLIES = [
    f". Response from the owner: {prose(9)}",
    f". Dear guest, {prose(9)}",
    f"\nОфициальный ответ\n{RUSSIAN} {RUSSIAN[::-1]}",
    f" Degerli misafirimiz, {TURKISH} {TURKISH[::-1]}".replace(" ", ". ", 1),
    f" 宾馆反馈2008年8月14日：{CHINESE}",
]
CLICHES = [
    "Great food, friendly staff and very reasonable prices, we will definitely be coming back again soon!",
    "Очень вкусно, быстрая доставка, вежливый персонал, всем рекомендую, обязательно закажем ещё раз",
    "Urun cok guzel, hizli kargo, saticiya tesekkur ederim, herkese tavsiye ederim",
    "味道很好，送餐很快，服务态度也很好，下次还会再来，推荐",
]


def sketch(review):
    return sketch_of(review, RULES)


def request(key, review):
    return Request("review", key, "sketch", 0, 0, review and pack(sketch(review)))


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
        ({"text": TURKISH}, {"text": TURKISH.translate(str.maketrans("çğıöşüÇİ", "cgiosuCI"))}, "exact"),
        ({"text": RUSSIAN}, {"text": RUSSIAN.translate(str.maketrans("аеорсухВН", "aeopcyxBH"))}, "exact"),
        ({}, {"text": TEXT.translate(str.maketrans("aeopc", "аеοрс"))}, "exact"),
        (
            {"text": CHINESE},
            {"text": CHINESE.translate(str.maketrans("们带边饭馆鱼鲜还见车远钟", "們帶邊飯館魚鮮還見車遠鐘"))},
            "exact",
        ),
        *(({"text": prose(1, 12) + reply}, {"text": prose(2, 12) + reply}, None) for reply in REPLIES),
        *(({"text": TEXT + reply}, {}, "exact") for reply in REPLIES),
        ({"text": f"My hotel response was {TEXT}"}, {}, "near"),
        ({"reply": prose(9), "text": prose(1, 12)}, {"reply": prose(9), "text": prose(2, 12)}, None),
        *(({"text": cliche}, {"text": cliche}, None) for cliche in CLICHES),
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
    found, limits = {}, RULES.get(DuplicateRules).reviews
    for n, (_, key, own) in enumerate(ranked):
        buckets = ([m for m in range(n) if bucket in ranked[m][2].keys] for bucket in own.keys)
        earlier = sorted({m for bucket in buckets for m in bucket[:REPRESENTATIVES]})
        found[key] = next((ranked[m][1] for m in earlier if compare(own, ranked[m][2], limits)), None)
    return found


@pytest.mark.parametrize("seed", range(10))
def test_any_history_gives_the_verdicts_of_the_texts_that_stand(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(candidates, "SLICE", 3)
    rng, current, blocks = random.Random(seed), {}, [prose(n, 20) for n in range(5)]
    with LocalSystem(tmp_path, partitions=rng.randint(1, 5)) as system:
        for step in range(120):
            for key in map(str, rng.choices(range(50), k=rng.choice((1, 1, 6)))):
                text = " ".join([*rng.sample(blocks, rng.randint(1, 3)), prose(rng.random(), rng.choice((0, 70)))])
                event = {"id": key, "text": text, "published_at": day(rng.randint(1, 9))}
                current[key] = Review(**event) if rng.random() < 0.8 else None
                system.runner.publish("review", [event if current[key] else {"id": key, "deleted": True}])
            for _ in range(rng.choice((0, 2, 10, 40))):
                system.runner.step(rng)
            if step % 20 == 19:
                system.runner.settle(rng)
                found = {review["id"]: review["duplicate_of"] for review in system.items("/v1/reviews")}
                assert found == plain_verdicts({key: review for key, review in current.items() if review})


@pytest.mark.parametrize("order", [1, -1])
def test_a_flood_costs_linear_work_whichever_end_comes_first(order, monkeypatch):
    monkeypatch.setattr(candidates, "SLICE", 10)
    index, body, found = candidates.CandidateIndex(Tables()), request("", Review(id="", text=TEXT)).body, []
    for n in range(1000)[::order]:
        found += index.update([Request("review", f"{n:04}", "sketch", 0, 0, body)])
        found += index.sweep()
    while index.sweeping:
        found += index.sweep()
    last = {asked.id: earlier for asked, earlier in found}
    assert [earlier[0][-4:] for earlier in last.values() if earlier] == ["0000"] * 999
    assert len(found) < 20 * 1000
    assert max(len(earlier) for _, earlier in found) == REPRESENTATIVES
