"""One vote for each person, and copies that cost no company a vote."""

import pytest

from tests.support.prose import day, prose, state
from tests.support.systems import LocalSystem
from tests.support.votes import ELM, FOX, at, rating, send, vote

TEXT, PUBLISHED = prose(1), ("published", None, None)


@pytest.fixture
def town(tmp_path):
    with LocalSystem(tmp_path, partitions=1) as system:
        system.publish("objects", [ELM, FOX])
        yield system


def test_an_authors_newest_stars_are_the_vote_also_when_clusters_merge_and_part(town):
    send(town, *(vote(f"r{n}", n, day(n), on, author_id="ann") for n, on in enumerate(["elm", "elm", "fox"], 1)))
    send(town, vote("words", None, day(9), author_id="ann", text="Still open."))
    assert (rating(town), rating(town, "fox")) == ((1, 2), (1, 3))
    assert [(r["status"], r["superseded"]) for r in town.items("/v1/reviews")][:2] == [
        ("published", True),
        ("published", False),
    ]
    for same, expected in ((True, (1, 3)), (False, (1, 2))):
        town.request("PUT", "/v1/pairs/elm/fox", {"same": same})
        town.settle()
        assert rating(town) == expected


@pytest.mark.parametrize("text", [f"Update: it went stale. Before: {TEXT}", TEXT])
def test_an_update_that_quotes_the_old_review_replaces_it_until_it_is_deleted(town, text):
    send(town, vote("old", 5, day(1), author_id="ann", text=TEXT), vote("new", 1, day(2), author_id="ann", text=text))
    assert (rating(town), state(town, "new"), town.find("reviews", "old")["superseded"]) == ((1, 1), PUBLISHED, True)
    send(town, {"id": "new", "deleted": True})
    assert (rating(town), town.find("reviews", "old")["superseded"]) == ((1, 5), False)


def test_an_authors_text_sent_twice_or_pasted_on_another_company_is_a_duplicate(town):
    send(town, *(vote(n, 5, day(n), on, author_id="ann", text=TEXT) for n, on in enumerate(["elm", "elm", "fox"], 1)))
    assert [state(town, key) for key in "123"] == [PUBLISHED, *[("duplicate", "1", "cross_post")] * 2]
    assert (rating(town), rating(town, "fox")) == ((1, 5), (0, None))


def test_a_short_review_from_two_vendors_counts_once_and_strangers_and_branches_twice(town):
    short = vote("1", 5, at(), author="Guest Q.", author_id=None, text="Great tacos!")
    send(town, short | {"source": "a"}, short | {"source": "b", "author": "guest q", "text": "Great tacos"})
    assert (rating(town), state(town, "b:1")) == ((1, 5), ("duplicate", "a:1", "cross_post"))
    send(town, short | {"source": "c", "author": "Guest R."}, short | {"source": "d", "object": {"id": "fox"}})
    assert (rating(town), rating(town, "fox")) == ((2, 5), (1, 5))
    send(town, {"source": "a", "id": "1", "deleted": True})
    assert (rating(town), state(town, "b:1")) == ((2, 5), PUBLISHED)


@pytest.mark.parametrize(
    "forged",
    [
        {"object": {"id": "fox"}},
        {"object": None},
        {"rating": 1},
        {"rating": None},
        {"text": f"{TEXT} https://pills.test/offer"},
        {"text": f"{TEXT} {prose(2)} {prose(3)}"},
    ],
)
def test_a_backdated_copy_from_another_source_takes_no_vote_away(town, forged):
    send(town, *(vote(n, 5, day(20), source="site", text=prose(n)) for n in (1, 2)))
    send(town, vote("x", 5, day(1), source="thief", text=TEXT) | forged)
    victim = town.find("reviews", "site:1")
    assert (victim["status"], victim["flags"], victim["resembles"]) == ("published", ["disputed_copy"], "thief:x")
    assert town.find("objects", "elm")["rating"]["histogram"]["5"] >= 2


def test_a_copy_gives_way_to_the_same_vote_only_while_that_counts(town):
    send(town, vote(1, 5, day(20), source="site", text=TEXT), vote("x", 5, day(1), source="thief", text=TEXT))
    assert (rating(town), state(town, "site:1")) == ((1, 5), ("duplicate", "thief:x", "exact"))
    send(town, vote("y", 1, day(2), source="thief", author_id="x"))
    assert (rating(town), state(town, "site:1")) == ((2, 3), PUBLISHED)


def test_copies_within_a_source_or_of_a_more_trusted_one_are_duplicates(town):
    send(town, vote(0, 5, day(1), source="site", text=TEXT))
    send(town, *(vote(n, n, day(1 + n), "fox", source="thief", text=TEXT) for n in (1, 2, 3)))
    assert (rating(town, "fox"), state(town, "thief:3")) == ((1, 1), ("duplicate", "thief:1", "exact"))
    town.decide("rules/active", {"sources": {"priority": ["site"]}})
    town.settle()
    assert (rating(town, "fox"), state(town, "thief:1")) == ((0, None), ("duplicate", "site:0", "template"))


def test_zero_of_five_stars_is_a_review_but_no_vote(town):
    send(town, vote("a", 0, text="Lovely."), vote("b", 0), vote("c", 4))
    assert (rating(town), next(town.items("/v1/cluster-ratings"))["reviews"]) == ((1, 4), 3)
