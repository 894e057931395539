"""An erased review stays out of sight: on its pages, through its copies, and after a restore."""

import gzip
import json
import random
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from ops.cli import run
from ops.client import quote
from ops.recovery.backup_file import BackupFile
from processors.records.versions import Versions
from streams.recovery.replay import change_messages
from tests.support.prose import day, prose, state
from tests.support.reviewed_page import FOUND, WORDS, page
from tests.support.systems import KafkaSystem, LocalSystem
from topics.events import Arrival, Change, read_event

AHEAD = (datetime.now(UTC) + timedelta(hours=3)).strftime("%Y-%m-%d %H:%M:%S")  # a wall clock east of Greenwich
WRAPPER = {
    "url": "http://shop.test/*",
    "review": "li",
    "fields": {"text": "p", "author": "b", "author_id": {"select": "b", "attribute": "data-user"}},
}


def send(system, kinds, *events):
    assert system.publish(kinds, events)["rejected"] == []
    system.settle()


def erase(system, kinds, key, method="POST"):
    system.request(method, f"/v1/{kinds}/{quote(key)}/erasure", b"")
    system.settle()


def shown(system, word="zanzibarov"):
    """The published reviews and the pages that have a word."""
    system.settle()
    pages = [page["id"] for page in system.items("/v1/pages") if word in page["text"].lower()]
    assert set(system.search(word, "page")) <= set(pages)
    return system.search(word) + pages


def truth_of(system):
    stores = {
        stage: [t.store for (s, _), t in system.runner.tasks.items() if s == stage] for stage, _ in system.runner.tasks
    }
    records = [entry.direct for store in stores["records"] for _, entry in Versions(store.view()).entries.scan()]
    pages = [row for store in stores["extract"] for _, row in store.view().records("pages", Change).scan()]
    return [*filter(None, records), *pages]


def answers(system):
    system.settle()
    assert system.dead_letters() == []
    return {kinds: list(system.items(f"/v1/{kinds}")) for kinds in ("reviews", "pages")}


def test_on_kafka_an_erasure_covers_pages_copies_local_times_and_backups(live, tmp_path):
    east = {"source": "east", "id": 1, "author_id": 7, "text": "Arrived bent", "published_at": AHEAD}
    copies = [{"id": key, "text": prose(1), "published_at": day(n)} for n, key in enumerate(("first", "copy"), 1)]
    send(live, "reviews", east | {"updated_at": AHEAD}, east | {"id": 2, "text": "Arrived late"}, *copies)
    send(live, "pages", page(fetched_at=day(1)))
    assert shown(live) == [FOUND, "http://cakes.test/"]
    for kinds, key in (("authors", "east:7"), ("reviews", "first"), ("reviews", FOUND)):
        erase(live, kinds, key)
    send(live, "reviews", east | {"updated_at": AHEAD}, east | {"id": 2, "text": "Arrived late"})
    send(live, "pages", page(fetched_at=day(2)))
    for key in ("first", FOUND):
        erase(live, "reviews", key, "DELETE")
    expected = answers(live)
    assert (shown(live), shown(live, "quenby"), shown(live, "arrived"), len(shown(live, "quince"))) == ([], [], [], 2)
    assert live.find("reviews", "copy")["reasons"] == ["duplicate:exact", "original_erased"]
    assert run(["verify", "--url", live.url]) == run(["backup", str(tmp_path / "backup"), "--url", live.url]) == 0
    backup = gzip.decompress((tmp_path / "backup").read_bytes())
    assert [word for word in (b"zanzibarov", b"Quenby", b"Arrived", b"quince") if word in backup] == [b"quince"]
    with KafkaSystem(tmp_path / "fresh", live.brokers, partitions=1) as fresh:
        assert run(["restore", str(tmp_path / "backup"), "--wait", "--url", fresh.url]) == 0
        assert answers(fresh) == expected
        send(fresh, "pages", page(fetched_at=day(3)))
        assert shown(fresh) == [FOUND, "http://cakes.test/"]


@pytest.mark.parametrize("seed", range(8))
def test_pages_and_erasures_give_one_outcome_in_any_order_and_after_a_restore(tmp_path, seed):
    events = [
        ("page", page("http://cakes.test/1", fetched_at=day(1))),
        ("page", page("http://cakes.test/1", fetched_at=day(2))),
        ("page", page("http://cakes.test/2")),
        ("page", page("http://shop.test/1", fetched_at=AHEAD)),
        ("review", {"source": "scraper", "id": 1, "text": WORDS}),
        ("decision", {"id": "wrapper/shop", "value": WRAPPER}),
        ("decision", {"id": "reextract/*", "value": {"n": 1}}),
        ("decision", {"id": f"erasure/review/{FOUND}", "value": {"at": day(5)}}),
        ("decision", {"id": "erasure/author/shop.test:0", "value": {"at": day(5)}}),
    ]
    rng = random.Random(seed)
    with LocalSystem(tmp_path / "shuffled") as system, LocalSystem(tmp_path / "restored", partitions=1) as restored:
        for kind, event in rng.sample(events, len(events)):
            assert system.runner.publish(kind, [event]) == []
            for _ in range(rng.choice((0, 3, 200))):
                system.runner.step(rng)
        system.runner.settle(rng)
        assert (shown(system), shown(system, "quenby"), len(shown(system, "quince"))) == ([], [], 5)
        assert state(system, "scraper:1") == ("duplicate", FOUND, "exact")
        erase(system, "reviews", FOUND, "DELETE")
        erase(system, "authors", "shop.test:0", "DELETE")
        system.decide("wrapper/shop", None, deleted=True)
        expected = answers(system)
        assert shown(system) == []
        restored.runner.send(change_messages(truth_of(system), 1))
        restored.runner.settle(rng)
        assert answers(restored) == expected


def test_a_recrawl_under_a_ban_never_sends_the_words_on_and_one_after_it_does(local, monkeypatch):
    erase(local, "reviews", FOUND)
    sent, forward = [], local.runner.send
    monkeypatch.setattr(local.runner, "send", lambda some: sent.extend(some := list(some)) or forward(some))
    send(local, "pages", page(fetched_at=day(1)))
    assert {message.topic for message in sent if b"zanzibarov" in (message.value or b"")} == {"pages"}
    erase(local, "reviews", FOUND, "DELETE")
    send(local, "pages", page(fetched_at=day(1)))
    assert shown(local) == [FOUND, "http://cakes.test/"]


def test_a_copy_of_an_erased_review_stays_hidden_in_any_order_and_whatever_follows(local):
    for n, order in enumerate(permutations(("original", "copy", "erasure", "delete"))):
        steps = {
            "original": ("review", {"id": f"o{n}", "author_id": n, "text": prose(n), "updated_at": day(1)}),
            "copy": ("review", {"id": f"c{n}", "text": f"{prose(n)} thanks", "updated_at": day(2)}),
            "erasure": (
                "decision",
                {"id": f"erasure/{'author/' if n % 2 else 'review/o'}{n}", "value": {"at": day(5)}},
            ),
            "delete": ("review", {"id": f"o{n}", "deleted": True}),
        }
        for kind, event in map(steps.get, order):
            local.runner.publish(kind, [event])
            local.runner.settle()
        send(local, "reviews", {"id": f"o{n}", "author_id": n, "text": "[removed by the site]"})
        assert (state(local, f"c{n}"), state(local, f"o{n}")) == (("duplicate", f"o{n}", "near"), None), order
    local.decide("rules/active", {"sources": {"priority": ["other"]}})
    local.settle()
    assert local.get("/v1/search", type="review")["total"] == 0


def test_erasing_a_copy_leaves_the_original_and_a_text_published_again_is_an_ordinary_one(local):
    first, second, third = ({"id": f"r{n}", "text": WORDS, "published_at": day(n)} for n in (1, 2, 3))
    send(local, "reviews", first, second, third)
    erase(local, "reviews", "r2")
    assert (shown(local), local.find("reviews", "r3")["reasons"]) == (["r1"], ["duplicate:exact"])
    erase(local, "reviews", "r2", "DELETE")
    send(local, "reviews", second | {"text": f"{WORDS} twice", "published_at": day(4)})
    send(local, "reviews", {"id": "r1", "deleted": True}, {"id": "r3", "deleted": True})
    assert shown(local) == ["r2"]
    send(local, "reviews", second, third, {"id": "r2", "deleted": True})
    assert shown(local) == ["r3"]


def test_a_snapshot_does_not_bring_an_erased_review_back_until_the_ban_is_lifted(local):
    row = {"id": "r", "text": WORDS, "updated_at": day(1), "_snapshot": True}
    send(local, "reviews", row | {"updated_at": day(2)})
    erase(local, "reviews", "r")
    send(local, "reviews", row)
    assert shown(local) == []
    erase(local, "reviews", "r", "DELETE")
    send(local, "reviews", row)
    assert shown(local) == ["r"]


def test_an_erasure_covers_a_review_in_local_time_that_a_backup_of_format_1_holds(local, tmp_path):
    event = {"id": "r", "author_id": 7, "text": WORDS, "published_at": AHEAD, "updated_at": AHEAD}
    change = read_event("review", event, int(datetime.now(UTC).timestamp() * 1000))
    change.arrival = Arrival()
    (backup := BackupFile(tmp_path / "backup")).write([change])
    local.runner.send(change_messages(backup.changes(), 3))
    assert shown(local) == ["r"]
    erase(local, "authors", "7")
    assert shown(local) == []
    send(local, "reviews", event)
    assert shown(local) == []


def test_an_erasure_a_lift_and_a_new_version_all_take_effect_when_sent_in_a_row(local):
    send(local, "reviews", {"id": "gone", "text": WORDS}, {"id": "back", "text": "Old quince"})
    for key in ("gone", "back"):
        local.request("POST", f"/v1/reviews/{key}/erasure", b"")
        local.request("DELETE", f"/v1/reviews/{key}/erasure")
    send(local, "reviews", {"id": "back", "text": "New quince"})
    assert [review["text"] for review in local.items("/v1/reviews")] == ["New quince"]


def test_a_page_that_renames_its_business_or_repeats_the_review_in_a_field_does_not_bring_it_back(local):
    def fetched(name, number):
        review = {"@type": "Review", "author": "Quenby Q.", "reviewBody": WORDS}
        markup = json.dumps({"@type": "Restaurant", "name": name, "review": review})
        html = f'<script type="application/ld+json">{markup}</script><p>{WORDS}</p>'
        return {"url": "http://inn.test/", "html": html, "fetched_at": day(number), "seen": [{"quote": WORDS}]}

    send(local, "pages", fetched("Blue Door", 1))
    (found,) = local.search("zanzibarov")
    erase(local, "reviews", found)
    for number, name in enumerate(("Blue Door", "Blue Door Cafe", "The Door"), 2):
        send(local, "pages", fetched(name, number))
        assert shown(local) == []
        assert "zanzibarov" not in repr([answers(local), truth_of(local)])
    erase(local, "reviews", found, "DELETE")
    send(local, "pages", fetched("The Door", 9))
    assert len(shown(local)) == 2


@pytest.mark.parametrize("edit_first", [True, False])
def test_an_edit_beside_an_erasure_does_not_publish_the_copy(local, edit_first):
    send(local, "reviews", *({"id": key, "text": prose(1), "published_at": day(n)} for n, key in enumerate("ab", 1)))
    steps = [lambda: erase(local, "reviews", "a"), lambda: send(local, "reviews", {"id": "a", "text": "removed"})]
    for step in reversed(steps) if edit_first else steps:
        step()
    assert local.find("reviews", "b")["reasons"] == ["duplicate:exact", "original_erased"]


def test_a_review_that_an_authors_erasure_bars_though_it_may_be_new_is_reported_once_without_its_words(local):
    now, by = datetime.now(UTC), {"source": "shop", "author_id": 7, "text": "Private words"}
    send(local, "reviews", by | {"id": "known"})
    erase(local, "authors", "shop:7")
    dates = {"known": None, "undated": None, "today": now.date().isoformat(), "old": "2020-01-01", "new": AHEAD}
    for _ in range(2):
        send(local, "reviews", *(by | {"id": key, "published_at": date} for key, date in dates.items()))
    assert [review["id"] for review in local.items("/v1/reviews")] == ["shop:new"]
    letters = sorted((it.detail.split(": ")[0], it.reason, it.payload) for it in local.dead_letters())
    assert letters == [("shop:today", "erased", b""), ("shop:undated", "erased", b"")]
