import random

import pytest

from streams.runtime import decoding
from topics.catalogue import DOCUMENTS
from topics.graph import SINKS
from topics.reviews import ReviewDocument
from topics.topic import Message

READERS = sum(DOCUMENTS in node.reads for node in SINKS)


def messages(count):
    reviews = [ReviewDocument(id=str(n), text="word " * (1 + n % 3 * 500)) for n in range(count)]
    return [Message(DOCUMENTS.name, n % 2, b"review:a", DOCUMENTS.encode(r), n // 2) for n, r in enumerate(reviews)]


def test_sinks_share_a_record_until_the_last_has_had_it():
    decode, (message,) = decoding.SharedDecoding(SINKS), messages(1)
    first, *others, again = (decode(DOCUMENTS, message) for _ in range(READERS + 1))
    assert others and all(records is first for records in others)
    assert again == first and again is not first


@pytest.mark.parametrize("seed", range(5))
def test_each_gets_its_own_messages_however_far_apart_they_are(seed, monkeypatch):
    monkeypatch.setattr(decoding, "_MESSAGES", 8)
    rng, decode = random.Random(seed), decoding.SharedDecoding(SINKS)
    queues = [messages(100) for _ in range(READERS)]
    while queues := list(filter(None, queues)):
        message = rng.choice(queues).pop(0)
        assert decode(DOCUMENTS, message) == DOCUMENTS.decode(message)
        assert len(decode._kept) <= 8
