"""What the owners of records send, and to whom."""

from collections import defaultdict

import pytest

from processors.records.state import RecordState
from tests.support.prose import day, prose
from tests.support.systems import LocalSystem
from topics.catalogue import CATALOGS, DOCUMENTS, INBOX, SKETCHES
from topics.internal.requests import UNSOLICITED, Reply
from topics.packing import unpack

BAKERY = {"id": "bakery", "name": "Lantern Bakery", "address": "1 Mill Street", "city": "Salem", "country": "US"}


@pytest.fixture
def wide(tmp_path):
    """A system of twelve partitions. Its `sent` holds each record that travels, by topic, with its partition."""
    with LocalSystem(tmp_path, partitions=12) as system:
        system.sent, send = defaultdict(list), system.runner.send
        topics = {topic.name: topic for topic in (CATALOGS, DOCUMENTS, INBOX, SKETCHES)}

        def watch(messages):
            for message in (messages := list(messages)):
                if topic := topics.get(message.topic):
                    system.sent[topic] += [(message.partition, record) for record in topic.decode(message)]
            return send(messages)

        system.runner.send = watch
        yield system


def settle(system, kinds, *events):
    system.sent.clear()
    system.publish(kinds, events)
    system.settle()


def test_a_mention_by_id_goes_to_one_partition_and_follows_the_head(wide):
    settle(wide, "reviews", {"id": "r", "rating": 4, "object": {"id": "twin"}})
    assert not wide.sent[CATALOGS]
    assert len(wide.sent[INBOX]) == 2  # the lookup and its reply
    heads = []
    for event in (BAKERY | {"id": "twin"}, BAKERY, {"id": "bakery", "deleted": True}, {"id": "twin", "deleted": True}):
        settle(wide, "objects", event)
        heads.append(wide.find("reviews", "r")["object_id"])
    assert heads == ["twin", "bakery", "twin", None]


def test_a_review_that_comes_with_its_object_is_published_once_and_linked(wide):
    wide.publish("objects", [BAKERY])
    wide.publish("reviews", [{"id": "r", "text": prose(1), "rating": 4, "object": {"id": "bakery"}}])
    wide.settle()
    assert [(key, document.object_id) for _, (key, document) in wide.sent[DOCUMENTS]] == [("review:r", "bakery")]


def test_a_mention_with_no_country_goes_only_where_objects_are_and_finds_later_ones(wide):
    settle(wide, "objects", BAKERY)
    holders = {partition for partition, _ in wide.sent[CATALOGS]}
    settle(wide, "reviews", {"id": "r", "rating": 4, "object": {"name": "Kervan Fırını"}})
    assert {partition for partition, _ in wide.sent[CATALOGS]} == holders
    settle(wide, "objects", {"id": "kervan", "name": "Kervan Fırını", "country": "TR"})
    assert not holders >= {partition for partition, _ in wide.sent[CATALOGS]}
    assert wide.find("reviews", "r")["object_id"] == "kervan"


@pytest.mark.parametrize("slice_size", [2, 1000])
def test_mentions_that_came_before_their_catalog_are_linked(wide, monkeypatch, slice_size):
    monkeypatch.setattr("processors.matching.rescan.RESCAN_SLICE", slice_size)
    shops = [{"name": f"{word} Works", "address": f"{n} Elm Row", "country": "US"} for n, word in enumerate("ABCDE", 1)]
    settle(wide, "reviews", *({"id": n, "rating": 4, "object": shop} for n, shop in enumerate(shops)))
    settle(wide, "objects", *(shop | {"id": f"o{n}"} for n, shop in enumerate(shops)))
    assert [review["object_id"] for review in wide.items("/v1/reviews")] == [f"o{n}" for n in range(5)]


def test_shingles_travel_only_to_the_owner_of_a_candidate(wide):
    settle(wide, "reviews", *({"id": n, "text": prose(n, 60), "published_at": day(1)} for n in range(5)))
    assert all(len(unpack(request.body, list)) == 2 for _, request in wide.sent[SKETCHES])  # a precedence, and keys
    assert {message.role for _, message in wide.sent[INBOX]} == {"sketch"}
    settle(wide, "reviews", {"id": "copy", "text": prose(3, 60), "published_at": day(2)})
    assert [type(message).__name__ for _, message in wide.sent[INBOX] if message.role == "verify"] == [
        "PeerRequest",
        "Reply",
    ]
    assert [document.duplicate_of for _, (_, document) in wide.sent[DOCUMENTS]] == ["3"]


def test_an_edit_of_the_stars_asks_nothing_again(wide):
    review = {"id": "r", "text": prose(1), "published_at": day(1), "object": BAKERY | {"id": None}}
    settle(wide, "reviews", review | {"rating": 4})
    settle(wide, "reviews", review | {"rating": 2})
    assert [topic for topic, sent in wide.sent.items() if sent] == [DOCUMENTS]


def test_only_replies_to_the_standing_request_count():
    def reply(sender, correlation, body):
        return state.take_reply("sketch", Reply("review", "r", "sketch", sender, correlation, body))

    state = RecordState()
    assert state.note_request("sketch", 7, [0, 1], awaited=True) == ([0, 1], [])
    assert reply(0, 7, b"old")
    assert state.note_request("sketch", 8, [1, 2], awaited=True) == ([1, 2], [0])
    assert not (reply(1, 7, b"late") or reply(0, 8, b"withdrawn"))
    assert (state.pending, list(state.bodies("sketch"))) == ({"sketch": [1, 2]}, [])
    assert reply(1, 8, b"new") and reply(2, 8, None)
    assert (state.pending, list(state.bodies("sketch"))) == ({}, [b"new"])
    assert reply(1, UNSOLICITED, None)
    assert state.note_request("sketch", 0, [], awaited=True) == ([], [1, 2])
    assert state == RecordState()
