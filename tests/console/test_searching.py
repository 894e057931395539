"""The search view."""

import pytest

from tests.console.tab import PHONE, Service, drawn, follow, press, redrawn, visit
from tests.support import votes

TEXTS = ["The food was delicious.", "The food was delicious and the service was excellent.", "Excellent service."]


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("busy"), partitions=1) as system:
        system.publish("objects", [votes.ELM | {"category": "restaurant"}, votes.FOX])
        dated = ((n, votes.at(days=-40 * n)) for n in range(45))
        votes.send(system, *(votes.vote(f"r{n}", 3 + n % 3, when, text=TEXTS[n // 15]) for n, when in dated))
        votes.send(system, {"id": "starless", "text": "A quiet corner.", "object": {"id": "fox"}})
        yield system


def total(page):
    return int(page.inner_text("section.card h2").split()[0])


def test_a_name_is_suggested_while_it_is_typed(page, sample):
    visit(page, sample, "")
    page.type("[name=q]", "tidewt")
    page.wait_for_selector("[role=option]:has-text('Tidewater Kitchen')")
    page.keyboard.press("ArrowDown")
    assert "formerly Gull and Anchor" in press(page, "Enter")


def test_a_correction_is_named_and_can_be_turned_off(page, sample):
    assert "“sourdogh” was read as “sourdough”" in visit(page, sample, "search?q=sourdogh")
    assert set(page.locator("mark").all_inner_texts()) == {"sourdough"}
    assert "Nothing matches" in follow(page, "text=Search as typed")
    assert "was read as" in follow(page, ".chip")


def test_every_filter_in_force_is_shown_and_can_be_removed(page, busy):
    visit(page, busy, "search?object=elm&rating=4..5&filter=-lang:tr&filter=stars:5&date=..2025")
    labels = ["object: Elm Corner", "rating: 4..5", "Language: not tr", "Stars: 5", "date: ..2025", "all filters"]
    assert page.locator(".chip").all_inner_texts() == [f"{label} ✕" for label in labels]
    follow(page, ".chip:has-text('Stars')")
    assert total(page) == 30
    follow(page, ".chip:has-text('all filters')")
    assert (total(page), page.locator(".chip").count()) == (46, 0)


def test_a_facets_count_is_what_clicking_it_gives(page, busy):
    visit(page, busy, "search")
    follow(page, "a.facet:has-text('food')")
    promised = int(page.inner_text("a.facet:has-text('service') .faint"))
    follow(page, "a.facet:has-text('service')")
    assert total(page) == promised == 15


def test_four_and_five_stars_can_be_picked_together(page, busy):
    visit(page, busy, "search")
    for stars in (4, 5):
        follow(page, f"a.facet:has([title='{stars} of 5'])")
    assert (total(page), page.locator("a.facet[aria-current]").count()) == (30, 2)


def test_previous_leads_back_and_back_keeps_the_scroll_position(page, busy):
    first = visit(page, busy, "search")
    second = follow(page, "[rel=next]")
    follow(page, "[rel=next]")
    assert [follow(page, "[rel=prev]"), follow(page, "[rel=prev]")] == [second, first]
    last = page.locator("article >> nth=-1 >> h3 a")
    last.scroll_into_view_if_needed()
    position = page.evaluate("scrollY")
    redrawn(page, last.click)
    assert page.evaluate("scrollY") == 0 < position
    redrawn(page, page.go_back)
    assert page.evaluate("scrollY") == position


def test_a_hit_counts_the_reviews_that_its_page_lists(page, busy):
    assert "1 review" in visit(page, busy, "search?type=object&q=copper fox")
    assert "1 REVIEW" in follow(page, "article h3 a")


def test_on_a_phone_the_first_hit_is_on_the_screen(page, busy):
    page.set_viewport_size(PHONE)
    visit(page, busy, "search?q=food&filter=stars:5")
    box = page.locator("article").first.bounding_box()
    assert box["y"] + box["height"] < PHONE["height"]
    page.click("summary")
    assert page.locator("a.facet").first.is_visible()


def test_searching_again_refreshes_and_shows_pros_and_cons_under_their_labels(page, local):
    assert "Nothing matches" in visit(page, local, "search?q=terrace&type=review")
    votes.send(local, {"id": 1, "rating": 2, "pros": "A sunny terrace", "cons": "Cold soup", "reply": "We are sorry."})
    follow(page, "button.primary")
    assert page.locator("article p").all_inner_texts() == ["Pros: A sunny terrace", "Cons: Cold soup", "We are sorry."]
    assert "The owner's reply" in drawn(page)


def test_a_hit_says_when_its_object_was_not_found(page, local):
    votes.send(local, {"id": 1, "text": "A sunny terrace.", "object": {"name": "Nowhere"}})
    visit(page, local, "search?q=terrace")
    assert page.inner_text("article .badge") == "unlinked"


def test_a_pages_hit_does_not_repeat_its_title(page, sample):
    visit(page, sample, "search?type=page&filter=site:two-herons.example")
    assert page.inner_text("article").count("Two Herons Bicycle Repair") == 1
