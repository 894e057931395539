import random
from collections import Counter
from statistics import mean

import pytest

from sinks.search.records import key_of
from tests.search.fed import cluster, review
from topics.reviews import Aspect

HEADS = [f"o{n}" for n in range(6)]


def random_review(rng, key):
    return review(
        key,
        rating=rng.choice((None, 1, 2.5, 4, 5)),
        object_id=rng.choice([*HEADS, None]),
        status=rng.choice(("published", "published", "duplicate")),
        source=rng.choice(("a", "b", None)),
        published_at=rng.choice(("2024-01-05T00:00:00Z", "2024-02-05T00:00:00Z", None)),
        aspects=[Aspect("food", rng.choice(("positive", "negative")))] * rng.randrange(3),
    )


@pytest.mark.parametrize("seed", range(3))
def test_all_that_is_counted_equals_a_recount(fed, seed):
    rng, reviews, clusters = random.Random(seed), {}, {}
    for _ in range(80):
        keys, head = [f"r{rng.randrange(90)}" for _ in range(rng.choice((1, 12)))], rng.choice(HEADS)
        if (fate := rng.random()) < 0.55:
            reviews |= {key: random_review(rng, key) for key in keys}
            fed.put(*(reviews[key] for key in keys))
        elif fate < 0.7:
            reviews = {key: own for key, own in reviews.items() if key not in keys}
            fed.remove("review", *keys)
        elif fate < 0.95:
            clusters[head] = cluster(head, "Inn", city=rng.choice(("Omsk", "Tver")), category=rng.sample("ABC", 2))
            fed.put(clusters[head])
        else:
            clusters.pop(head, None)
            fed.remove("object", head)
        if rng.random() < 0.1:
            fed.restart()
        fed.index.maintain()

    scores = {}
    for head in clusters:
        own = [r for r in reviews.values() if r.object_id == head and r.status == "published"]
        rated, found = [r for r in own if r.rating], fed.get(f"/v1/objects/{head}/ratings")
        assert {row["source"]: row["rating"]["count"] for row in found["by_source"]} == Counter(r.source for r in rated)
        months = Counter(r.published_at and r.published_at[:7] for r in rated)
        assert {row["month"]: row["rating"]["count"] for row in found["by_month"]} == months
        said, aspects = Counter(r.aspects[0].polarity for r in own if r.aspects), fed.find("objects", head)["aspects"]
        assert [(a["positive"], a["negative"]) for a in aspects] == [(said["positive"], said["negative"])] * bool(said)
        assert head in fed.ids(type="object", filter=f"reviews:{len(own)}")
        if rated:
            scores[head] = round(mean([r.rating for r in rated] + [3.5] * 5), 4)
            assert found["rating"]["score"] == pytest.approx(scores[head])
            assert head in fed.ids(type="object", rating=found["rating"]["average"])

    ranked = sorted(scores, key=lambda head: (-scores[head], key_of(head)))
    first = fed.get("/v1/best", limit=2)
    assert [o["id"] for o in first["items"] + fed.get("/v1/best", cursor=first["next"])["items"]] == ranked
    local = [head for head in ranked if clusters[head].city == "Omsk" and "A" in clusters[head].category]
    assert [o["id"] for o in fed.get("/v1/best", category="a", city="OMSK")["items"]] == local
    assert fed.get("/v1/best", kind="car")["items"] == []

    stats = fed.get("/v1/stats")
    assert +Counter(stats["reviews"]["by_status"]) == Counter(r.status for r in reviews.values())
    assert stats["objects"] == {"total": len(clusters), "records": len(clusters)}


def test_a_rating_sorts_its_object_without_indexing_it_again_and_a_reader_keeps_its_view(fed):
    fed.put(review("early", rating=2, object_id="a"))
    fed.put(*(cluster(head, "Inn") for head in "abc"))
    fed.put(review("late", rating=4, object_id="b"))
    before = fed.index.read().indexes["object"]
    assert fed.ids(type="object", sort="-rating") == ["b", "a", "c"]
    fed.put(review("early", rating=5, object_id="a"))
    fed.remove("review", "late")
    assert fed.get("/v1/index")["types"]["object"]["deleted"] == 0
    assert before.column("rating")[:2].tolist() == [2, 4]
    for _ in range(2):
        assert fed.ids(type="object", rating="1..") == [o["id"] for o in fed.get("/v1/best")["items"]] == ["a"]
        assert sorted(fed.ids(type="object", filter="reviews:0")) == ["b", "c"]
        fed.restart()


def test_changes_carry_each_new_rating(fed):
    def since(position):
        found = fed.get("/v1/changes", type="rating", since=position)
        rows = [(c["id"], c["deleted"], c["rating"] and c["rating"]["average"]) for c in found["changes"]]
        return rows, found["next"]

    fed.put(review("r1", rating=5, object_id="a"), review("r2", rating=4, object_id="b"))
    changes, position = since(0)
    assert changes == [("a", False, 5), ("b", False, 4)]
    fed.put(review("r1", "Only the text is new", rating=5, object_id="a"))
    assert since(position) == ([], position)
    fed.remove("review", "r2")
    fed.put(review("r3", rating=1, object_id="a"))
    assert since(position)[0] == [("b", True, None), ("a", False, 3)]
    assert [(r["id"], r["sum"]) for r in fed.items("/v1/cluster-ratings")] == [("a", 6)]


def test_lists_follow_a_review_and_leave_out_one_that_waits_for_the_stages(fed):
    def listed(path, **query):
        found = fed.get(path, **query)
        assert found.get("total", len(found["items"])) == len(found["items"])
        return [one["id"] for one in found["items"]]

    fed.put(review("r", author_id="ann", status="pending", reasons=["processing"]))
    assert (listed("/v1/moderation"), listed("/v1/authors/ann/reviews")) == ([], ["r"])
    for text in ("Held", "Held and edited"):
        fed.put(review("r", text, author_id="ann", status="pending", reasons=["author_burst"]))
        assert (listed("/v1/moderation"), listed("/v1/authors/ann/reviews")) == (["r"], ["r"])
    fed.put(review("first"), review("r", author_id="anna", status="duplicate", duplicate_of="first"))
    assert listed("/v1/moderation") == listed("/v1/authors/ann/reviews") == []
    assert listed("/v1/reviews/first/copies") == listed("/v1/authors/anna/reviews") == ["r"]
    fed.remove("review", "r")
    assert listed("/v1/reviews/first/copies") == listed("/v1/moderation", status="duplicate") == []
    assert listed("/v1/authors/anna/reviews") == []


def test_names_complete_from_any_word_and_follow_edits(fed):
    def complete(q, **query):
        return [found["id"] for found in fed.get("/v1/complete", q=q, **query)["objects"]]

    fed.put(cluster("a", "Çiçek Evi"), cluster("b", "Ev Yemekleri", city="Bursa"), cluster("c", "Evren"))
    fed.put(cluster("d", "老北京烤鸭"), review("r", rating=4, object_id="c"))
    assert complete("ev") == ["c", "b", "a"]
    assert (complete("CICEK e"), complete("北京"), complete("ev", city="bursa"), complete("?")) == (
        ["a"],
        ["d"],
        ["b"],
        [],
    )
    fed.put(cluster("a", "Lale"))
    fed.remove("object", "c")
    assert (complete("ev"), complete("la")) == (["b"], ["a"])


def test_changes_show_merges_splits_and_deletes(fed):
    def since(position):
        found = fed.get("/v1/changes", type="object", since=position)
        return [(c["id"], c["deleted"], c["joined"], c["left"]) for c in found["changes"]], found["next"]

    fed.put(cluster("a", "Inn"), cluster("b", "Inn"))
    _, apart = since(0)
    fed.put(cluster("a", "Inn", members=["a", "b"]))
    fed.remove("object", "b")
    fed.put(cluster("a", "The Inn", members=["a", "b"]))
    changes, merged = since(apart)
    assert changes == [("b", True, [], ["b"]), ("a", False, ["b"], [])]
    fed.put(cluster("a", "The Inn", members=["a", "b"]))
    assert since(merged) == ([], merged)
    fed.put(cluster("a", "Inn"), cluster("b", "Inn"))
    assert since(merged)[0] == [("a", False, [], ["b"]), ("b", False, ["b"], [])]
    assert since("2999-01-01")[0] == []
    assert "since: " in fed.refusal("/v1/changes", type="object", since="yesterday")
    assert "since: " in fed.refusal("/v1/changes", type="object", since="2024")  # neither a time nor a position


def test_ratings_are_read_for_up_to_a_thousand_objects(fed):
    ids = [f"o{n}" for n in range(1001)]
    fed.put(cluster("o7", "Inn"), review("r", rating=4, object_id="o7"))
    found = fed.get("/v1/ratings", ids=",".join(ids[:1000]))["ratings"]
    assert (len(found), found["o7"]["count"], found["o8"]) == (1000, 1, None)
    assert "the limit is 1000" in fed.refusal("/v1/ratings", ids=",".join(ids))
