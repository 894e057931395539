"""Branches have their own reviews, and decisions follow a review whose id has changed since format 1."""

import json

import pytest

from processors.extraction.page import extract
from topics.pages import Page

FORMAT_1_ID = "guide.test:b8394e930673d691"  # as the last release computed it for either branch


def page(street):
    review = {"@type": "Review", "author": "Guest 1", "reviewBody": "Great tacos!", "reviewRating": {"ratingValue": 5}}
    branch = {"@type": "Restaurant", "name": "Taco Barn", "address": {"streetAddress": street}, "review": review}
    return {
        "url": f"https://guide.test/{street[0]}",
        "html": f'<script type="application/ld+json">{json.dumps(branch)}</script>',
    }


def statuses(system):
    system.settle()
    return [review["status"] for review in system.items("/v1/reviews")]


def test_one_name_on_two_branches_pages_gives_each_a_vote(local):
    pages = [page("1 Mill Street"), page("90 Harbour Road")]
    assert [list(extract(Page(**given)).former_ids.values()) for given in pages] == [[[FORMAT_1_ID]]] * 2
    local.publish("pages", pages)
    assert statuses(local) == ["published"] * 2
    assert [found["rating"]["count"] for found in local.items("/v1/objects")] == [1, 1]


def test_a_moderation_under_the_former_id_holds_and_can_be_withdrawn_for_good(local):
    local.decide(f"moderation/{FORMAT_1_ID}", {"action": "hide", "reason": "abuse"})
    local.settle()
    local.publish("pages", [page("1 Mill Street")])
    assert statuses(local) == ["hidden"]
    local.decide(f"moderation/{next(local.items('/v1/reviews'))['id']}", None, deleted=True)
    local.settle()
    local.publish("pages", [page("1 Mill Street") | {"url": "https://guide.test/moved"}])
    assert statuses(local) == ["published"]


@pytest.mark.parametrize("steps", [0, 1, 2, 99])
def test_an_erasure_under_the_former_id_holds_even_if_it_is_only_just_ahead_of_the_page(local, steps):
    local.decide(f"erasure/review/{FORMAT_1_ID}", {"at": "2025-01-01T00:00:00Z"})
    for _ in range(steps):
        local.runner.step()
    local.publish("pages", [page("1 Mill Street")])
    assert statuses(local) == []
