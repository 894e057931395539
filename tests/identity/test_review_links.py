"""Bare ids, the list of unlinked reviews, and decisions on links. The companies are made up."""

import pytest

from ops.client import ServiceError
from tests.identity.test_former import company, dropped, links, send

LANTERN = {"name": "Lantern Bakery", "city": "Salem"}


@pytest.fixture
def branches(local):
    reviews = [{"id": f"r{n}", "rating": 4, "object": LANTERN} for n in range(3)]
    reviews += [{"id": "lost", "rating": 2, "object": {"id": "nobody"}}, {"id": "silent", "rating": 2}]
    send(local, [company(n, **LANTERN) for n in range(2)], reviews)
    return local


def unlinked(system):
    system.settle()
    return list(system.items("/v1/unlinked"))


def test_a_bare_id_is_tried_within_the_reviews_source_after_the_public_ids(local):
    reviews = [{"source": source, "id": "r", "rating": 4, "object": {"id": "0"}} for source in ("maps", "acme")]
    send(local, [company(0)], reviews)
    assert links(local) == {"maps:r": "maps:0", "acme:r": None}
    send(local, [company(1, None, id="0")])
    assert links(local) == {"maps:r": "0", "acme:r": "0"}


def test_unlinked_reviews_are_grouped_by_mention_with_their_candidates(branches):
    named, by_id = unlinked(branches)
    assert (named["count"], named["reviews"], named["verdict"]) == (3, ["r0", "r1", "r2"], "ambiguous")
    assert [(one["id"], one["address"]) for one in named["candidates"]] == [
        ("maps:0", "10 Quarry Street"),
        ("maps:1", "11 Alder Street"),
    ]
    assert (by_id["mention"], by_id["verdict"], by_id["candidates"]) == ({"id": "nobody"}, "no_candidate", [])
    assert branches.get("/v1/unlinked", cursor=branches.get("/v1/unlinked", limit=1)["next"])["items"] == [by_id]


def test_a_group_is_linked_at_once_and_the_decision_can_be_withdrawn(branches):
    group = unlinked(branches)[0]["id"]
    assert (
        branches.request("PUT", f"/v1/unlinked/{group}", {"object_id": "maps:1", "note": "by the river"})["accepted"]
        == 3
    )
    assert [found["count"] for found in unlinked(branches)] == [1]
    assert branches.find("objects", "maps:1")["rating"]["count"] == 3
    assert branches.get("/v1/reviews/r0/link")["verdict"] == "decided"
    assert [found["note"] for found in branches.items("/v1/link-decisions")] == ["by the river"] * 3
    branches.request("DELETE", f"/v1/unlinked/{group}")
    assert [found["count"] for found in unlinked(branches)] == [3, 1]
    assert branches.find("objects", "maps:1")["rating"]["count"] == 0


def test_a_decided_link_follows_the_cluster_until_the_review_names_another_object(branches):
    for member in ("maps:0", "maps:1"):
        branches.request("PUT", "/v1/reviews/lost/link", {"object_id": member})
    send(branches, [company(1, "acme", **LANTERN), dropped(company(1))])
    assert links(branches)["lost"] == "acme:1"
    send(branches, reviews=[{"id": "lost", "rating": 2, "object": {"id": "maps:0"}}])
    assert links(branches)["lost"] == "maps:0"


def test_a_review_can_be_unlinked_and_then_waits_in_no_list(branches):
    send(branches, reviews=[{"id": "wrong", "rating": 1, "object": {"id": "maps:0"}}])
    branches.request("PUT", "/v1/reviews/wrong/link", {"object_id": None})
    assert [found["count"] for found in unlinked(branches)] == [3, 1]
    assert (links(branches)["wrong"], branches.find("objects", "maps:0")["rating"]["count"]) == (None, 0)
    branches.request("DELETE", "/v1/reviews/wrong/link")
    branches.settle()
    assert links(branches)["wrong"] == "maps:0"


@pytest.mark.parametrize("path", ["/v1/reviews/r0/link", "/v1/reviews/none/link", "/v1/unlinked/0123"])
def test_a_link_to_or_from_what_does_not_exist_is_refused(branches, path):
    with pytest.raises(ServiceError, match="404"):
        branches.request("PUT", path, {"object_id": "nobody"})
