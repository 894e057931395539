"""A moderator's and a data steward's work: deciding, finding a decision again, and taking it back."""

import pytest

from tests.console.tab import PHONE, follow, press, redrawn, sign_in, visit, with_key
from tests.support import votes

ADVERT = "Good wheels, but my friend builds them cheaper: message him on WhatsApp at +1 503 555 01{:02}."
SHOP = {"name": "Two Herons Cycles", "address": "480 Alder Avenue", "city": "Portland", "country": "US"}


def hold(system, count):
    texts = (f"{ADVERT.format(n)} " + " ".join(f"w{n}x{m}" for m in range(30)) for n in range(count))
    votes.send(system, *({"id": f"r{n:02}", "text": text} for n, text in enumerate(texts)))
    assert system.get("/v1/moderation")["total"] == count


def status(system, key):
    return system.find("reviews", key)["status"]


def members(system, key):
    return sorted(system.find("objects", key)["members"])


def test_an_approval_is_in_the_history_with_who_when_and_why_and_can_be_withdrawn(page, tmp_path):
    service, secret = with_key(tmp_path, "desk", ["admin"])
    with service as system:
        system._key = secret
        hold(system, 1)
        sign_in(page, system, secret)
        follow(page, "nav >> text=Key")
        page.fill("[name=name]", "night shift")
        page.click("text=Save")
        follow(page, "nav >> text=Moderation")
        page.fill("[name=reason]", "a fair comparison")
        assert "This queue is empty" in follow(page, "button:has-text('Publish')")
        history = follow(page, "aside >> text=Decided")
        assert [
            words for words in ("r00", "a fair comparison", "night shift", "key desk", "UTC") if words not in history
        ] == []
        assert "a fair comparison" in follow(page, "main a:text('r00')")
        follow(page, "button:has-text('Withdraw')")
        assert status(system, "r00") == "pending"
        follow(page, "#notice >> text=Undo")
        assert status(system, "r00") == "published"


def test_undo_brings_back_the_decision_that_was_replaced(page, local):
    hold(local, 1)
    local.request("POST", "/v1/reviews/r00/moderation", {"action": "hide", "reason": "an advert"})
    local.settle()
    visit(page, local, "moderation?status=hidden")
    page.fill("[name=reason]", "a slip")
    follow(page, "button:has-text('Publish')")
    follow(page, "#notice >> text=Undo")
    assert local.find("reviews", "r00")["moderation"]["reason"] == "an advert"


def test_a_queue_works_from_the_keyboard_and_keeps_the_reasons_typed_in_other_rows(page, local):
    hold(local, 3)
    visit(page, local, "moderation")
    for reason in ("first", "second, with j and p"):
        page.keyboard.type(f"jr{reason}\n")
    page.keyboard.press("k")
    press(page, "h")
    assert [field.input_value() for field in page.locator("[name=reason]").all()] == ["second, with j and p", ""]
    press(page, "p")
    assert [status(local, f"r0{n}") for n in range(3)] == ["hidden", "published", "pending"]
    press(page, "u")
    assert status(local, "r01") == "pending"


def test_the_row_that_takes_the_place_of_a_decided_one_begins_on_the_screen(page, local):
    hold(local, 5)
    page.set_viewport_size(PHONE | {"height": 300})
    visit(page, local, "moderation")
    page.keyboard.type("jran advert\n")
    page.locator("[name=reason]").first.evaluate("field => field.scrollIntoView()")
    press(page, "h")
    assert page.locator("article:focus").bounding_box()["y"] >= 0


def test_finishing_the_last_page_shows_what_still_waits(page, local):
    hold(local, 21)
    visit(page, local, "moderation")
    follow(page, "[rel=next]")
    page.fill("[name=reason]", "an advert")
    assert "20 ITEMS" in follow(page, "button:has-text('Hide')")
    assert page.locator("article").count() == 20


def test_a_stale_row_says_that_it_has_changed_and_overwrites_nothing(page, local):
    hold(local, 1)
    visit(page, local, "moderation")
    local.request("POST", "/v1/reviews/r00/moderation", {"action": "hide", "reason": "someone was quicker"})
    page.fill("[name=reason]", "fine")
    page.click("button:has-text('Publish')")
    page.wait_for_selector("text=This has changed since you opened it")
    assert status(local, "r00") == "hidden"
    assert "This queue is empty" in follow(page, "text=Show it as it is now")


def test_a_stored_decision_is_no_error_when_the_wait_after_it_times_out(page, local):
    hold(local, 1)
    visit(page, local, "moderation")
    page.route("**/*after=*", lambda route: route.fulfill(status=504, json={"detail": "records has not caught up"}))
    page.fill("[name=reason]", "an advert")
    page.click("button:has-text('Hide')")
    page.wait_for_selector("#notice >> text=It is stored, and will show once")
    assert page.locator(".error:visible").count() == 0
    page.unroute("**/*after=*")
    follow(page, "#notice >> text=Undo")
    assert (status(local, "r00"), local.get("/v1/decisions")["items"]) == ("pending", [])


def test_an_incident_has_a_timeline_and_one_decision_that_is_one_entry_of_the_history(page, local):
    local.publish("objects", [votes.ELM])
    votes.send(local, *votes.history(), *votes.mob(30, minutes=5))
    assert "30 low votes on 2025-06-01" in visit(page, local, "moderation")
    follow(page, "text=An incident on Elm Corner")
    assert [title.rpartition(": ")[2] for title in page.locator("rect title").all_text_contents()] == [
        "12 votes",
        "12 votes",
        "6 votes",
    ]
    page.fill("[name=reason]", "a mob")
    assert "30 hidden" in follow(page, "button:has-text('Hide all 30')")
    assert "An incident of 30 reviews" in visit(page, local, "objects/elm")
    follow(page, "text=In the history")
    assert page.locator("article").count() == 1
    follow(page, "button:has-text('Withdraw')")
    assert local.get("/v1/incidents")["items"][0]["waiting"] == 30


@pytest.mark.parametrize(("button", "merged"), [("Same", True), ("Different", False)])
def test_a_decision_on_a_pair_is_found_again_from_any_member_and_withdrawn(page, local, button, merged):
    other = {"id": "z", "name": "Harbor Dental", "city": "Salem", "country": "US"}
    local.publish("objects", [SHOP | {"id": "a"}, SHOP | {"id": "b"}, other])
    local.settle()
    visit(page, local, "pairs?a=b&b=z")
    page.fill("[name=note]", "a mistake")
    follow(page, f"button:has-text('{button}')")
    assert ("z" in members(local, "a")) == merged
    assert "a mistake" in visit(page, local, "objects/a")
    follow(page, "button:has-text('Withdraw')")
    assert (members(local, "a"), local.get("/v1/decisions")["items"]) == (["a", "b"], [])


def test_a_pair_shows_both_clusters_and_warns_before_twins_are_split(page, local):
    near = SHOP | {"id": "z", "name": "Harbor Dental", "address": "9 Quay Road"}
    local.publish("objects", [SHOP | {"id": "a"}, SHOP | {"id": "b"}, near])
    local.settle()
    text = visit(page, local, "pairs?a=a&b=z")
    assert "Its cluster has 1 more record" in text
    assert "Same merges a, b with z." in text
    assert "Different keeps them apart." in text
    follow(page, "button:has-text('Same')")
    visit(page, local, "pairs?a=b&b=z")
    assert page.inner_text(".warning") == "Different splits a, z from b."
    follow(page, "button:has-text('Different')")
    assert members(local, "a") == ["a", "z"]


def test_a_pair_that_someone_else_has_decided_is_not_overwritten(page, local):
    local.publish("objects", [SHOP | {"id": "a"}, SHOP | {"id": "b"}])
    local.settle()
    visit(page, local, "pairs?a=a&b=b")
    local.request("PUT", "/v1/pairs/a/b", {"same": True})
    page.click("button:has-text('Different')")
    page.wait_for_selector("text=This has changed since you opened it")
    assert members(local, "a") == ["a", "b"]


def test_an_uncertain_pair_leaves_the_queue_and_comes_back_with_undo(page, sample):
    visit(page, sample, "pairs")
    waiting = page.locator("article").count()
    page.keyboard.press("j")
    press(page, "s")
    assert page.locator("article").count() == waiting - 1
    press(page, "u")
    assert page.locator("article").count() == waiting


def test_unlinked_reviews_are_linked_to_a_candidate_together(page, local):
    local.publish("objects", [SHOP | {"id": "a"}, SHOP | {"id": "b", "address": "9 Quay Road"}])
    mention = {"name": SHOP["name"], "city": "Portland", "country": "US"}
    votes.send(local, *({"id": n, "rating": 4, "object": mention} for n in range(3)))
    assert "several fit" in visit(page, local, "unlinked")
    assert "No review waits" in follow(page, ".candidate:has-text('Quay Road') button")
    assert local.find("objects", "b")["rating"]["count"] == 3
    assert "3 reviews, such as" in follow(page, "nav >> text=Decisions")
    visit(page, local, "reviews/0")
    redrawn(page, lambda: page.click("button:has-text('Unlink')"))
    assert local.find("objects", "b")["rating"]["count"] == 2


def test_links_are_decided_and_withdrawn_from_the_keyboard(page, local):
    local.publish("objects", [SHOP | {"id": "a"}, SHOP | {"id": "b", "address": "9 Quay Road"}])
    votes.send(local, {"id": 1, "rating": 4, "object": {"name": SHOP["name"], "city": "Portland", "country": "US"}})
    for key, decided in ("1", "linked"), ("n", "left unlinked"):
        visit(page, local, "unlinked")
        page.keyboard.press("j")
        assert "No review waits" in press(page, key)
        follow(page, "nav >> text=Decisions")
        assert page.inner_text("article .badge") == decided
        page.keyboard.press("j")
        assert "No decision stands" in press(page, "w")


def test_the_two_answers_to_a_pair_stay_side_by_side_on_a_phone(page, sample):
    page.set_viewport_size(PHONE | {"width": 390})
    visit(page, sample, "pairs")
    same, different = (page.locator(f"[data-key={key}]").first.bounding_box() for key in "sd")
    assert same["y"] == different["y"]
