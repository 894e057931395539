import random
import threading

import pytest

from sinks import embedded
from tests.search.fed import FedSystem, cluster, review
from topics.internal.links import PageSignals
from topics.pages import PageDocument
from topics.reviews import Aspect


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with FedSystem(tmp_path_factory.mktemp("shop")) as system:
        system.put(
            review("cold", "Cold soup and a rude waiter", rating=1, source="a", object_id="x", sentiment=-0.8,
                   published_at="2024-01-31T23:00:00Z", aspects=[Aspect("service", "negative")]),
            review("warm", "The soup was warm, the beer cold", rating=8, best=10, source="b", object_id="x",
                   sentiment=0.6, published_at="2024-02-01T00:00:00Z"),
            review("title", "Nothing to add", title="Soup", rating=5, source="a", object_id="y"),
            review("spam", "Buy soup", status="spam"),
            review("ru", "Ёлки у входа и вкусные пельмени", lang="ru"),
            review("tr", "IŞIKLAR güzeldi, yemekleri İstanbul'da çok beğendik"),
            review("zh", "这家餐厅的服务很好，面条好吃"),
            review("html", '<script>alert("quince")</script> & ' + "filler " * 60 + "last medlar"),
            cluster("x", "Blue Heron", members=["x", "x2"], city="İzmir", category=["Cafe", "Bar"],
                    lat=38.42, lon=27.14),
            cluster("y", "Heron Grill", city="izmir", category=["Bar"], lat=38.5, lon=27.14),
            cluster("z", "Lada Niva", kind="car", attributes={"year": "2011", "make": "Lada"}),
        )  # fmt: skip
        yield system


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("waiters", "cold"),
        ("елка", "ru"),
        ("ВКУСНЫХ пельменей", "ru"),
        ("ışık", "tr"),
        ("isiklar", "tr"),
        ("yemeği", "tr"),
        ("istanbul guzel", "tr"),
        ('"cok begendik"', "tr"),
        ("好吃的面条", "zh"),
        ("面", "zh"),
        ('"服务很好"', "zh"),
        ('"很好服务"', ""),
        ("好人", ""),
        ("ＳＯＵＰ", "cold title warm"),
        ('"cold soup"', "cold"),
        ('"soup nothing"', ""),
        ("+beer soup", "warm"),
        ("+beer +waiter", ""),
        ("soup -beer", "cold title"),
        ('soup -"cold soup"', "title warm"),
        ("title:soup", "title"),
        ("soup source:a", "cold title"),
        ("soup -source:a", "warm"),
        ("soup -status:hidden", "cold title warm"),
        ("rating:4..", "title warm"),
        ("object_id:x2", "cold warm"),
        ("note:waiter", "cold"),
        ("rating:waiter", "cold"),
        ('a 12" (waiter] - 5" tall', "cold"),
        ("?!", ""),
    ],
)
def test_what_a_query_finds(shop, q, expected):
    assert sorted(shop.ids(q)) == expected.split()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"q": "soup beer", "match": "all"}, "warm"),
        ({"object": "x2"}, "warm cold"),
        ({"object": "nobody"}, ""),
        ({"rating": "..4", "sort": "rating"}, "cold warm"),
        ({"date": "2024-01"}, "cold"),
        ({"date": "2024-02-01..2024"}, "warm"),
        ({"sentiment": "negative"}, "cold"),
        ({"sentiment": "0..1"}, "warm"),
        ({"lang": "ru"}, "ru"),
        ({"filter": "criticised:service"}, "cold"),
        ({"q": "soup", "status": "spam"}, "spam"),
        ({"q": "soup", "sort": "published_at"}, "cold warm title"),
        ({"q": "soup", "sort": "-published_at"}, "warm cold title"),
        ({"type": "object", "q": "heron", "sort": "-rating"}, "y x"),
        ({"type": "object", "filter": "reviews:2.."}, "x"),
        ({"type": "object", "filter": "category:cafe"}, "x"),
        ({"type": "object", "filter": "year:2010..2012"}, "z"),
        ({"type": "object", "near": "38.51,27.14"}, "y x"),
        ({"type": "object", "near": "38.42,27.14", "radius_km": 8}, "x"),
    ],
)
def test_filters_and_orders(shop, query, expected):
    assert shop.ids(**query) == expected.split()


def test_conditions_on_one_field_are_alternatives(shop):
    found = shop.request("GET", "/v1/search?filter=stars:1&filter=stars:4&filter=source:a&source=b")
    assert [hit["id"] for hit in found["hits"]] == ["warm", "cold"]


def test_a_word_in_a_title_outranks_one_in_a_text(shop):
    assert shop.ids("soup")[0] == "title"


def test_facets_count_every_match_and_join_spellings(shop):
    assert shop.ask(type="object", facets="category,city", limit=1)["facets"] == {
        "category": [{"value": "Bar", "count": 2}, {"value": "Cafe", "count": 1}],
        "city": [{"value": "izmir", "count": 2}],
    }


def test_a_hit_has_its_fields_rating_and_distance(shop):
    hit = shop.ask("blue", type="object", near="38.5,27.14")["hits"][0]
    assert (hit["fields"]["name"], hit["rating"]["average"]) == ("Blue Heron", 2.5)
    assert hit["distance_km"] == pytest.approx(8.9, abs=0.01)


@pytest.mark.parametrize(
    ("q", "part"),
    [
        ("quince", "&lt;script&gt;alert(&quot;<mark>quince</mark>&quot;)&lt;/script&gt; &amp; filler"),
        ("medlars", "filler last <mark>medlar</mark>"),
        ('"cold soup"', "<mark>Cold soup</mark> and"),
        ("елки", "<mark>Ёлки</mark> у"),
        ("isik", "<mark>IŞIKLAR</mark> g"),
        ("服务", "的<mark>服务</mark>很"),
    ],
)
def test_a_snippet_marks_the_match_and_escapes_the_rest(shop, q, part):
    snippet = shop.ask(q)["hits"][0]["snippet"]
    assert part in snippet
    assert len(snippet) < 300


def test_no_text_is_a_syntax_error_and_every_explanation_adds_up(shop):
    rng, pieces = (
        random.Random(1),
        [*'"“”+-:()[]\\*. ', " ", "soup", "title:", "rating:", "好吃", "вкусный", "yemek", "4"],
    )
    for q in ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(150)] + ["вкусный суп, " * 300]:
        for hit in shop.ask(q, explain="true")["hits"]:
            assert sum(reason["score"] for reason in hit["explanation"]) == pytest.approx(hit["score"]), q


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("filter", "colour:red"),
        ("filter", "rating"),
        ("rating", "5..1"),
        ("rating", "nan"),
        ("date", "2024-13"),
        ("sort", "text"),
        ("sort", "distance"),
        ("facets", "text"),
        ("near", "91,0"),
        ("radius_km", "3"),
        ("cursor", "nonsense"),
        ("limit", "1001"),
        ("type", "shop"),
        ("q", "x" * 4001),
        ("colour", "red"),
    ],
)
def test_a_bad_parameter_is_named(shop, parameter, value):
    assert f"{parameter}: " in shop.refusal("/v1/search", **{parameter: value})


def test_a_cursor_belongs_to_its_query(shop):
    assert "other words" in shop.refusal("/v1/search", q="beer", cursor=shop.ask("soup", limit=1)["next"])


def test_a_search_that_runs_out_of_time_says_so(tmp_path):
    with FedSystem(tmp_path, search={"seconds": 1e-9}) as system, pytest.raises(Exception, match="took more than"):
        system.ask("soup")


def test_short_searches_go_on_while_long_ones_queue(shop, monkeypatch):
    began, released, search = threading.Event(), threading.Event(), embedded.search

    def slow(snapshot, request, *rest):
        if len(request.text) > 1000:
            began.set()
            released.wait(120)
        return search(snapshot, request, *rest)

    monkeypatch.setattr(embedded, "search", slow)
    heavy = [threading.Thread(target=shop.ask, args=("soup " * 300,)) for _ in range(8)]
    for thread in heavy:
        thread.start()
    began.wait(120)
    assert shop.ids("waiter") == ["cold"]
    assert all(thread.is_alive() for thread in heavy)
    released.set()
    for thread in heavy:
        thread.join()


def test_sorted_pages_neither_skip_nor_repeat_while_writes_go_on(fed):
    rng, seen, cursor = random.Random(3), [], {}
    steady = [review(f"s{n}", "soup", rating=rng.choice((None, 1, 3, 5))) for n in range(60)]
    fed.put(*steady)
    while cursor is not None:
        page = fed.ask("soup", sort="-rating", limit=7, **cursor)
        seen += [hit["id"] for hit in page["hits"] if hit["id"].startswith("s")]
        cursor = page["next"] and {"cursor": page["next"]}
        edited = rng.choice(steady)
        fed.put(review(edited.id, "soup again", rating=edited.rating), review(f"n{len(seen)}", "soup", rating=3))
        fed.index.maintain()
    assert sorted(seen) == sorted(one.id for one in steady)


def test_anchors_and_rank_lift_a_page_whenever_they_come(fed):
    early, late, plain = (f"http://{name}.test/" for name in ("early", "late", "plain"))
    fed.signal({early: PageSignals(0.9, ["best marmalade", "shop"])})
    fed.put(*(PageDocument(id=url, text="quince jam") for url in (early, late, plain)))
    fed.signal({late: PageSignals(0.4, [])})
    assert fed.ids("jam", type="page") == [early, late, plain]
    assert (fed.ids("marmalade", type="page"), fed.ids('"marmalade shop"', type="page")) == ([early], [])
    hit = fed.ask("jam", type="page", explain="true")["hits"][0]
    assert [reason["kind"] for reason in hit["explanation"]] == ["word", "boost"]
    assert sum(reason["score"] for reason in hit["explanation"]) == pytest.approx(hit["score"])
    fed.signal({early: None})
    assert (fed.ids("marmalade", type="page"), fed.ids("jam", type="page")[0]) == ([], late)


def test_a_turkish_text_gains_nothing_from_being_the_only_one(fed):
    fed.put(*(review(f"en{n}", "pizza pasta") for n in range(5)), review("tr", "pizza güzel", lang="tr"))
    scores = [hit["score"] for hit in fed.ask("pizza")["hits"]]
    assert scores == pytest.approx([scores[0]] * 6)
