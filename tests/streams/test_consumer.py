import random
from collections import deque
from types import SimpleNamespace

import pytest

from streams.runtime.consumer import BatchConsumer
from topics.settings import KafkaSettings
from topics.topic import BUNDLE_BYTES


class Prefetched:
    """A consumer with a backlog in hand."""

    def __init__(self, sizes):
        self.queue = deque(message(offset, size) for offset, size in enumerate(sizes))

    def assign(self, places):
        pass

    def position(self, places):
        return []

    def poll(self, timeout):
        return self.queue.popleft()

    def consume(self, count, timeout):
        return [self.queue.popleft() for _ in range(min(count, len(self.queue)))]


def message(offset, size):
    parts = {"topic": KafkaSettings().name("votes"), "partition": 0, "offset": offset, "error": None, "key": None}
    parts |= {"value": bytes(size), "timestamp": (0, 0), "leader_epoch": 0}
    return SimpleNamespace(**{name: lambda value=value: value for name, value in parts.items()})


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_keeps_near_its_size_though_it_starts_with_a_small_message(seed):
    rng, limit = random.Random(seed), 4 * BUNDLE_BYTES
    sizes = [10, *rng.choices([10, BUNDLE_BYTES], [1, 2], k=200)]
    batches, offsets = BatchConsumer(Prefetched(sizes), KafkaSettings(), 5000, limit), []
    batches.seek([(("votes", 0), 0)])
    while batches.consumer.queue:
        batch = batches.poll(0)
        size = sum(len(message.value) for message in batch.messages)
        assert size <= limit + 2 * BUNDLE_BYTES
        assert size >= limit or not batches.consumer.queue
        offsets += [message.offset for message in batch.messages]
    assert offsets == list(range(len(sizes)))
