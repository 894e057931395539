import random

import pytest

from topics.catalogue import CHANGES, EXTRACTION, INBOX
from topics.errors import MolvaError, Refused
from topics.events import read_event
from topics.graph import SINKS, STAGES
from topics.packing import FORMAT, pack, unpack
from topics.reviews import Review
from topics.topic import BUNDLE_BYTES, SIGNATURE, Message, bundle

NOW = 1_750_000_000_000


@pytest.mark.parametrize(
    ("kind", "event", "field"),
    [
        ("review", {"text": "x"}, "id"),
        ("review", {"id": "a\0b", "text": "x"}, "id"),
        ("review", {"id": 1}, "text"),
        ("review", {"id": 1, "text": 5}, "text"),
        ("review", {"id": 1, "rating": 6}, "rating"),
        ("review", {"id": 1, "rating": "nan"}, "rating"),
        ("review", {"id": 1, "rating": 1, "published_at": "2024-02-30"}, "published_at"),
        ("review", {"id": 1, "rating": 1, "updated_at": "2999-01-01"}, "updated_at"),
        ("review", {"id": 1, "rating": 1, "object": {"city": "Oslo"}}, "object"),
        ("review", {"id": 1, "rating": 1, "published_at": "2999-01-01"}, "published_at"),
        ("review", {"id": 1, "deleted": "perhaps"}, "deleted"),
        ("object", {"id": 1}, "name"),
        ("page", {"url": "ftp://a.test/", "html": "x"}, "url"),
    ],
)
def test_a_refusal_names_its_field(kind, event, field):
    with pytest.raises(Refused, match=f"^{field}: "):
        read_event(kind, event, NOW)


def test_unknown_fields_become_attributes_under_the_public_id():
    change = read_event("review", {"id": 7, "source": "shop", "rating": "4", "size": "XL"}, NOW)
    assert (change.id, change.record.rating, change.record.attributes) == ("shop:7", 4, {"size": "XL"})


def test_versions_order_by_time_then_delete_and_ignore_the_order_of_keys():
    def version(**event):
        return read_event("review", {"id": 1, **event}, NOW).version

    assert (
        version(rating=1, updated_at="2024-01-01T03:00:00+03:00")[:2] == version(rating=1, updated_at="2024-01-01")[:2]
    )
    assert (
        version(rating=1, updated_at="2024-01-01") < version(deleted=True, updated_at="2024-01-01") < version(rating=1)
    )
    assert version(rating=1, a=1, b=2) == version(b=2, a=1, rating=1)


@pytest.mark.parametrize("seed", range(5))
def test_any_json_is_refused_or_survives_a_shuffle_topic(seed):
    rng, accepted = random.Random(seed), 0
    values = [None, "", "x", "4", 4, -1.5, 1e308, True, [], ["a"], [1], {}, {"name": "n"}, {"id": []}, "2024-01-01"]
    names = (
        "text rating best source object attributes phone lat deleted updated_at status html kind country _ x "
    ).split()
    for _ in range(2000):
        event = {"id": 1, "name": "n", "url": "http://a.test", "text": "t"}
        event |= {rng.choice(names): rng.choice(values) for _ in range(2)}
        try:
            change = read_event(rng.choice(["page", "review", "object"]), event, NOW)
        except Refused:
            continue
        accepted += 1
        assert CHANGES.decode(Message("", 0, None, CHANGES.encode(change))) == [change]
    assert accepted > 200


def test_bundles_split_by_bytes():
    messages = list(bundle([pack(b"x" * (BUNDLE_BYTES // 3))] * 5))
    assert [int.from_bytes(message[2 + len(SIGNATURE) :][:4]) for message in messages] == [2, 2, 1]


def test_a_message_from_a_later_release_stops_the_reader():
    with pytest.raises(MolvaError, match="upgrade"):
        CHANGES.decode(Message("", 0, None, bytes([FORMAT + 1]) + SIGNATURE + b"\x90"))


def test_stray_bytes_are_never_taken_for_a_later_format():
    rng = random.Random(1)
    strays = [b"\x08\x96\x01", b"\x02\x90", b"\0\x90", *(bytes([n % 12]) + rng.randbytes(9) for n in range(500))]
    for stray in strays:
        with pytest.raises(Refused, match="not a message"):
            CHANGES.decode(Message("", 0, None, stray))


def test_only_replies_and_orders_to_extract_travel_upstream():
    nodes = [*STAGES, *SINKS]
    for n, node in enumerate(nodes):
        assert {topic for later in nodes[n + 1 :] for topic in later.writes} & set(node.reads) <= {EXTRACTION, INBOX}


def review_with(**fields):
    return read_event("review", {"id": "1", "text": "Fine.", **fields}, 1_800_000_000_000).record


def test_a_reply_helpful_votes_and_photos_are_fields_and_not_the_authors_words():
    review = review_with(reply="Thank you!", helpful="12", photos="https://img.example/1.jpg", mood="calm")
    assert (review.reply, review.helpful, review.photos) == ("Thank you!", 12, ["https://img.example/1.jpg"])
    assert (review.full_text, review.attributes) == ("Fine.", {"mood": "calm"})


@pytest.mark.parametrize(
    "odd", [{"reply": {"by": "owner"}}, {"helpful": True}, {"helpful": -1}, {"photos": 3}, {"photos": "3"}]
)
def test_an_extra_of_another_form_is_kept_as_an_attribute(odd):
    review = review_with(**odd)
    assert (review.reply, review.helpful, review.photos, review.attributes) == (None, None, [], odd)


def test_extras_that_were_stored_as_attributes_are_read_as_fields():
    review = unpack(pack({"_": "review", "id": "1", "attributes": {"helpful": 4, "mood": "calm"}}), Review)
    assert (review.helpful, review.attributes) == (4, {"mood": "calm"})


@pytest.mark.parametrize(("rating", "best", "stars"), [(0, 5, None), (0, 10, 0), (0, 1, 0), (1, 5, 1)])
def test_zero_is_no_rating_on_five_stars_alone(rating, best, stars):
    assert review_with(rating=rating, best=best).stars == stars
