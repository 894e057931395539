"""Finding where a log was cut, against a model of one."""

import random

import pytest

from streams.recovery.truncation import Fingerprint, find_truncation, fingerprints_after
from topics.catalogue import DOCUMENTS, REVIEWS
from topics.topic import Message


class Log:
    """None is a transaction's marker."""

    def __init__(self, topic):
        self.topic, self.entries, self.epoch, self.clock = topic, [], 0, 1000

    def grow(self, rng, count):
        for _ in range(count):
            self.clock += rng.randrange(3)
            message = Message(self.topic.name, 0, None, b"", len(self.entries), self.clock, self.epoch)
            self.entries.append(None if rng.random() < 0.3 else message)

    def backwards(self, place, span):
        return filter(None, reversed(self.entries[span.start : span.stop]))

    def check(self, position, read):
        return find_truncation(self, self.topic, 0, range(len(self.entries)), position, read)


def read_all(log):
    place = (log.topic.name, 0)
    return len(log.entries), fingerprints_after({place: Fingerprint()}, filter(None, log.entries))[place]


@pytest.mark.parametrize("topic", [REVIEWS, DOCUMENTS])
@pytest.mark.parametrize(("epochs", "seconds"), [(1, 5), (0, 5), (1, -500)], ids=["restart", "copy", "clock"])
def test_a_reader_resumes_at_the_first_message_that_it_has_not_read(topic, epochs, seconds):
    for seed in range(300):
        rng, log = random.Random(seed), Log(topic)
        log.grow(rng, rng.randrange(30))
        (position, read), kept = read_all(log), rng.randint(0, len(log.entries))
        del log.entries[kept:]
        log.epoch, log.clock = log.epoch + epochs, log.clock + seconds
        log.grow(rng, rng.randrange(30))
        cut = log.check(position, read)
        resume = cut.resume if cut else position
        assert resume <= len(log.entries)
        assert list(filter(None, log.entries[resume:])) == list(filter(None, log.entries[kept:]))
        assert not cut or kept < position


def test_compaction_is_no_truncation():
    for seed in range(100):
        rng, log = random.Random(seed), Log(DOCUMENTS)
        log.grow(rng, 500)
        position, read = read_all(log)
        log.epoch += 1
        log.grow(rng, rng.randrange(5))
        log.entries = [entry if rng.random() < seed / 100 else None for entry in log.entries]
        assert log.check(position, read) is None


def test_with_no_fingerprint_a_position_beyond_the_end_goes_back_to_the_start():
    log = Log(REVIEWS)
    log.grow(random.Random(1), 10)
    assert log.check(10, None) is None
    assert log.check(11, None).resume == 0
