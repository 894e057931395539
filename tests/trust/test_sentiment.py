"""Sentiment and aspects, and training them."""

import json
import random

import pytest

from processors.classifier.features import features_of
from processors.records.analysis import analyze_all
from processors.rules import RuleSet
from processors.sentiment.opinion import cued_odds, opinion
from processors.sentiment.rules import SentimentRules
from processors.text.arrays import tokenize
from tests.support.commands import molva, write
from tests.support.prose import prose
from topics.errors import Refused
from topics.objects import Mention
from topics.reviews import Aspect, Review

RULES = RuleSet()

PRAISE = """
Wonderful, I loved it | Not bad at all | No problems so far | We were not disappointed | Never had a problem with them
Can't complain | I can't recommend them enough | The room wasn't dirty or noisy | Got it today 👍😍 | 👍🏽 | ❤️ | Came :)
Отлично, всем советую | Недостатков нет | Нет нареканий | Проблем с доставкой не было | Ни разу не пожалела | Супер
They could not have been more friendly | No room for complaint | Недостатки не выявлены
Harika, çok beğendim | Hiç fena değil | fena degil | Hiçbir sorun yaşamadım | Pişman olmazsınız
非常好，很满意 | 没有任何问题 | 一点也不贵 | 没有让我失望 | 非常滿意 | 好
"""
COMPLAINTS = """
Not good at all, never again | Nobody was friendly or helpful | Isn’t worth it | I wouldn't call it clean
I have never been so disappointed | No taste, worst food | Don't waste your money | 👎👎👎 | Got it today 👎
Came :-( | Nothing works | Used to be good | Ни разу не привезли вовремя | Не очень
They never fixed the problem | They were not able to solve my issue
Ужасно, не советую | Ничего хорошего | Достоинств нет | Не могу сказать, что понравилось | Ужасный сервис ответа нет
Berbat, hiç beğenmedim | Hiç güzel değil | Tavsiye etmiyorum | Memnun kalmadım | Kimse yardımcı olmadı
太差了，再也不来 | 不是很干净 | 没有想象中好 | 没有一个人是热情的 | 服務態度很差
"""
NEITHER = """
I went there on Tuesday | We asked for the bill | I called them this morning | The parcel arrived on Monday
Заказали две пиццы и салат | Оплатил картой | Salı günü gittim | Kızım için aldım | 我是周二去的 | 房间在三楼
"""


def texts(listed):
    return [text.strip() for line in listed.strip().splitlines() for text in line.split("|")]


def analysed(text=None, rules=RULES, **fields):
    return next(analyze_all([Review(id="r", text=text, **fields)], rules))


@pytest.mark.parametrize("text", texts(PRAISE))
def test_praise_scores_positive(text):
    assert 0.3 < analysed(text).sentiment <= 1


@pytest.mark.parametrize("text", texts(COMPLAINTS))
def test_a_complaint_scores_negative(text):
    assert -1 <= analysed(text).sentiment < -0.3


@pytest.mark.parametrize("text", texts(NEITHER))
def test_a_text_that_says_nothing_either_way_scores_near_zero(text):
    assert abs(analysed(text).sentiment) < 0.2


def test_a_text_with_no_word_has_no_sentiment():
    assert (analysed("...").sentiment, analysed(None).aspects) == (None, [])


@pytest.mark.parametrize(
    "text",
    [
        "The food was great but the service was bad.",
        "The food was not bad, the staff were not friendly",
        "Food 👍, service 👎",
        "Еда вкусная, но обслуживание ужасное",
        "Yemekler harika ama servis çok kötü",
        "味道很好，但是服务太差了",
    ],
)
def test_an_aspect_takes_the_sentiment_of_its_clause(text):
    assert analysed(text).aspects == [Aspect("food", "positive"), Aspect("service", "negative")]


@pytest.mark.parametrize(
    ("pros", "cons"), [("Price", "Battery"), ("цена", "батарея"), ("fiyat", "batarya"), ("价格", "电池")]
)
def test_pros_are_praise_and_cons_a_complaint(pros, cons):
    assert analysed(pros=pros).sentiment > 0.3 > -0.3 > analysed(cons=cons).sentiment
    both = analysed(pros=pros, cons=cons)
    assert both.aspects == [Aspect("price", "positive"), Aspect("battery", "negative")]
    assert abs(both.sentiment) < 0.3


def test_a_heading_outweighs_the_words_under_it():
    assert analysed(cons="Great reviews made me expect more").sentiment < 0 < analysed(pros="Low noise").sentiment
    assert analysed(cons="No parking").aspects == [Aspect("location", "negative")]


@pytest.mark.parametrize(
    "none", ["None", "Nothing so far", "No problems at all", "Пока нет", "Недостатков не нашёл", "yok", "暂时没有", "-"]
)
def test_no_cons_are_no_complaint(none):
    assert analysed(pros="Price", cons=none, lang="en").sentiment > 0.3


@pytest.mark.parametrize("none", ["Nothing", "Их нет", "Достоинств нет", "无"])
def test_no_pros_are_no_praise(none):
    assert analysed(pros=none).sentiment < -0.3


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({}, "service room sound food"),
        ({"object": Mention(name="Elm", category=["Banks & Credit Unions"])}, "service"),
        ({"object": Mention(name="Elm", category=["банк"])}, "service"),
        ({"object": Mention(name="Elm Bank", kind="company")}, "service"),
        ({"object": Mention(name="Elm Bank", category=["hotel"])}, "service room food"),
        ({"object": Mention(name="Elm", kind="company", category=["florist"])}, "service food"),
        ({"object": Mention(name="Elm"), "kind": "company"}, "service room food"),
        ({"object": Mention(name="Power bank", category=["chargers"]), "kind": "Product"}, "service sound"),
        ({"kind": "film"}, "service room sound food"),
    ],
)
def test_aspects_follow_the_kind_and_category(fields, names):
    found = analysed("Kind staff, no room for complaint, sound advice and food for thought.", **fields)
    assert [aspect.name for aspect in found.aspects] == names.split()


def test_an_added_aspect_applies_to_everything():
    rules = RuleSet({"sentiment": {"aspects": {"warranty": {"en": "warranty"}}}})
    found = analysed("A great warranty", rules, object=Mention(name="Elm", category=["bank"]))
    assert found.aspects == [Aspect("warranty", "positive")]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "Service client catastrophique, compte bloqué depuis trois semaines."},
        {"text": "Super service", "lang": "de-AT"},
        {"text": "Das Essen war kalt und der Service sehr langsam", "lang": "und"},
    ],
)
def test_a_language_with_no_model_has_no_sentiment_or_aspects(fields):
    found = analysed(**fields)
    assert (found.sentiment, found.aspects) == (None, None)


def test_a_given_language_is_shown_as_given_and_picks_the_model():
    found = analysed("Great", lang="en-GB")
    assert (found.lang, found.sentiment > 0) == ("en-GB", True)


@pytest.mark.parametrize("seed", range(5))
def test_the_score_is_the_sum_that_training_assumes(seed):
    rng, language = random.Random(seed), RULES.get(SentimentRules).language("en")
    parts = [*texts(PRAISE + COMPLAINTS), ",", ".", "but", "not", "нет", "x" * 300]
    for _ in range(50):
        features = features_of(tokenize("a " + " ".join(rng.choices(parts, k=rng.randrange(8)))))
        known, gains = cued_odds(features, language)
        learnt = gains @ language.model.weights[features.slots] * language.model.scale / len(gains) ** 0.5
        assert opinion(features, language).lean == pytest.approx(known + learnt)


def analyse_file(capfd, tmp_path, rules, given):
    rows = [{"id": n, "text": text} for n, text in enumerate(given)]
    out = molva(capfd, "analyze", write(tmp_path / "new", rows), "--rules", rules)[1]
    return [json.loads(line) for line in out.splitlines()]


def test_training_learns_the_user_s_words_and_keeps_the_rest(tmp_path, capfd):
    rated = [
        {"id": n, "text": f"{prose(n, 3)} {'zorp' if n % 2 else 'blick'}", "rating": 9 if n % 2 else 2, "best": 10}
        | {"lang": "en"}
        for n in range(60)
    ]
    (base := tmp_path / "base.toml").write_text('[sources]\npriority = ["a"]')
    rules = tmp_path / "out.rules"
    assert molva(capfd, "train", "sentiment", write(tmp_path / "rated", rated), "--out", rules, "--rules", base)[0] == 0
    assert json.loads(rules.read_text())["sources"] == {"priority": ["a"]}
    rows = analyse_file(capfd, tmp_path, rules, ["the zorp", "the blick", "Отлично, советую", "Ужасно"])
    assert [row["sentiment"] > 0 for row in rows] == [True, False, True, False]
    assert list(rows[0]) == ["id", "lang", "sentiment", "aspects", "flags"]


def test_training_adds_a_language_and_leaves_out_strays(tmp_path, capfd):
    said = {5: ["war sehr lecker", "ist wirklich ausgezeichnet"], 1: ["war leider schlecht", "ist eine Katastrophe"]}
    things = ["Das Essen", "Die Suppe", "Der Kuchen", "Das Frühstück", "Die Vorspeise"]
    rated = [(f"{thing} {how}", stars) for thing in things for stars, own in said.items() for how in own]
    rows = [{"id": n, "text": text, "rating": stars} for n, (text, stars) in enumerate(rated)]
    rows.append({"id": "stray", "text": "La comida estaba fría y nadie nos atendió", "rating": 1})
    (base := tmp_path / "base.toml").write_text('[sentiment.aspects.food]\nde = "brot"')
    rules = tmp_path / "out.rules"
    status, _, err = molva(capfd, "train", "sentiment", write(tmp_path / "de", rows), "--out", rules, "--rules", base)
    assert (status, "Left out 0 positive and 1 negative texts in es" in err) == (0, True)

    given = ["Das Brot war sehr lecker", "Der Service war leider schlecht", "La sopa estaba muy buena", "Not bad"]
    good, bad, spanish, english = analyse_file(capfd, tmp_path, rules, given)
    assert good["sentiment"] > 0.3 > -0.3 > bad["sentiment"]
    assert (good["aspects"], bad["aspects"]) == ([{"name": "food", "polarity": "positive"}], [])
    assert (spanish["sentiment"], english["sentiment"]) == (None, analysed("Not bad").sentiment)


def test_training_on_praise_alone_says_what_is_missing(tmp_path, capfd):
    rated = write(tmp_path / "rated", [{"id": n, "text": prose(n), "rating": 5, "lang": "en"} for n in range(9)])
    status, _, err = molva(capfd, "train", "sentiment", rated, "--out", tmp_path / "out")
    assert (status, "9 positive and 0 negative" in err) == (2, True)


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ({"weights": "AAAA"}, "not a model"),
        ({"languages": {"de": "AAAA"}}, "not a model"),
        ({"words": {"prise": {"en": "fab"}}}, "no such list"),
        ({"words": {"praise": {"en": "(a|b|c)" * 30}}}, "forms"),
    ],
)
def test_broken_rules_are_refused(section, problem):
    with pytest.raises(Refused, match=problem):
        RuleSet({"sentiment": section}).checked()


def test_a_review_follows_the_category_of_its_cluster_however_it_is_linked(local):
    place = {"name": "Harbour Mutual", "address": "12 Elm Street", "city": "Portland", "phone": "+1 503 555 0100"}
    ways = {"id": {"id": "a:1"}, "name": place, "decided": {"name": "That one by the river"}}
    local.publish("objects", [place | {"source": "a", "id": "1", "country": "US"}])
    local.publish("reviews", [{"id": way, "text": "Great staff, great room", "object": ways[way]} for way in ways])
    local.settle()
    local.request("PUT", "/v1/reviews/decided/link", {"object_id": "a:1"})

    def aspects():
        local.settle()
        found = [local.find("objects", "a:1"), *(local.find("reviews", way) for way in ways)]
        names = [sorted(aspect["name"] for aspect in one["aspects"]) for one in found]
        assert names == [names[0]] * 4
        return names[0], sorted(local.search("", filter="praised:room"))

    assert aspects() == (["room", "service"], sorted(ways))
    other = place | {"source": "b", "id": "2", "country": "US"}  # only another member has the category
    local.publish("objects", [other | {"category": "bank"}])
    assert aspects() == (["service"], [])
    local.publish("objects", [other | {"category": "hotel"}])
    assert aspects() == (["room", "service"], sorted(ways))
    local.publish("objects", [{"source": "a", "id": "1", "country": "US", "category": "insurance"} | place])
    local.delete("objects", "b:2")
    assert aspects() == (["service"], [])


def test_aspects_fit_the_cluster_after_any_history(local):
    rng, categories = random.Random(1), RULES.get(SentimentRules).categories
    places = [
        {"name": name, "address": f"{n} Elm Street", "phone": f"+1 503 555 010{n}", "country": "US"}
        for n, name in enumerate(["Harbour Mutual", "Quince House"], 1)
    ]
    mentions = [*places, *({"id": f"{source}:1"} for source in "abc")]
    local.publish("reviews", [{"id": n, "text": "Great room", "object": one} for n, one in enumerate(mentions)])
    for _ in range(25):
        for source in rng.sample("abc", rng.randint(1, 2)):
            category = {"category": rng.choice([[], ["bank"], ["hotel"]])}
            fields = {"deleted": True} if rng.random() < 0.2 else rng.choice(places) | category
            local.publish("objects", [{"source": source, "id": "1"} | fields])
        local.settle()
        for review in local.items("/v1/reviews"):
            cluster = review["object_id"] and local.find("objects", review["object_id"])
            roomless = cluster and "room" in categories.excluded("company", cluster["category"], None)
            assert bool(review["aspects"]) != bool(roomless)
