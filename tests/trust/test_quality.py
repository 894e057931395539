"""Each check, with texts that trip it and near misses that do not."""

import random
from collections import Counter

import pytest

from processors.quality.bursts import AuthorBursts, Posting
from processors.records.analysis import analyze_all
from processors.rules import RuleSet
from processors.state.table import Tables
from topics.errors import Refused
from topics.internal.requests import Request
from topics.objects import Mention
from topics.packing import pack
from topics.reviews import Review

TRIPS = {
    "gibberish": [
        "asdfghjkl qwerty",
        "sdkjfhskdjfh wkjrhwkj",
        "фывапролдж йцукен",
        "aaaaaaaaaaaa",
        "啊啊啊啊啊啊啊啊啊啊啊啊",
        "龘靐齉爩鱻麤龗灪",
    ],
    "repetition": ["very good " * 10, "不错" * 12],
    "link": ["More at https://cheap.test/x", "see WWW.cheap.test", "мой тг t.me/somebody", "详情见http://cheap.test"],
    "phone": [
        "Ring +44 20 7946 0000",
        "(503) 555-0100",
        "тел 8 (900) 000-00-00",
        "0500 000 00 00 numaram",
        "电话13800000000",
        "whatsapp 9000000000",
    ],
    "advertising": [
        "Buy now at cheap.com",
        "Заработок дома, пишите в @somebody",
        "Deneme bonusu için bedava.xyz",
        "兼职刷单加微信abc12345",
    ],
    "profanity": ["What a FUCKING mess", "Полный пиздец", "siktir git", "他妈的太慢了"],
}
NEAR_MISSES = [
    "Mmmmm, sooooo goooood!!!",
    "ok",
    "Strengths: rhythms, twelfths",
    "Typewriter repertoire",
    "Всплеск чувств, взгляд",
    "Szczebrzeszyn, chrząszcz brzmi w trzcinie",
    "赞赞赞赞赞赞赞赞赞赞",
    "哈哈哈，这家店真的很好吃",
    "這家餐廳的服務非常親切",
    "Model XJ900 SKU KX-TG6811 works",
    "Good food, good staff, good prices, good music, good view, good beer",
    "Booked on hotels.com and it was fine.Me and my wife loved it",
    "Nice food.Come again.Online booking works",
    "The menu is at https://www.elm.test/menu",
    "Call them on +1 503 555 0199",
    "Order 13800000000 never came",
    "I called on 12.03.2024 14 times and paid 1 250 000",
    "Tracking says 4006381333931",
    "Buy now, you will not regret it",
    "Shiitake in Scunthorpe, a classic cocktail",
    "Три рубля, страхуйте хлеб, барсуки",
    "Sık sık geliriz, sıkıntı yok, götürdük",
    "他妈妈的菜很好，我操作很方便",
]


def analysed(text, rules=None):
    place = Mention(name="Elm", url=["https://elm.test"], phone=["(503) 555-0199"])
    return next(analyze_all([Review(id="r", text=text, object=place)], RuleSet(rules) if rules else DEFAULT))


DEFAULT = RuleSet()


@pytest.mark.parametrize(("check", "text"), [(check, text) for check, texts in TRIPS.items() for text in texts])
def test_a_check_trips(check, text):
    assert check in analysed(text).flags


@pytest.mark.parametrize("text", NEAR_MISSES)
def test_a_near_miss_trips_nothing(text):
    assert analysed(text).flags == []


@pytest.mark.parametrize(
    ("action", "outcome"),
    [
        ("off", ("published", [], [])),
        ("flag", ("published", ["profanity"], [])),
        ("hold", ("pending", ["profanity"], ["profanity"])),
        ("reject", ("spam", ["profanity"], ["profanity"])),
    ],
)
def test_the_rule_set_chooses_the_action(action, outcome):
    review = analysed("shit soup", {"quality": {"profanity": {"action": action}}})
    assert (review.status, review.flags, review.reasons) == outcome


def test_an_allowed_host_covers_its_subdomains_and_no_look_alike():
    rules = {"quality": {"link": {"allowed": ["photos.test"]}}}
    assert analysed("https://my.photos.test/1", rules).flags == []
    assert analysed("https://myphotos.test/1", rules).flags == ["link"]


def test_a_wrong_rule_is_refused_by_name():
    with pytest.raises(Refused, match=r"quality\.link\.action"):
        RuleSet({"quality": {"link": {"action": "ban"}}}).checked()


@pytest.mark.parametrize(
    ("count", "time", "fields", "flags"),
    [
        (31, "2024-01-01T10:{:02}:01Z", {"author_id": "7"}, ["author_burst"]),
        (30, "2024-01-01T10:{:02}:01Z", {"author_id": "7"}, []),
        (31, "2024-01-01T10:{:02}:01Z", {"author": "Guest"}, []),
        (31, "20{:02}-01-01T10:00:01Z", {"author_id": "7"}, []),
        (31, "2024-01-01T00:00:00Z", {"author_id": "7"}, []),
        (31, "2024-01-01T10:{:02}:01Z", {"author_id": "7", "object": Mention(id="elm")}, []),
        (
            31,
            "2024-01-01T10:{:02}:01Z",
            {"author_id": "7", "text": "We sat by the window and watched the boats go"},
            [],
        ),
    ],
)
def test_an_authors_burst_is_terse_reviews_of_too_many_objects_in_a_short_time(count, time, fields, flags):
    reviews = [Review(id=str(n), rating=5, published_at=time.format(n + 25), **fields) for n in range(count)]
    assert [review.flags for review in analyze_all(reviews, DEFAULT)] == [flags] * count


@pytest.mark.parametrize("seed", range(10))
def test_any_history_gives_the_bursts_of_a_plain_count(seed):
    rng, bursts, current, told = random.Random(seed), AuthorBursts(Tables()), {}, {}
    for _ in range(200):
        batch = []
        for key in map(str, rng.choices(range(40), k=rng.choice((1, 1, 5)))):
            posting = Posting(rng.choice((1, 2**64 - 1)), rng.randrange(-4, 6), 3, "hold", rng.randrange(6))
            current[key] = posting if rng.random() < 0.8 else None
            batch.append(Request("review", key, "author_burst", 0, 0, current[key] and pack(current[key])))
        told |= bursts.update(batch)
        live = {key: posting for key, posting in current.items() if posting}
        objects = Counter(
            (subject, span) for subject, span, _ in {(p.subject, p.span, p.object) for p in live.values()}
        )
        expected = {
            key
            for key, own in live.items()
            for step in (-1, 1)
            if objects[own.subject, own.span] + objects[own.subject, own.span + step] > 3
        }
        assert {key for key, action in told.items() if action} == expected
