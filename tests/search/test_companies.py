"""Finding companies: by every name, by their reviews, near a point, and in top lists."""

import pytest

from tests.search.fed import FedSystem, cluster, review
from topics.pages import PageDocument

HERE = "44.94,-123.03"


def at(key, name, kilometres, **fields):
    return cluster(key, name, lat=44.94 + kilometres / 111.2, lon=-123.03, **fields)


def rated(head, *stars):
    return [review(f"{head}{n}", rating=one, object_id=head) for n, one in enumerate(stars)]


def explained(system, q, **query):
    hits = system.ask(q, explain="true", **query)["hits"]
    for hit in hits:
        assert sum(reason["score"] for reason in hit["explanation"]) == pytest.approx(hit["score"])
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    return hits


def completed(system, q, **query):
    return [found["id"] for found in system.get("/v1/complete", q=q, **query)["objects"]]


def best(system, **query):
    return [found["id"] for found in system.get("/v1/best", **query)["items"]]


def test_a_company_is_found_by_each_of_its_names_and_the_present_one_leads(fed):
    fed.put(cluster("renamed", "Heron Grill", aliases=["Kowalski Foods", "HG"], former_names=["Copper Finch"]))
    fed.put(cluster("present", "Copper Finch"))
    assert fed.ask("kowalski", type="object")["hits"][0]["snippet"] == "<mark>Kowalski</mark> Foods, HG"
    assert fed.ids("copper finch", type="object") == ["present", "renamed"]
    assert (completed(fed, "kowa"), sorted(completed(fed, "copper f"))) == (["renamed"], ["present", "renamed"])
    assert fed.ids('"foods hg"', type="object") == []


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with FedSystem(tmp_path_factory.mktemp("lake")) as system:
        system.put(
            at("tavern", "Old Tavern", 1, city="Madison", category=["Bar", "Grill"], members=["tavern", "t2"]),
            at("diner", "Lake Diner", 30, city="Verona", category=["Diner", "Grill"]),
            cluster("named", "The Cheese Curds Stand of Dane County", city="Madison", category=["Bar"]),
            cluster("cafe", "Quiet Cafe", city="Madison", category=["Cafe"]),
            review("t1", "The cheese curds are squeaky", object_id="tavern", rating=5, source="a"),
            review(
                "t2",
                "Came for cheese curds, and stayed for a band that played until two",
                object_id="tavern",
                source="b",
            ),
            review("d1", "Fried cheese curds", object_id="diner", rating=4, source="a"),
            review("c1", "Good cheese", object_id="cafe", rating=3, source="b"),
            review("c2", "Buy cheese curds", object_id="cafe", status="spam"),
            review("stray", "Cheese curds somewhere"),
        )
        yield system


def test_a_company_is_found_by_what_its_published_reviews_say_and_a_name_leads(lake):
    named, tavern, diner = explained(lake, "cheese curds", type="object")
    assert [hit["id"] for hit in (named, tavern, diner)] == ["named", "tavern", "diner"]
    assert tavern["snippet"] == "The <mark>cheese</mark> <mark>curds</mark> are squeaky"
    assert (named["mentions"], tavern["mentions"]) == (
        None,
        {"count": 2, "review_id": "t1", "snippet": tavern["snippet"]},
    )
    assert [reason["kind"] for reason in diner["explanation"]] == ["mention", "mention"]


@pytest.mark.parametrize(
    ("q", "query", "expected"),
    [
        ("curds verona", {"match": "all"}, "diner"),
        ('"fried cheese"', {}, "diner"),
        ("sqeaky", {}, "tavern"),
        ("name:curds", {}, "named"),
        ("curds -tavern", {}, "named diner"),
        ("curds", {"filter": "category:grill"}, "tavern diner"),
    ],
)
def test_the_words_of_a_query_are_shared_between_a_company_and_a_review(lake, q, query, expected):
    assert [hit["id"] for hit in explained(lake, q, type="object", **query)] == expected.split()


def test_a_mention_follows_its_review(fed):
    fed.put(cluster("a", "Inn"), cluster("b", "Pub"), review("r", "Quince tart", object_id="a"))
    assert fed.ids("quince", type="object") == ["a"]
    fed.put(review("r", "Quince tart", object_id="b"))
    assert fed.ids("quince", type="object") == ["b"]
    fed.remove("object", "b")
    assert fed.ids("quince", type="object") == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"filter": "city:madison"}, "c1 t1 t2"),
        ({"q": "cheese category:Grill"}, "d1 t1 t2"),
        ({"filter": "-category:bar"}, "c1 d1 stray"),
        ({"near": HERE, "radius_km": 5}, "t1 t2"),
        ({"q": "curds", "near": HERE}, "d1 t1 t2"),
    ],
)
def test_reviews_are_filtered_by_their_company(lake, query, expected):
    assert sorted(lake.ids(**query)) == expected.split()


def test_reviews_are_counted_by_their_company(lake):
    assert lake.ask("curds", facets="object_id,city")["facets"] == {
        "object_id": [
            {"value": "tavern", "count": 2, "name": "Old Tavern"},
            {"value": "diner", "count": 1, "name": "Lake Diner"},
        ],
        "city": [{"value": "Madison", "count": 2}, {"value": "Verona", "count": 1}],
    }


def test_a_review_moves_with_its_company(fed):
    fed.put(cluster("a", "Inn", city="Omsk"), review("r", "Tea", object_id="a"))
    fed.put(cluster("a", "Inn", city="Tver"))
    assert (fed.ids(filter="city:Omsk"), fed.ids(filter="city:Tver")) == ([], ["r"])


@pytest.mark.parametrize(
    ("kind", "fields", "chosen"),
    [
        ("object", "city,category", ["city:Madison"]),
        ("object", "city,category", ["+category:Grill"]),
        ("object", "city,category", ["city:Madison", "+category:Grill", "+category:Bar"]),
        ("review", "source,object_id,city", ["source:a", "object_id:t2"]),
    ],
)
def test_a_facets_count_is_what_choosing_its_value_gives(lake, kind, fields, chosen):
    facets = lake.ask(type=kind, facets=fields, filter=chosen)["facets"]
    assert all(facets.values())
    for field, values in facets.items():
        for one in values:
            others = [given for given in chosen if not given.startswith(field)]
            clicked = f"{'+' * (field == 'category')}{field}:{one['value']}"
            assert lake.ask(type=kind, filter=[*others, clicked])["total"] == one["count"]


def test_the_chosen_fields_other_values_keep_their_counts(lake):
    found = lake.ask(type="object", facets="city", filter="city:Verona")
    assert (found["total"], [one["count"] for one in found["facets"]["city"]]) == (1, [3, 1])
    assert lake.request("GET", "/v1/search?type=object&filter=+category:bar&filter=+category:grill")["total"] == 1


def test_the_number_of_reviews_includes_those_without_stars(lake):
    hit, *others = lake.ask(type="object", filter="reviews:2")["hits"]
    assert (hit["id"], hit["rating"]["reviews"], hit["rating"]["count"], others) == ("tavern", 2, 1, [])


def test_near_blends_words_distance_and_rating(fed):
    fed.put(at("poor", "Osprey Pizza", 0.3), at("good", "Heron Pizza", 0.5), at("next-door", "Sandwich Stop", 0))
    fed.put(at("far", "Pizza", 15), at("farther", "Pizza Pizza", 47), *rated("poor", 1, 2, 1), *rated("good", 5, 5, 5))
    hits = explained(fed, "pizza", type="object", near=HERE)
    assert [hit["id"] for hit in hits] == ["good", "poor", "far", "farther"]
    assert [reason["term"] for reason in hits[0]["explanation"] if reason["kind"] == "boost"] == ["distance", "rating"]
    assert completed(fed, "piz", near=HERE, radius_km=20) == ["poor", "good", "far"]


def test_ratings_sort_by_their_bayesian_score_and_filter_by_their_mean(fed):
    fed.put(cluster("lucky", "Inn"), cluster("proven", "Inn"), *rated("lucky", 5), *rated("proven", *[5, 4] * 10))
    assert fed.ids(type="object", sort="-rating") == best(fed) == ["proven", "lucky"]
    assert fed.ids(type="object", rating="4.8..") == ["lucky"]


def test_a_top_list_near_a_point_gives_up_some_stars_for_distance(fed):
    fed.put(at("poor", "Inn", 0.1), at("good", "Inn", 2), at("far", "Inn", 60), cluster("nowhere", "Inn"))
    fed.put(*rated("poor", 2, 3), *rated("good", 5, 4, 5), *rated("far", *[5] * 9), *rated("nowhere", 5))
    assert (best(fed)[0], best(fed, near=HERE)) == ("far", ["good", "poor", "far"])
    assert [one["distance_km"] for one in fed.get("/v1/best", near=HERE, radius_km=5)["items"]] == [2, 0.1]
    assert "radius_km: needs near" in fed.refusal("/v1/best", radius_km=5)


def test_a_closed_company_keeps_its_page_leaves_the_lists_and_ranks_last(fed):
    fed.put(
        at("closed", "Heron", 0, closed=True), at("shut", "Heron Inn", 1, closed=True), at("open", "Old Heron Inn", 9)
    )
    fed.put(*rated("closed", 5, 5, 5), *rated("open", 1))
    assert fed.find("objects", "closed")["rating"]["count"] == 3
    assert best(fed) == completed(fed, "her") == ["open"]
    assert [hit["fields"]["closed"] for hit in explained(fed, "heron", type="object")] == [False, True, True]
    for query in ({"q": "heron"}, {"sort": "-rating"}, {"near": HERE}, {}):
        found, cursor = [], None
        for _ in range(3):
            page = fed.ask(type="object", limit=1, cursor=cursor, **query)
            found, cursor = [*found, page["hits"][0]["id"]], page["next"]
        assert (found, cursor) == (["open", "closed", "shut"], None)
    assert fed.ids(type="object", filter="closed:false") == ["open"]


def test_completion_ranks_all_matches(fed):
    fed.put(
        *(cluster(f"o{n}", f"Cafe A{n}") for n in range(700)), cluster("popular", "Cafe Zebra"), *rated("popular", 4)
    )
    assert completed(fed, "ca")[0] == "popular"


def test_a_hit_has_the_owners_reply_its_photos_and_its_helpful_votes(fed):
    fed.put(review("a", "Soup", helpful=2), review("b", "Soup", helpful=7, reply="Thanks", photos=["http://a.test/1"]))
    first, second = fed.ask("soup", sort="-helpful")["hits"]
    assert [first["fields"][name] for name in ("helpful", "reply", "photos")] == [7, "Thanks", ["http://a.test/1"]]
    assert (second["id"], fed.ids("thanks")) == ("a", [])


def test_a_page_that_is_partly_a_copy_is_found_by_its_own_words_alone(fed):
    original, shared = "http://a.test/", "Quince jam needs sugar"
    fed.put(
        PageDocument(id=original, text=shared),
        PageDocument(id="http://mirror.test/", text=shared, duplicate_of=original, relation="exact"),
        PageDocument(
            id="http://b.test/", text=f"{shared}. And medlars", duplicate_of="http://mirror.test/", relation="copied"
        ),
    )
    assert fed.ids("quince and jam", type="page") == fed.ids(type="page") == [original]
    assert fed.ids("medlars", type="page") == fed.ids("medlras", type="page") == ["http://b.test/"]
    assert sorted(fed.ids("quince medlars", type="page")) == [original, "http://b.test/"]
    assert len(fed.ids("quince", type="page", status="any")) == 3
