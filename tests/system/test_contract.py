"""What holds on both runners, and with either backend."""

import json

import pytest

from tests.support import world
from tests.support.systems import KafkaSystem, LocalSystem

STORY = "The quince tart arrived warm with a spoon of sour cream and the waiter told us which orchard it came from"
OLD, NEW = "2024-01-01T00:00:00Z", "2025-01-01T00:00:00Z"


ON_KAFKA = [
    pytest.param("kafka", marks=pytest.mark.kafka),
    pytest.param("opensearch", marks=[pytest.mark.kafka, pytest.mark.opensearch]),
]


@pytest.fixture(scope="module", params=["local", *ON_KAFKA])
def system(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    if request.param == "local":
        running = LocalSystem(folder)
    else:
        url = request.getfixturevalue("opensearch") if request.param == "opensearch" else ""
        running = KafkaSystem(folder, request.getfixturevalue("brokers"), opensearch={"url": url})
    with running:
        yield running


def test_a_history_gives_the_answers_of_its_newest_records(system, tmp_path):
    events = world.history(1)
    for part in range(3):
        world.publish(system, events[part::3])
        system.settle()
    assert world.answers(system) == world.recomputed(events, tmp_path)


def test_a_read_with_the_token_shows_the_write(system):
    token = system.publish("reviews", [{"id": "fresh", "text": "kumquat sorbet"}])["token"]
    assert system.search("kumquat", after=token) == ["fresh"]
    assert system.search("kumquat", after=system.delete("reviews", "fresh")["token"]) == []


def test_a_bad_line_is_refused_alone(system):
    receipt = system.request("POST", "/v1/reviews", b'{"id": "fine", "rating": 4}\n\n{broken\n{"text": "x"}')
    assert receipt["accepted"] == 1
    assert [(r["line"], r["reason"][:8]) for r in receipt["rejected"]] == [(3, "not JSON"), (4, "id: is r")]
    assert system.find("reviews", "fine", after=receipt["token"])["rating"] == 4


def test_bad_messages_become_dead_letters_and_the_stream_goes_on(system):
    bad = [b"{broken", b'{"id": "typed", "text": 5}', b'{"text": "no id"}', b"[1]", None]
    for value in [*bad, b'{"id": "after-bad", "text": "persimmon"}']:
        system.send_raw("reviews", value, partition=1)
    system.send_raw("records-inbox", b'{"stray": true}')
    system.decide("rules/active", {"duplicates": {"no_such_key": 1}})
    system.settle()
    assert system.search("persimmon") == ["after-bad"]
    letters = [letter for letter in system.dead_letters() if letter.topic == "reviews"]
    assert [letter.payload for letter in letters] == [value or b"" for value in bad]
    assert [letter.reason for letter in letters] == ["invalid_json", *["invalid_event"] * 3, "invalid_json"]
    assert {(letter.stage, letter.partition) for letter in letters} == {("records", 1)}
    assert [letter.offset - letters[0].offset for letter in letters] == [0, 1, 2, 3, 4]
    assert {"unreadable", "invalid_rules"} <= {letter.reason for letter in system.dead_letters()}


def test_events_with_no_key_may_land_in_any_partition(system):
    def send(partition, **event):
        system.send_raw("reviews", json.dumps({"id": "keyless", **event}).encode(), partition)
        system.settle()

    send(0, text="medlar")
    assert system.search("medlar") == ["keyless"]
    send(1, text="loquat")
    assert (system.search("medlar"), system.search("loquat")) == ([], ["keyless"])
    send(2, deleted=True)
    assert (system.search("loquat"), system.find("reviews", "keyless")) == ([], None)


def test_a_late_old_version_does_not_undo_a_delete(system):
    system.publish("reviews", [{"id": "late", "deleted": True, "updated_at": NEW}])
    system.settle()
    token = system.publish("reviews", [{"id": "late", "text": "back", "updated_at": OLD}])["token"]
    assert system.find("reviews", "late", after=token) is None


def test_a_review_lives_while_any_page_holds_it(system):
    markup = (
        '<script type="application/ld+json">{"@type":"Review","author":"Ann","reviewBody":"Fine tamarind"}</script>'
    )
    system.publish("pages", [{"url": f"http://paged.test/{n}", "html": markup} for n in (1, 2)])
    system.settle()
    (review,) = system.search("tamarind")
    assert system.search("tamarind", after=system.delete("pages", "http://paged.test/2")["token"]) == [review]
    assert system.search("tamarind", after=system.delete("pages", "http://paged.test/1")["token"]) == []


def test_activating_a_rule_set_rejudges_what_is_stored(system):
    twins = [{"id": "1", "source": "a", "published_at": OLD}, {"id": "1", "source": "b", "published_at": NEW}]
    system.publish("reviews", [twin | {"text": STORY} for twin in twins])
    system.settle()
    assert system.search("orchard") == ["a:1"]
    system.decide("rules/active", {"sources": {"priority": ["b"]}})
    system.settle()
    assert system.search("orchard") == ["b:1"]
    system.decide("rules/active", None, deleted=True)
    system.settle()
    assert system.search("orchard") == ["a:1"]
